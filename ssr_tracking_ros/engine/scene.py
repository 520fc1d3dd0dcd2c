"""What is measured once for each frame, whatever the number of targets: how the camera moved, and the light."""

from __future__ import annotations

import cmath
import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft

from .frame import AS_IS
from .geometry import Box
from .kernels.registration import chroma, light_between
from .kernels.resampling import Pixels
from .registration import Picture, Similarity, grid


@dataclass(frozen=True)
class SceneTuning:
    thumbnail_pixels: int = 96 * 72
    same_levels: float = 4.0
    """Thumbnails that differ by fewer grey levels are of one scene."""
    grey_chroma: float = 1.5
    """Channels that differ by less than this on average are a camera's night mode."""
    points: int = 10
    """The light is measured from at least so many."""
    flat: float = 15.0
    """Where the dark and the bright parts are nearer than this, a gain cannot be told from a lift."""
    relit_gain: float = 0.15
    relit_levels: float = 10.0
    """Colours do not survive a step above this, or one of a third of it that leaves so many levels unexplained."""


TUNING = SceneTuning()


class Light(NamedTuple):
    """How most points of the scene changed between two frames, in grey levels."""

    levels: list[float]
    rises: list[float]
    """Of blue, green and red: the middle level before, and its change."""
    lift: float
    """The part of that which was added to all levels alike, as by haze or a thermal camera. The rest is a gain."""
    tilt: float
    apart: float
    """How much more the dark half rose against the bright half than a gain explains; and how far apart the two are."""
    unexplained: float

    @property
    def step(self) -> float:
        """The largest relative change of a level."""
        return max([abs(rise) / (level + rise / 2) for level, rise in zip(self.levels, self.rises)])


class CameraChange(NamedTuple):
    """Between two frames. A point z = x + iy moves to `scale` * z + `shift`."""

    scale: complex = 1
    shift: complex = 0
    known: bool = True
    """False when the frames have nothing in common."""
    light: Light | None = None
    """If it could be measured."""
    relit: bool = False

    @property
    def roll(self) -> float:
        return -cmath.phase(self.scale)

    def in_pixels(self, width: int) -> CameraChange:
        return CameraChange(self.scale, self.shift * width, self.known, self.light, self.relit)

    def then(self, later: CameraChange) -> CameraChange:
        """The motion of both."""
        return CameraChange(later.scale * self.scale, later.scale * self.shift + later.shift)

    def apply(self, box: Box) -> Box:
        if self.scale == 1:
            return box.moved((self.shift.real, self.shift.imag))
        centre = self.scale * complex(*box.centre) + self.shift
        return Box.around((centre.real, centre.imag), box.scaled(abs(self.scale)).size)


STILL = CameraChange()


class Scene:
    """One image's thumbnail. It keeps no reference to the image."""

    def __init__(self, pixels: np.ndarray) -> None:
        rows, columns = pixels.shape[:2]
        self._shape = high, wide = _thumbnail_shape((rows, columns))
        self._planes = Pixels(pixels, AS_IS, 1).patch((0, 0, columns, rows), 0, 3, high, wide)
        self._picture, self._height = Picture(self._planes[1]), rows / columns
        self._chroma = chroma(self._planes)

    def since(self, previous: Scene) -> CameraChange:
        """In widths of the image."""
        if previous._shape != self._shape:
            return CameraChange(known=False)
        motion = self._picture.motion_since(previous._picture)
        if motion is None:  # a plain sky shows no motion, but neither is it another scene
            return CameraChange(known=bool(np.abs(self._planes - previous._planes).mean() < TUNING.same_levels))
        # Thumbnail pixels are nearly square, so the similarity is carried over at the image's centre.
        (high, wide), (scale, shift) = self._shape, motion
        middle = scale * complex(wide - 1, high - 1) / 2 + shift
        after = complex((middle.real + 0.5) / wide, (middle.imag + 0.5) / high * self._height)
        return CameraChange(scale, after - scale * complex(1, self._height) / 2, True, *self._light(previous, motion))

    def _light(self, previous: Scene, motion: Similarity) -> tuple[Light | None, bool]:
        """The change that most points of the scene agree on, and whether colours changed beyond it."""
        low, high = sorted((self._chroma, previous._chroma))
        changed_mode = low < TUNING.grey_chroma and high > 4 * low + 1
        if changed_mode:
            return None, True
        found = light_between(previous._planes, self._planes, grid(self._shape, 6), *motion, TUNING.flat, TUNING.points)
        if found is None:
            return None, False
        light = Light(*found)
        return light, light.step > TUNING.relit_gain / (3 if light.unexplained > TUNING.relit_levels else 1)


@functools.lru_cache(8)
def _thumbnail_shape(image_shape: tuple[int, int]) -> tuple[int, int]:
    shrink = math.sqrt(TUNING.thumbnail_pixels / math.prod(image_shape))
    rows, columns = (fft.next_fast_len(max(16, round(side * shrink)), True) for side in image_shape)
    return rows, columns
