"""SAM 2.1 hiera-tiny on one crop: arrays in, masks out. It keeps no state, and several threads may call it at once."""

from __future__ import annotations

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import Box, Point
from ..networks.runtime import on_gpu, open_session, wants_cuda
from ..networks.settings import NetworkSettings
from ..networks.store import Export, find
from .layout import CELLS, GRID, MAX_RECENT, MEMORY_LAYERS, MEMORY_TOKENS, SIDE, WIDTH

EXPORT = Export(f"sam2.1-hiera-tiny-{SIDE}", 1, f"{__package__}.exporter")
_CLICK, _CORNERS, _PADDING = [1], [2, 3], [-1]
_LOADING = threading.Lock()


@dataclass(frozen=True)
class SegmenterSettings(NetworkSettings):
    pass


@dataclass(frozen=True, eq=False)
class Features:
    coarse: np.ndarray
    """(GRID, GRID, 256): rows, columns, channels."""
    middle: np.ndarray
    fine: np.ndarray
    """These two are in the decoder's own order."""


@dataclass(frozen=True, eq=False)
class Mask:
    odds: np.ndarray
    """(MASK_SIDE, MASK_SIDE) float32 log odds over the crop, whatever `presence` is."""
    quality: float
    """The network's estimate of this mask's IoU."""
    presence: float
    """The log odds that the target is in the crop; the same for all masks of one call."""
    pointer: np.ndarray
    """(256,): SAM's object pointer."""


@dataclass(frozen=True, eq=False)
class Memory:
    keys: np.ndarray
    values: np.ndarray


class Network:
    def __init__(self, weights: str, device: str, precision: str) -> None:
        models = [f"{name}.{precision}.onnx" for name in ("encoder", "attention", "decoder", "memory")]
        folder = find(EXPORT, weights, [*models, "ages.npz"]).folder
        self._encoder, self._attention, self._decoder, self._memoriser = (
            open_session(folder / model, device) for model in models
        )
        with np.load(folder / "ages.npz") as tables:
            self._aged_cells, self._aged_pointers = tables.values()
        self.on_gpu = on_gpu(self._encoder)

    def encode(self, patch: np.ndarray) -> Features:
        """`patch` is (3 or 1, SIDE, SIDE) float32 BGR planes from 0 to 255."""
        coarse, middle, fine = self._encoder.run(None, {"patch": np.broadcast_to(patch, (1, 3, SIDE, SIDE))})
        return Features(coarse.reshape(GRID, GRID, WIDTH), middle, fine)

    def prompt(self, features: Features, *, box: Box | None = None, point: Point | None = None) -> list[Mask]:
        """Four masks for a box, a point or both, in the crop's pixels.

        The first is SAM's single answer, which suits a box. The others are its three readings of an ambiguous prompt.
        """
        points, labels = [], []
        if box is not None:
            x, y, width, height = box
            points, labels = [(x, y), (x + width, y + height)], _CORNERS
        if point is not None:
            points, labels = [*points, point], labels + _CLICK
        if not points:
            raise TypeError("prompt needs a box or a point")
        return self._decode(features.coarse, features, points, labels)

    def follow(self, features: Features, memories: Sequence[Memory]) -> list[Mask]:
        """Three masks of what `memories` hold: the first memory, and then recent ones, oldest first."""
        keys = np.empty((MEMORY_LAYERS, len(memories), MEMORY_TOKENS, WIDTH), np.float32)
        for i, memory in enumerate(memories):
            age = min(len(memories) - i, MAX_RECENT + (i == 0))
            np.add(memory.keys[:, :CELLS], self._aged_cells[age - 1 if i else -1], out=keys[:, i, :CELLS])
            np.add(memory.keys[:, CELLS:], self._aged_pointers[age - 1], out=keys[:, i, CELLS:])
        inputs = {f"keys{i}": layer.reshape(-1, WIDTH) for i, layer in enumerate(keys)}
        inputs["values"] = np.concatenate([memory.values for memory in memories])
        attended = self._attention.run(None, inputs | {"coarse": features.coarse.reshape(CELLS, WIDTH)})[0]
        return self._decode(attended, features, [(0, 0)], _PADDING)[1:]

    def remember(self, features: Features, mask: Mask, prompted: bool) -> Memory:
        """`mask` as a view of the target, whatever its `presence`. A prompted mask is taken as certain."""
        odds = cv2.resize(mask.odds, (SIDE, SIDE))
        chances = (odds > 0).astype(np.float32) if prompted else 0.5 + 0.5 * np.tanh(odds / 2)
        inputs = {"coarse": features.coarse.reshape(CELLS, WIDTH), "chances": chances[None, None]}
        return Memory(*self._memoriser.run(None, inputs | {"pointer": mask.pointer}))

    def _decode(self, coarse: np.ndarray, features: Features, points: list[Point], labels: list[int]) -> list[Mask]:
        inputs = {"coarse": coarse.reshape(CELLS, WIDTH), "middle": features.middle, "fine": features.fine}
        inputs |= {"points": np.array([*points, (0, 0)], np.float32), "labels": np.array(labels + _PADDING, np.int64)}
        odds, qualities, presence, pointers = self._decoder.run(None, inputs)
        return [Mask(odds[i], qualities.item(i), presence.item(), pointers[i]) for i in range(len(odds))]


def load_network(settings: NetworkSettings) -> Network:
    """A process loads it once."""
    with _LOADING:
        return _load(settings.weights, settings.device)


@functools.cache
def _load(weights: str, device: str) -> Network:
    if wants_cuda(device) and (network := Network(weights, device, "float32")).on_gpu:
        return network
    return Network(weights, "cpu", "int8")
