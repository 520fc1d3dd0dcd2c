"""The similarity transform between two small pictures of a scene, whatever their light."""

from __future__ import annotations

import cmath
import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from .kernels.spectra import whitened
from .kernels.vectors import windowed


@dataclass(frozen=True)
class RegistrationTuning:
    smoothing: float = 1.0
    """Width of the phase correlation's peak, in pixels."""
    coherence: tuple[float, float, float] = 0.15, 0.25, 0.7
    """Peaks below which there is no shift, a step of the zoom is sought, and roll and zoom are measured."""
    least_shift: float = 0.08
    outlier_levels: float = 1.5
    """A shift of more pixels than the first is put to a vote, in which no pixel counts for more than the second."""
    least_contrast: float = 3.0
    inliers: float = 0.55
    """The share of the flow that a roll or zoom must explain."""
    least_turn: float = 0.012
    """Radians, or log zoom, in one frame. Less is left to each target's own filters, since parallax looks alike."""
    zoom_steps: tuple[float, ...] = 1.2, 1.36, 1.55, 1.76, 2.0, 2.28, 2.6
    zoom_match: float = 0.55


TUNING = RegistrationTuning()


class Picture:
    def __init__(self, plane: np.ndarray) -> None:
        self._plane, self._phases = plane, _phases(plane)

    def motion_since(self, previous: Picture) -> np.ndarray | None:
        """A 2x3 matrix from its pixels to ours, or None when they have nothing in common."""
        shift, coherence = _phase_shift(self._phases, previous._phases, self._plane.shape)
        blind, poor, good = TUNING.coherence
        shifted = np.column_stack([np.eye(2), shift]) if coherence >= blind else None
        if shifted is not None and math.hypot(*shift) > TUNING.least_shift and self._is_still(previous, shifted):
            return np.eye(2, 3)
        if coherence >= good or min(self._plane.std(), previous._plane.std()) < TUNING.least_contrast:
            return shifted
        fitted = self._fit(previous, np.eye(2, 3) if shifted is None else shifted)
        if fitted is None and coherence < poor:
            fitted = self._zoom_step(previous)
        if fitted is not None and (shifted is None or abs(cmath.log(scale_of(fitted))) > TUNING.least_turn):
            return fitted
        return shifted

    def _is_still(self, previous: Picture, shifted: np.ndarray) -> bool:
        """Before a faint background, phase correlation follows whatever moves. Most pixels then vote against it."""
        moved = cv2.warpAffine(previous._plane, shifted, self._plane.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        still, shift = (
            cv2.sumElems(np.minimum(cv2.absdiff(self._plane, plane), TUNING.outlier_levels))[0]
            for plane in (previous._plane, moved)
        )
        return still < min(shift, TUNING.outlier_levels * self._plane.size / 2)

    @functools.cached_property
    def _edges(self) -> np.ndarray:
        return _edges(self._plane)

    def _fit(self, source: Picture, guess: np.ndarray) -> np.ndarray | None:
        """The similarity, near `guess`, that most of the sparse optical flow from `source` agrees with."""
        shape = self._plane.shape
        warped = _edges(cv2.warpAffine(source._plane, guess, shape[::-1], borderMode=cv2.BORDER_REPLICATE))
        points = cv2.transform(grid(shape)[None], guess)[0]
        moved, status, _ = cv2.calcOpticalFlowPyrLK(
            warped,
            self._edges,
            points,
            points.copy(),
            winSize=(11, 11),
            maxLevel=1,
            criteria=(3, 6, 0.05),
            minEigThreshold=2e-3,
        )
        found = np.flatnonzero(status)
        if len(found) < 8:
            return None
        step, inliers = cv2.estimateAffinePartial2D(points[found], moved[found], ransacReprojThreshold=0.5, maxIters=40)
        if step is None or inliers.sum() < max(8, TUNING.inliers * len(found)):
            return None
        return step @ np.vstack([guess, (0, 0, 1)])

    def _zoom_step(self, previous: Picture) -> np.ndarray | None:
        """Seek the middle of either picture, shrunk, in the other."""
        top, left = (side // 8 for side in self._plane.shape)
        trials = []
        for near, far in ((self, previous), (previous, self)):
            middle = near._plane[top:-top, left:-left]
            for zoom in TUNING.zoom_steps:
                small = _edges(cv2.resize(middle, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA))
                _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(far._edges, small, cv2.TM_CCOEFF_NORMED))
                trials.append((score, near, far, zoom, corner))
        for score, near, far, zoom, corner in sorted(trials, key=lambda trial: -trial[0])[:2]:
            guess = np.column_stack([np.eye(2) / zoom, np.add(corner, (0.5 - np.array([left, top])) / zoom - 0.5)])
            if score > TUNING.zoom_match and (outwards := far._fit(near, guess)) is not None:
                return cv2.invertAffineTransform(outwards) if near is self else outwards
        return None


def scale_of(matrix: np.ndarray) -> complex:
    """The factor by which a similarity multiplies x + iy."""
    return complex(matrix[0, 0], matrix[1, 0])


def _edges(plane: np.ndarray) -> np.ndarray:
    """At a fixed contrast, as uint8."""
    edges = cv2.GaussianBlur(plane, (5, 5), 0.8) - cv2.blur(plane, (9, 9))
    return cv2.convertScaleAbs(edges, alpha=30 / (float(cv2.meanStdDev(edges)[1][0, 0]) + 0.1), beta=128)


@functools.lru_cache(8)
def _tables(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """A thumbnail's window, and the gain of each frequency."""
    rows, columns = shape
    window = np.sqrt(np.outer(np.hanning(rows), np.hanning(columns))).astype(np.float32)
    squared = fft.fftfreq(rows)[:, None] ** 2 + fft.rfftfreq(columns) ** 2
    low_pass = np.exp(-2 * (np.pi * TUNING.smoothing) ** 2 * squared)
    return window, np.sqrt(low_pass / fft.irfft2(low_pass, shape)[0, 0]).astype(np.float32)


@functools.lru_cache(16)
def grid(shape: tuple[int, ...], pitch: int = 12) -> np.ndarray:
    x, y = np.meshgrid(*(np.linspace(6, side - 7, max(2, side // pitch)) for side in shape[::-1]))
    return np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)


def _phases(picture: np.ndarray) -> np.ndarray:
    window, low_pass = _tables(picture.shape)
    return whitened(fft.rfft2(windowed(picture, window)), low_pass)


def _phase_shift(now: np.ndarray, before: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, float]:
    """(x, y) by phase correlation, and the peak's height, which is 1 for a pure shift."""
    surface, (rows, columns) = fft.irfft2(now * before.conj(), shape), shape
    row, column = divmod(int(surface.argmax()), columns)
    peak = max(float(surface[row, column]), 1e-3)
    x = column + _vertex(surface[row, column - 1], peak, surface[row, (column + 1) % columns])
    y = row + _vertex(surface[row - 1, column], peak, surface[(row + 1) % rows, column])
    return np.array([(x + columns / 2) % columns - columns / 2, (y + rows / 2) % rows - rows / 2]), peak


def _vertex(before: float, peak: float, after: float) -> float:
    """The offset of the Gaussian through three neighbouring values."""
    a, b = (math.log(peak / max(float(value), 1e-3)) for value in (before, after))
    return (a - b) / (2 * (a + b) + 1e-9)
