"""What is measured once for each frame, whatever the number of targets: how the camera moved, and the light."""

from __future__ import annotations

import cmath
import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from .frame import ImageView
from .geometry import Box
from .registration import Picture, grid, scale_of


@dataclass(frozen=True)
class SceneTuning:
    thumbnail_pixels: int = 96 * 72
    same_levels: float = 4.0
    """Thumbnails that differ by fewer grey levels are of one scene."""
    grey_chroma: float = 1.5
    """Channels that differ by less than this on average are a camera's night mode."""
    least_gain: float = 0.03
    relit_gain: float = 0.15
    relit_levels: float = 10.0
    """A log gain above this, or so many grey levels that no gain explains, is a change that colours do not survive."""


TUNING = SceneTuning()


@dataclass(frozen=True)
class CameraChange:
    """Between two frames. A point z = x + iy moves to `scale` * z + `shift`."""

    scale: complex = 1
    shift: complex = 0
    known: bool = True
    """False when the frames have nothing in common."""
    gains: np.ndarray | None = None
    """Of blue, green and red, if they changed."""
    relit: bool = False

    @property
    def roll(self) -> float:
        return -cmath.phase(self.scale)

    def in_pixels(self, width: int) -> CameraChange:
        return CameraChange(self.scale, self.shift * width, self.known, self.gains, self.relit)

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
        view = ImageView(pixels, (pixels.shape[0], pixels.shape[1]), True)
        self._shape = _thumbnail_shape(view.shape)
        self._planes = view.patch(view.bounds, self._shape)
        self._picture = Picture(self._planes[1])
        self._cell = np.array([1 / self._shape[1], view.shape[0] / view.shape[1] / self._shape[0]])
        """A thumbnail pixel's width and height, in widths of the image."""
        blue, green, red = self._planes[:, ::3, ::3]
        self._means = np.einsum("cyx->c", self._planes) / self._planes[0].size + 1
        self._chroma = float(np.abs(blue - green).mean() + np.abs(red - green).mean())

    def since(self, previous: Scene) -> CameraChange:
        """In widths of the image."""
        if previous._shape != self._shape:
            return CameraChange(known=False)
        matrix = self._picture.motion_since(previous._picture)
        if matrix is None:  # a plain sky shows no motion, but neither is it another scene
            return CameraChange(known=bool(np.abs(self._planes - previous._planes).mean() < TUNING.same_levels))
        # Thumbnail pixels are nearly square, so the similarity is carried over at the image's centre.
        middle = np.array(self._shape[::-1]) / 2
        before, after = complex(*middle * self._cell), complex(*(matrix @ (*middle - 0.5, 1) + 0.5) * self._cell)
        return CameraChange(scale_of(matrix), after - scale_of(matrix) * before, True, *self._light(previous, matrix))

    def _light(self, previous: Scene, matrix: np.ndarray) -> tuple[np.ndarray | None, bool]:
        """The gains that most points of the scene agree on, and whether colours changed beyond them."""
        low, high = sorted((self._chroma, previous._chroma))
        changed_mode = low < TUNING.grey_chroma and high > 4 * low + 1
        if changed_mode or np.abs(self._means / previous._means - 1).max() < TUNING.least_gain / 2:
            return None, changed_mode
        rows, columns = self._shape
        points = grid(self._shape, 6).astype(int)
        x, y = np.rint(points @ matrix[:, :2].T + matrix[:, 2]).astype(int).T
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        before, after = previous._planes[:, points[inside, 1], points[inside, 0]], self._planes[:, y[inside], x[inside]]
        exposed = (np.maximum(before, after).max(0) < 250) & (np.minimum(before, after).min(0) > 4)
        if exposed.sum() < 10:
            return None, False
        before, after = before[:, exposed], after[:, exposed]
        gains = _median(after / before)
        step = float(np.abs(np.log(gains)).max())
        if step < TUNING.least_gain:
            return None, False
        unexplained = _median(np.abs(after - gains[:, None] * before)).max()
        return gains, bool(
            step > TUNING.relit_gain or (step > TUNING.relit_gain / 3 and unexplained > TUNING.relit_levels)
        )


@functools.lru_cache(8)
def _thumbnail_shape(image_shape: tuple[int, int]) -> tuple[int, int]:
    shrink = math.sqrt(TUNING.thumbnail_pixels / math.prod(image_shape))
    rows, columns = (fft.next_fast_len(max(16, round(side * shrink)), True) for side in image_shape)
    return rows, columns


def _median(rows: np.ndarray) -> np.ndarray:
    return np.sort(rows)[:, rows.shape[1] // 2]
