"""Where a preset's network comes from, and where it runs."""

from __future__ import annotations

from dataclasses import dataclass

from ..settings import Validated, setting


@dataclass(frozen=True)
class NetworkSettings(Validated):
    weights: str = setting(
        "",
        "A folder written by ssr-tracking export, or the network's model.safetensors. "
        "Empty: the weights come from the model hub, by name.",
    )
    device: str = setting(
        "cpu", "Where the network runs; auto is cuda when ONNX Runtime can use a GPU.", choices=("auto", "cpu", "cuda")
    )
