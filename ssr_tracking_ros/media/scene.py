"""The built-in scene: a robot rides a cart through the hills, and passes behind a tree and a signboard.

The cart stays in view while the robot is hidden, so there is context to go by. The scene is the
same on every run, and its true boxes are known.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from ..engine.geometry import Box
from . import scenery
from .frames import DEFAULT_RATE, Packet, Source, even_stamp
from .scenery import HEIGHT, WIDTH

FRAMES = 270
_PAN = 2.6
"""How fast the camera moves along the road, in pixels a frame."""
_ROAD = 304
_OBSTACLES = ((scenery.tree, 468, 168), (scenery.signboard, 868, 196))
"""What stands before the road: its painter, and its top-left corner in the first frame."""
_HIDDEN_BELOW = 0.1


class Scene(Source):
    name = "scene"
    count = FRAMES

    def __init__(self, rate: float | None = None) -> None:
        self.rate = rate or DEFAULT_RATE

    def packets(self) -> Iterator[Packet]:
        for number in range(FRAMES):
            yield Packet(even_stamp(number, self.rate), partial(self.image, number))

    def box(self, number: int) -> Box:
        """Where the robot is, in view or not."""
        x = 110 + 1.45 * number + 14 * math.sin(number / 34)
        rows, columns = scenery.robot().shape[:2]
        return Box(x, _ROAD - 40 - rows + 1.2 * math.sin(number / 3.1), columns, rows)

    def share_in_view(self, number: int) -> float:
        """How much of the robot nothing covers."""
        box, sprite = self.box(number), scenery.robot()
        cover = np.zeros((*sprite.shape[:2], 3), np.uint8)
        for paint, x, y in _OBSTACLES:
            _paste(cover, paint()[..., [3, 3, 3, 3]], x - _PAN * number - box.x, y - box.y)
        return 1 - float(np.average(cover[..., 0], weights=sprite[..., 3].astype(float))) / 255

    def labels(self) -> np.ndarray:
        """The true box of each frame, (frames, 4), with NaN while the robot is hidden."""
        return np.array(
            [self.box(n) if self.share_in_view(n) >= _HIDDEN_BELOW else [np.nan] * 4 for n in range(FRAMES)]
        )

    def image(self, number: int) -> np.ndarray:
        pan, box = _PAN * number, self.box(number)
        canvas = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        canvas[:] = scenery.sky()[:, round(0.12 * pan) :][:, :WIDTH]
        _paste(canvas, scenery.hills(), -round(0.45 * pan), scenery.HILLS_TOP)
        _paste(canvas, scenery.ground(), -round(pan), scenery.GROUND_TOP)
        _paste(canvas, scenery.cart(), box.x - 46, box.y + box.height - 32)
        for axle in (-18, 66):
            _paste(canvas, scenery.wheel((box.x + pan) / scenery.WHEEL_RADIUS), box.x + axle - 18, _ROAD - 34)
        _paste(canvas, scenery.robot(), box.x, box.y)
        for paint, x, y in _OBSTACLES:
            _paste(canvas, paint(), x - pan, y)
        return canvas


def _paste(canvas: np.ndarray, sprite: np.ndarray, x: float, y: float) -> None:
    """Lay a premultiplied BGRA sprite over the canvas, with its top-left corner at (x, y)."""
    left, top, width, height = map(math.ceil, Box(x // 1, y // 1, *sprite.shape[1::-1]).clipped(canvas.shape))
    if width and height:
        placed = cv2.warpAffine(sprite, np.array([[1.0, 0, x - left], [0, 1, y - top]]), (width, height))
        under = canvas[top : top + height, left : left + width]
        clear = cv2.cvtColor(255 - placed[..., 3], cv2.COLOR_GRAY2BGR)
        under[:] = cv2.add(cv2.multiply(under, clear, scale=1 / 255), cv2.cvtColor(placed, cv2.COLOR_BGRA2BGR))
