"""The instances of a frame, which are target-sized boxes near the target, and their importance (Eq. 6)."""

from __future__ import annotations

import numpy as np

from ..features.superpixels import Superpixels, superpixels
from ..frame import ImageView
from ..geometry import Box

OFFSETS = np.linspace(-0.3, 0.3, 9)
"""The instances are the box shifted by each pair of these, in box heights down and box widths across."""
_RADII = np.hypot(OFFSETS[:, None], OFFSETS)
_ALPHA = 0.151
"""The positive bag's radius, in box sides. The negative bag is the ring from there to twice as far."""
POSITIVE = _RADII < _ALPHA
NEGATIVE = ~POSITIVE & (_RADII < 2 * _ALPHA)

_BOX_SIDE, _PATCH_SIDE = 20, 44
"""Pixels. The segmented patch holds every instance, and some more background."""
_INSTANCE_STEP, _FRAME_STEP = 0.05, 0.2
"""An instance, or a frame, whose score is this much higher is e times as important."""

_PIXELS = (np.arange(_PATCH_SIDE) + 0.5 - _PATCH_SIDE / 2) / _BOX_SIDE
_COVERS = np.abs(_PIXELS - OFFSETS[:, None]) < 0.5
TARGET_MASK = np.outer(*[np.abs(_PIXELS) < 0.5] * 2)


def surroundings(frame: ImageView, box: Box) -> Superpixels:
    """The superpixels of the target and its surroundings, stretched so that the box is `TARGET_MASK`."""
    region = Box.around(box.centre, np.multiply(box.size, _PATCH_SIDE / _BOX_SIDE))
    return superpixels(frame.patch(region, (_PATCH_SIDE, _PATCH_SIDE)))


def instance_scores(confidence_map: np.ndarray) -> np.ndarray:
    """Eq. 6 over the box's area: (offsets, offsets), the mean confidence in each instance, from -1 to 1."""
    return _COVERS @ confidence_map @ _COVERS.T / _BOX_SIDE**2


def instance_weights(scores: np.ndarray) -> np.ndarray:
    """The w_j of Eq. 7 for (..., offsets, offsets) scores: (..., positives), above 0 and summing to 1."""
    weights = np.exp(scores[..., POSITIVE] / _INSTANCE_STEP)
    return weights / weights.sum(-1, keepdims=True)


def sample_weights(scores: np.ndarray) -> np.ndarray:
    """How much each of (frames, offsets, offsets) counts in training: little if its box looks like the background."""
    weights = np.exp(scores[:, POSITIVE].mean(1) / _FRAME_STEP)
    return weights / weights.sum()
