"""A timm name to an ONNX model that ends at the wanted layers, and that network's geometry."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx  # noqa: F401  (torch's exporter needs it, and would say so only by an error of its own)
import timm
import torch

from ..errors import SettingError
from ..networks.errors import reading_weights

_EXAMPLE = "resnet18.a1_in1k"
_TRIAL_CELLS = 4


def export(folder: Path, weights: str, name: str, strides: Sequence[int]) -> dict[str, Any]:
    """A network that gives one map for each of `strides`. The facts are what `Backbone` needs besides."""
    torch.set_num_threads(1)
    model = _pretrained(name, weights)
    layers = getattr(model, "feature_info", [])
    index = {layers[i]["reduction"]: i for i in range(len(layers))}
    if not index.keys() >= set(strides):
        raise SettingError(
            f"the backbone {name} has feature maps at strides {sorted(index)}, and this preset needs {list(strides)}: "
            f"choose a convolutional network, such as {_EXAMPLE}"
        )
    network = timm.models.FeatureGraphNet(model, tuple(index[stride] for stride in strides))
    channels, centres = survey(network.eval().requires_grad_(False), strides)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but takes a fraction of a second
        torch.onnx.export(
            network,
            (_trial_input(strides),),
            str(folder / "backbone.onnx"),
            input_names=["images"],
            dynamic_axes={"images": {0: "count", 2: "rows", 3: "columns"}},
            dynamo=False,
        )
    config = timm.data.resolve_model_data_config(model)
    return {"channels": channels, "centres": centres, "mean": config["mean"], "deviation": config["std"]}


def _pretrained(name: str, weights: str) -> torch.nn.Module:
    known = timm.list_pretrained()
    if name not in known and not ("." not in name and timm.is_model(name)):
        nearest = difflib.get_close_matches(name, known, n=1) or [_EXAMPLE]
        raise SettingError(f"unknown backbone {name!r}: choose one from timm.list_pretrained(), such as {nearest[0]}")
    with reading_weights(f"timm/{name}", weights):
        model = timm.create_model(name, pretrained=True, pretrained_cfg_overlay={"file": weights or None})
    return model.eval()


def _trial_input(strides: Sequence[int]) -> torch.Tensor:
    side = _TRIAL_CELLS * max(strides)
    return torch.zeros(1, 3, side, side)


def survey(network: torch.nn.Module, strides: Sequence[int]) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """Each map's channel count, and where in a cell its receptive field is centred (see `Backbone.centres`)."""
    image = _trial_input(strides)
    side, centres = image.shape[-1], {1: 0.5}

    def follow(layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:
        before, after = side // inputs[0].shape[-1], side // output.shape[-1]
        if after > before and before in centres:
            kernel, padding = (int(np.max(getattr(layer, name))) for name in ("kernel_size", "padding"))
            if type(layer).__name__.endswith("Same"):  # TensorFlow's padding, which puts the odd pixel last
                padding = (kernel - after // before) // 2
            centres.setdefault(after, centres[before] + before * ((kernel - 1) / 2 - padding))

    kinds = torch.nn.Conv2d, torch.nn.MaxPool2d, torch.nn.AvgPool2d
    hooks = [layer.register_forward_hook(follow) for layer in network.modules() if isinstance(layer, kinds)]
    maps = network(image)
    for hook in hooks:
        hook.remove()
    if any(stride not in centres or found.shape[2:] != (side // stride,) * 2 for stride, found in zip(strides, maps)):
        raise SettingError(
            f"this backbone's maps do not tile the image in whole cells: choose another, such as {_EXAMPLE}"
        )
    return tuple(found.shape[1] for found in maps), tuple(centres[stride] for stride in strides)
