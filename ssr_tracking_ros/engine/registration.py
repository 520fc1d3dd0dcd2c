"""The similarity transform between two small pictures of a scene, whatever their light."""

from __future__ import annotations

import cmath
import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from .kernels.flow import consensus, optical_flow
from .kernels.registration import Correlator, disagreement, edges, slid
from .kernels.vectors import deviation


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
    least_texture: float = 2.048
    """The mean squared gradient, along its weakest direction, of a window whose flow counts."""
    inliers: float = 0.55
    """The share of the flow that a roll or zoom must explain."""
    least_turn: float = 0.012
    """Radians, or log zoom, in one frame. Less is left to each target's own filters, since parallax looks alike."""
    zoom_steps: tuple[float, ...] = 1.2, 1.36, 1.55, 1.76, 2.0, 2.28, 2.6
    zoom_match: float = 0.55


TUNING = RegistrationTuning()


class Similarity(NamedTuple):
    """A point z = x + iy moves to `scale` * z + `shift`. Integers are at pixel centres."""

    scale: complex
    shift: complex

    def inverse(self) -> Similarity:
        return Similarity(1 / self.scale, -self.shift / self.scale)

    def warp(self, plane: np.ndarray) -> np.ndarray:
        scale, shift = self
        if scale == 1:
            return slid(plane, shift.real, shift.imag)
        matrix = np.array([[scale.real, -scale.imag, shift.real], [scale.imag, scale.real, shift.imag]])
        return cv2.warpAffine(plane, matrix, plane.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


_UNMOVED = Similarity(1, 0)


class Picture:
    def __init__(self, plane: np.ndarray) -> None:
        self._plane, self._correlator = plane, _correlator(plane.shape)
        self._phases = self._correlator.phases(plane)

    def motion_since(self, previous: Picture) -> Similarity | None:
        """From its pixels to ours, or None when they have nothing in common."""
        shift, coherence = self._phase_shift(previous)
        blind, poor, good = TUNING.coherence
        shifted = Similarity(1, shift) if coherence >= blind else None
        if shifted and abs(shift) > TUNING.least_shift and self._is_still(previous, shifted):
            return _UNMOVED
        if coherence >= good or min(deviation(self._plane), deviation(previous._plane)) < TUNING.least_contrast:
            return shifted
        fitted = self._fit(previous, shifted or _UNMOVED)
        if fitted is None and coherence < poor:
            fitted = self._zoom_step(previous)
        if fitted and (shifted is None or abs(cmath.log(fitted.scale)) > TUNING.least_turn):
            return fitted
        return shifted

    def _phase_shift(self, previous: Picture) -> tuple[complex, float]:
        """By phase correlation; and the peak's height, which is 1 for a pure shift."""
        column, row, peak, left, right, above, below = self._correlator.peak(self._phases, previous._phases)
        (rows, columns), peak = self._plane.shape, max(peak, 1e-3)
        x, y = column + _vertex(left, peak, right), row + _vertex(above, peak, below)
        return complex((x + columns / 2) % columns - columns / 2, (y + rows / 2) % rows - rows / 2), peak

    def _is_still(self, previous: Picture, shifted: Similarity) -> bool:
        """Before a faint background, phase correlation follows whatever moves. Most pixels then vote against it."""
        cap = TUNING.outlier_levels
        still = disagreement(self._plane, previous._plane, cap)
        return still < cap / 2 and still < disagreement(self._plane, shifted.warp(previous._plane), cap)

    def _fit(self, source: Picture, guess: Similarity) -> Similarity | None:
        """The similarity, near `guess`, that most of the sparse optical flow from `source` agrees with."""
        points = grid(self._plane.shape).view(np.complex64) * np.complex64(guess.scale) + np.complex64(guess.shift)
        points = points.view(np.float32)
        before, after = edges(guess.warp(source._plane)), edges(self._plane)
        moved, followed = optical_flow(before, after, points, 11, 1, 6, 0.05, TUNING.least_texture)
        scale, shift, inliers, found = consensus(points, moved, followed, 0.5, 40)
        if inliers < max(8, TUNING.inliers * found):
            return None
        return Similarity(scale * guess.scale, scale * guess.shift + shift)

    def _zoom_step(self, previous: Picture) -> Similarity | None:
        """Seek the middle of either picture, shrunk, in the other."""
        top, left = (side // 8 for side in self._plane.shape)
        trials = []
        for near, far in ((self, previous), (previous, self)):
            middle, whole = near._plane[top:-top, left:-left], edges(far._plane)
            for zoom in TUNING.zoom_steps:
                small = edges(cv2.resize(middle, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA))
                _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(whole, small, cv2.TM_CCOEFF_NORMED))
                trials.append((score, near, far, zoom, corner))
        for score, near, far, zoom, corner in sorted(trials, key=lambda trial: -trial[0])[:2]:
            guess = Similarity(1 / zoom, complex(*corner) + complex(0.5 - left, 0.5 - top) / zoom - (0.5 + 0.5j))
            if score > TUNING.zoom_match and (outwards := far._fit(near, guess)):
                return outwards.inverse() if near is self else outwards
        return None


@functools.lru_cache(8)
def _correlator(shape: tuple[int, ...]) -> Correlator:
    """With a window, and gains that make the peak of a pure shift a Gaussian of height 1."""
    forward, backward, low_passes = [], [], []
    for side in shape:
        cycles = np.arange(side // 3) / side  # the low pass leaves little of the rest
        angles = 2 * np.pi * np.outer(cycles, np.arange(side))
        waves, twins = np.vstack([np.cos(angles), np.sin(angles)]), np.where(cycles, 2, 1)
        forward.append(waves * np.sqrt(np.hanning(side)))
        backward.append(waves * np.tile(twins, 2)[:, None])
        low_pass = np.exp(-2 * (np.pi * TUNING.smoothing * cycles) ** 2)
        low_passes.append(low_pass / (low_pass @ twins))
    tables = forward[0], forward[1].T, backward[0].T / 2, backward[1], np.sqrt(np.outer(*low_passes))
    return Correlator(*(np.ascontiguousarray(table, np.float32) for table in tables))


@functools.lru_cache(16)
def grid(shape: tuple[int, ...], pitch: int = 12) -> np.ndarray:
    x, y = np.meshgrid(*(np.linspace(6, side - 7, max(2, side // pitch)) for side in shape[::-1]))
    return np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)


def _vertex(before: float, peak: float, after: float) -> float:
    """The offset of the Gaussian through three neighbouring values."""
    a, b = math.log(peak / max(before, 1e-3)), math.log(peak / max(after, 1e-3))
    return (a - b) / (2 * (a + b) + 1e-9)
