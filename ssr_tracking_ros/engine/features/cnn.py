"""Feature maps from a network trained on ImageNet. Importing this does not import torch."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import SettingError, TrackerError
from ..settings import Validated, setting

_DEVICES = "auto", "cpu", "cuda"
_LOADING = threading.Lock()


@dataclass(frozen=True)
class CnnSettings(Validated):
    backbone: str = setting(
        "mobilenetv3_small_100.lamb_in1k", "The timm name of the convolutional network that gives the deep features."
    )
    weights: str = setting("", "A file with the backbone's weights. Empty: they come from the model hub, by name.")
    device: str = setting("cpu", "Where the backbone runs; auto is cuda when there is a GPU.", choices=_DEVICES)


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
    run: Callable[[np.ndarray], Sequence[np.ndarray]]

    def __call__(self, patches: np.ndarray) -> list[np.ndarray]:
        """(n, 1 or 3, rows, columns) BGR from 0 to 255, to one (n, channels, rows / stride, columns / stride) a stride.

        All are float32. `rows` and `columns` are multiples of the largest stride.
        """
        images = np.multiply(patches[:, ::-1], self.gain, dtype=np.float32, order="C")
        images += self.bias
        return list(self.run(images))


def load_backbone(settings: CnnSettings, strides: tuple[int, ...]) -> Backbone:
    """The last layer at each of `strides`, ready to run. A process loads each backbone once."""
    with _LOADING:
        return _load(settings.backbone, settings.weights, settings.device, strides)


@functools.cache
def _load(name: str, weights: str, device: str, strides: tuple[int, ...]) -> Backbone:
    if weights and not Path(weights).expanduser().is_file():
        raise SettingError(
            f"weights names {weights!r}, which is not a file: give the path of {name}'s model.safetensors, "
            "or leave it empty to download that"
        )
    try:
        from . import cnn_network, cnn_runtimes
    except ModuleNotFoundError as error:
        raise TrackerError(
            f"this preset needs {error.name}, which is not installed: run pip install 'ssr_tracking_ros[deep]', "
            "or choose a preset without a CNN, such as ssr-eco-hc"
        ) from error
    device = cnn_runtimes.chosen_device(device)
    network, mean, deviation = cnn_network.cut_network(name, weights and str(Path(weights).expanduser()), strides)
    channels, centres = cnn_network.survey(network, strides)
    run = cnn_runtimes.onnx_runner(network, strides) if device == "cpu" else cnn_runtimes.torch_runner(network, device)
    gain, bias = (part.astype(np.float32)[:, None, None] for part in (1 / (255 * deviation), -mean / deviation))
    return Backbone(strides, channels, centres, gain, bias, run)
