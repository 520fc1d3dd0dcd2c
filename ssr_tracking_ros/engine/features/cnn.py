"""Feature maps from a network trained on ImageNet. Only exporting it needs torch."""

from __future__ import annotations

import functools
import re
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..networks.runtime import open_session, wants_cuda
from ..networks.settings import NetworkSettings
from ..networks.store import Export, find
from ..settings import Validated, setting

_LOADING = threading.Lock()


@dataclass(frozen=True)
class _BackboneSettings(Validated):
    backbone: str = setting(
        "mobilenetv3_small_100.lamb_in1k", "The timm name of the convolutional network that gives the deep features."
    )


@dataclass(frozen=True)
class CnnSettings(NetworkSettings, _BackboneSettings):
    pass


@dataclass(frozen=True, eq=False)
class Backbone:
    """A network cut after its deepest wanted layer. Several threads may call it at once."""

    strides: tuple[int, ...]
    channels: tuple[int, ...]
    centres: tuple[float, ...]
    """For each map, pixels from a cell's top-left corner to the centre of its receptive field, along x and y alike.

    Most networks give 0.5, the centre of the cell's first pixel, where a centred feature would give stride / 2.
    """
    gain: np.ndarray
    bias: np.ndarray
    """(3, 1, 1) each: the network reads RGB * gain + bias."""
    session: Any

    def __call__(self, patches: np.ndarray) -> list[np.ndarray]:
        """(n, 1 or 3, rows, columns) BGR from 0 to 255, to one (n, channels, rows / stride, columns / stride) a stride.

        All are float32. `rows` and `columns` are multiples of the largest stride.
        """
        images = np.multiply(patches[:, ::-1], self.gain, dtype=np.float32, order="C")
        images += self.bias
        # One image at a time stays in the processor's cache, and its result does not depend on the others.
        results = [self.session.run(None, {"images": image[None]}) for image in images]
        return results[0] if len(results) == 1 else [np.concatenate(maps) for maps in zip(*results)]


def load_backbone(settings: CnnSettings, strides: tuple[int, ...]) -> Backbone:
    """The last layer at each of `strides`, ready to run. A process loads each backbone once."""
    with _LOADING:
        return _load(settings.backbone, settings.weights, settings.device, strides)


@functools.cache
def _load(name: str, weights: str, device: str, strides: tuple[int, ...]) -> Backbone:
    wants_cuda(device)  # refuses before an export
    label = "-".join([re.sub(r"[^\w.]", "_", name)[:100], *map(str, strides)])
    exported = find(Export(label, 1, f"{__package__}.cnn_exporter", (name, strides)), weights)
    facts = exported.facts
    mean, deviation = np.array(facts["mean"]), np.array(facts["deviation"])
    gain, bias = (part.astype(np.float32)[:, None, None] for part in (1 / (255 * deviation), -mean / deviation))
    session = open_session(exported.folder / "backbone.onnx", device)
    return Backbone(strides, tuple(facts["channels"]), tuple(facts["centres"]), gain, bias, session)
