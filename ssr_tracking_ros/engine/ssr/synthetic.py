"""A short video made from the first frame, in which each of the MDP's actions is called for."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..frame import ImageView, checked_image
from ..geometry import PIXEL_CENTRE, Box

_TARGET_SIDE = 40
"""The video shows the search region alone, resampled so that the target's mean side has this many pixels."""
_SHIFT = 0.2
_EPISODES = (
    # change of appearance, share of the target that is covered
    (0.0, 0.0), (0.5, 0.0), (0.0, 1.0), (0.2, 0.0), (1.0, 0.0), (0.3, 0.3), (0.3, 1.0), (0.1, 0.0),
    (0.7, 0.0), (0.0, 0.9), (0.3, 0.0), (1.3, 0.0), (0.5, 1.0), (0.0, 0.0), (0.5, 0.4), (0.8, 1.0),
)  # fmt: skip


@dataclass(frozen=True)
class Episode:
    """Two frames that look the same but for a shift: what is learned from one can be tested on the other."""

    frames: tuple[ImageView, ImageView]
    boxes: tuple[Box, Box]
    hidden: bool


class SyntheticVideo:
    def __init__(self, frame: ImageView, box: Box, region: Box) -> None:
        self._random = np.random.default_rng(0)
        zoom = _TARGET_SIDE / math.sqrt(box.area)
        side = round(1.15 * max(region.size) * zoom)
        self._canvas = _pixels(frame.patch(Box.around(box.centre, (side / zoom, side / zoom)), (side, side)))
        self.box = Box.around((side / 2, side / 2), (box.width * zoom, box.height * zoom))
        self.first = ImageView(checked_image(self._canvas), (side, side), frame.colour)
        shape = round(self.box.height * 1.3) + 1, round(self.box.width * 1.3) + 1
        self._occluders = [_pixels(frame.patch(self._elsewhere(frame, box), shape)) for _ in _EPISODES]

    def __iter__(self) -> Iterator[Episode]:
        for (change, cover), occluder in zip(_EPISODES, self._occluders, strict=True):
            picture = self._changed(self._canvas, change)
            if cover:
                self._cover(picture, occluder, cover)
            (first, first_box), (second, second_box) = self._shifted(picture), self._shifted(picture)
            yield Episode((first, second), (first_box, second_box), cover > 0.8)

    def _elsewhere(self, frame: ImageView, box: Box) -> Box:
        """A piece of background, as far from the target as a few random tries give."""
        centres = self._random.uniform(0.1, 0.9, (3, 2)) * frame.bounds.size
        return Box.around(centres[np.hypot(*(centres - box.centre).T).argmax()], box.size)

    def _changed(self, picture: np.ndarray, strength: float) -> np.ndarray:
        """Turned, sheared, lit otherwise and blurred by motion."""
        random = self._random
        angle = 0.25 * strength * random.choice((-1, 1))
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear += random.uniform(-0.12, 0.12, (2, 2)) * strength
        centre = np.subtract(self.box.centre, PIXEL_CENTRE)
        picture = _warped(picture, np.column_stack([linear, centre - linear @ centre]))
        picture = cv2.convertScaleAbs(picture, alpha=1 + random.uniform(-0.1, 0.1) * strength)
        streak = 1 + 2 * round(2 * strength * random.uniform(0.5, 1))
        return cv2.blur(picture, (streak, 1) if random.random() < 0.5 else (1, streak))

    def _cover(self, picture: np.ndarray, occluder: np.ndarray, share: float) -> None:
        """Slide the occluder over the target from the left."""
        rows, columns = occluder.shape[:2]
        right = self.box.x + self.box.width * (1.15 if share == 1 else share)
        move = np.array([[1, 0, round(right - columns)], [0, 1, round(self.box.centre[1] - rows / 2)]], float)
        cv2.warpAffine(occluder, move, picture.shape[1::-1], picture, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)

    def _shifted(self, picture: np.ndarray) -> tuple[ImageView, Box]:
        x, y = np.round(self._random.uniform(-_SHIFT, _SHIFT, 2) * _TARGET_SIDE).astype(int)
        moved = np.roll(picture, (y, x), (0, 1))
        return ImageView(checked_image(moved), self.first.shape, self.first.colour), self.box.moved((x, y))


def _pixels(patch: np.ndarray) -> np.ndarray:
    return cv2.merge(list(patch.round().astype(np.uint8)))


def _warped(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
