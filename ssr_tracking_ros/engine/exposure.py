"""The levels in which one target sees the images, whatever the camera's exposure, white balance and contrast.

The colour cues count pixels in fixed bins. In a dim, hazy or tinted picture, everything would fall into a few of them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .frame import AS_IS
from .geometry import Box
from .kernels.resampling import Pixels


@dataclass(frozen=True)
class ExposureTuning:
    span: float = 170.0
    most_gain: float = 4.0
    """A channel that spans fewer levels is stretched to so many, by this much at most."""
    joint: float = 0.0
    tail: float = 0.01
    """The share of the pixels at each end that need not fit."""
    every: int = 4
    rates: tuple[float, float] = 0.016, 0.3
    """Once in so many confirmed frames, the tone moves this share of the way to the image's own. That is slow enough
    for the appearance to follow, and keeps errors from adding up; the second rate is for a target that is clipped."""
    clipped: float = 15.0
    """Levels beyond black or white."""


TUNING = ExposureTuning()
_SAMPLES = 40, 12
"""Along each side of the image, and of the box."""


class Exposure:
    def __init__(self, pixels: np.ndarray, box: Box) -> None:
        self.tone = _stretching(_ends(pixels, box))
        """The gains of blue, green and red, and the levels that are then added."""
        self._frames = 0

    def undo(self, gains: np.ndarray | None) -> None:
        """The whole picture has changed by these."""
        if gains is not None:
            self.tone = np.stack([(self.tone[0] / gains).clip(1 / 8, 8), self.tone[1]])

    def settle(self, pixels: np.ndarray, box: Box) -> None:
        """Call it for each frame in which the target is known to be in `box`."""
        self._frames += 1
        if self._frames % TUNING.every == 0:
            ends = _ends(pixels, box)
            is_clipped = np.abs(ends[1] * self.tone[0] + self.tone[1] - 127.5).max() > 127.5 + TUNING.clipped
            self.tone = self.tone + TUNING.rates[bool(is_clipped)] * (_stretching(ends) - self.tone)


def _ends(pixels: np.ndarray, box: Box) -> np.ndarray:
    """(2, 2, 3): for the image and for the box, the least and the greatest level of each channel."""
    source, found = Pixels(pixels, AS_IS, 1), []
    for region, side in zip(((0, 0, *pixels.shape[1::-1]), box), _SAMPLES):
        levels, tail = np.sort(source.patch(region, 0, 3, side, side).reshape(3, -1)), int(TUNING.tail * side**2)
        found.append(levels[:, [tail, -1 - tail]].T)
    return np.array(found)


def _stretching(ends: np.ndarray) -> np.ndarray:
    """The levels to spare below and above keep their proportion, so a channel that spans enough is left as it is."""
    low, high = ends.min((0, 1)), ends.max((0, 1))
    if TUNING.joint:
        low, high = low * 0 + low.min(), high * 0 + high.max()
    span = np.clip(high - low, 1, TUNING.span)
    gains = np.minimum(TUNING.span / span, TUNING.most_gain)
    return np.stack([gains, low * ((255 - gains * span) / (255 - span) - gains)])
