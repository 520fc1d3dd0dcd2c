"""Reticles and text that a camera burns into its picture. A filter would follow them, since they never change."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from .geometry import Box
from .scene import CameraChange


@dataclass(frozen=True)
class OverlayTuning:
    """An overlay is a long, thin line, black or saturated, that stays in its pixels while the scene moves."""

    reach: int = 64
    """Pixels around the box's centre in which it is sought."""
    every: int = 3
    least_shift: float = 2.5
    """It is sought once in so many frames, when the scene has moved this many pixels and the box has not."""
    first_frames: int = 10
    """So early, it is sought though the box moves: the filter may have learned an overlay that has yet to hold it."""
    same_levels: int = 10
    extreme_levels: int = 24
    least_contrast: int = 50
    thickness: int = 5
    least_length: int = 14


TUNING = OverlayTuning()


class Overlay:
    """What was found near one target."""

    def __init__(self) -> None:
        self._crop: np.ndarray | None = None
        self._part: tuple[slice, ...] = ()
        self._centre, self._shift, self._frames = 0j, 0j, 0
        self._age = 0
        self._shape: tuple[int, ...] = ()
        self._lines: np.ndarray | None = None
        self._cleaned: np.ndarray | None = None
        """Used again for as long as the overlay stays, since fresh memory costs several times as much as the copy."""

    def remove(self, pixels: np.ndarray, box: Box, camera: CameraChange) -> np.ndarray | None:
        """A copy of the next image with the overlay painted out, if there is one. It lasts until the next call.

        All are in this image's pixels.
        """
        centre, self._frames = complex(*box.centre), self._frames + 1
        self._age += 1
        self._shift += camera.scale * centre + camera.shift - centre
        if self._crop is None or pixels.shape != self._shape:
            self._restart(pixels, centre)
        elif self._lines is not None:
            if np.mean(_unchanged(pixels[self._part], self._crop)[self._lines]) < 0.5:
                self._restart(pixels, centre)
        elif self._frames >= TUNING.every and abs(self._shift) >= TUNING.least_shift:
            if self._age <= TUNING.first_frames or abs(centre - self._centre) < abs(self._shift) / 2:
                self._lines = _fixed_lines(pixels[self._part], self._crop)
            if self._lines is None:
                self._restart(pixels, centre)
        if self._lines is None:
            return None
        if self._cleaned is None:
            self._cleaned = np.empty_like(pixels)
        cleaned, covered = self._cleaned, cv2.dilate(self._lines.view(np.uint8), np.ones((3, 3), np.uint8))
        np.copyto(cleaned, pixels)
        cleaned[self._part] = np.atleast_3d(cv2.inpaint(cleaned[self._part], covered, 2, cv2.INPAINT_TELEA))
        return cleaned

    def _restart(self, pixels: np.ndarray, centre: complex) -> None:
        y, x = (min(max(round(at), 0), side) for at, side in zip((centre.imag, centre.real), pixels.shape))
        self._part = np.s_[max(y - TUNING.reach, 0) : y + TUNING.reach, max(x - TUNING.reach, 0) : x + TUNING.reach]
        self._crop, self._shape, self._lines, self._cleaned = pixels[self._part].copy(), pixels.shape, None, None
        self._centre, self._shift, self._frames = centre, 0j, 0


def _brightest(pixels: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(pixels))


def _unchanged(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    return _brightest(cv2.absdiff(now, before)) <= TUNING.same_levels


def _fixed_lines(now: np.ndarray, before: np.ndarray) -> np.ndarray | None:
    levels = _brightest(now)
    fixed = (np.minimum(levels, ~levels) <= TUNING.extreme_levels) & _unchanged(now, before)
    if np.count_nonzero(fixed) < TUNING.least_length:
        return None
    square = np.ones((TUNING.thickness + 2,) * 2, np.uint8)
    darker, lighter = (cv2.morphologyEx(levels, hat, square) for hat in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT))
    fixed &= np.maximum(darker, lighter) > TUNING.least_contrast
    if np.count_nonzero(fixed) < TUNING.least_length:
        return None
    _, labels, stats, _ = cv2.connectedComponentsWithStats(fixed.view(np.uint8))
    # A line of the scene that runs along the camera's motion seems fixed too, but only an overlay has two directions.
    wide = stats[1:, 2:4].min(1) >= TUNING.least_length
    thin = stats[1:, 4] <= TUNING.thickness * stats[1:, 2:4].sum(1)
    return np.r_[False, wide & thin][labels] if (wide & thin).any() else None
