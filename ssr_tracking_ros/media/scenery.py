"""The artwork of the built-in scene: premultiplied BGRA sprites, painted once."""

from __future__ import annotations

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

WIDTH, HEIGHT = 640, 360
HILLS_TOP, GROUND_TOP = 168, 268
WHEEL_RADIUS = 17
_LENGTH = 1400
"""Of the strips that scroll past."""


class _Sheet:
    """Paints in CSS colours at three times the final size, for smooth edges."""

    ZOOM = 3

    def __init__(self, width: int, height: int) -> None:
        self._pixels = np.zeros((height * self.ZOOM, width * self.ZOOM, 4), np.uint8)

    def shape(self, colour: str, points: ArrayLike) -> None:
        cv2.fillPoly(self._pixels, [np.round(np.multiply(points, self.ZOOM)).astype(np.int32)], (*_bgr(colour), 255))

    def oval(self, colour: str, x: float, y: float, across: float, down: float | None = None) -> None:
        angles = np.linspace(0, 2 * np.pi, 40)
        self.shape(colour, np.c_[x + across * np.cos(angles), y + (down or across) * np.sin(angles)])

    def slab(self, colour: str, x: float, y: float, width: float, height: float, radius: float = 0) -> None:
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False) + np.pi / 32
        directions = np.c_[np.cos(angles), np.sin(angles)]
        half = np.array([width, height]) / 2
        self.shape(colour, (x, y) + half + np.sign(directions) * (half - radius) + radius * directions)

    def ridge(self, colour: str, heights: np.ndarray) -> None:
        """Everything below a skyline that spans the sheet."""
        bottom, right = np.array(self._pixels.shape[:2]) / self.ZOOM
        self.shape(colour, [*zip(np.linspace(0, right, len(heights)), heights), (right, bottom), (0, bottom)])

    def sprite(self) -> np.ndarray:
        return cv2.resize(self._pixels, None, fx=1 / self.ZOOM, fy=1 / self.ZOOM, interpolation=cv2.INTER_AREA)


def _bgr(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:])[::-1])


def _skyline(random: np.random.RandomState, level: float, relief: float, octaves: int) -> np.ndarray:
    along = np.linspace(0, 1, 350)
    waves = [np.sin(19 * 2.1**k * along + random.uniform(0, 7)) / 2.1**k for k in range(octaves)]
    return level + relief * np.sum(waves, axis=0)


@cache
def sky() -> np.ndarray:
    """The far distance, opaque BGR."""
    random, sheet = np.random.RandomState(3), _Sheet(WIDTH + 100, HEIGHT)
    stops = np.array([_bgr("#3f7fc4"), _bgr("#9ccbe8"), _bgr("#fde6c4")])
    for row in range(HEIGHT):
        blue, green, red = (round(float(np.interp(row, (0, 95, 185), channel))) for channel in stops.T)
        sheet.slab(f"#{red:02x}{green:02x}{blue:02x}", 0, row, WIDTH + 100, 1)
    sheet.oval("#fff8dc", 560, 84, 22)
    for x, y in ((95, 56), (330, 34), (455, 78), (690, 48)):
        sheet.slab("#f3f8fd", x - 38, y, 84, 12, 6)
        for shift, radius in ((-16, 10), (2, 15), (21, 9)):
            sheet.oval("#f3f8fd", x + shift, y + 11 - radius, radius * 1.2, radius)
    sheet.ridge("#a3aed0", _skyline(random, 146, 17, 5))
    sheet.ridge("#7f97ba", _skyline(random, 178, 13, 4))
    return sheet.sprite()[..., :3]


@cache
def hills() -> np.ndarray:
    random, sheet = np.random.RandomState(8), _Sheet(_LENGTH, GROUND_TOP - HILLS_TOP + 12)
    for grass, needles, level, size in (("#74a58c", "#568a7a", 40, 6), ("#8dba70", "#4b8560", 72, 9)):
        heights = _skyline(random, level, 9, 2)
        sheet.ridge(grass, heights)
        for x in random.uniform(0, _LENGTH, 46):
            foot = np.interp(x, np.linspace(0, _LENGTH, len(heights)), heights) + random.uniform(2, 14)
            half = size * random.uniform(0.7, 1.2)
            for lift, share in ((0, 1), (0.9, 0.78), (1.7, 0.55)):
                base, reach = foot - lift * half, share * half
                sheet.shape(needles, [(x - reach, base), (x + reach, base), (x, base - 1.9 * reach)])
    return sheet.sprite()


@cache
def ground() -> np.ndarray:
    random, sheet = np.random.RandomState(5), _Sheet(_LENGTH, HEIGHT - GROUND_TOP)
    sheet.ridge("#a9c873", _skyline(random, 4, 2, 3))
    sheet.ridge("#dfc49a", _skyline(random, 20, 0.8, 5))
    sheet.ridge("#6fa555", _skyline(random, 52, 1.2, 5))
    sheet.ridge("#59934b", _skyline(random, 74, 3, 4))
    for x, y, size in random.uniform((0, 24, 0.8), (_LENGTH, 48, 2.2), (190, 3)):
        sheet.oval("#c4a77d", x, y, 1.7 * size, 0.7 * size)
    for x, y in random.uniform((0, 60), (_LENGTH, 92), (170, 2)):
        sheet.shape("#427c41", [(x - 3, y), (x - 4, y - 6), (x - 1, y - 2), (x, y - 8), (x + 1, y - 2), (x + 4, y - 6)])
        if random.rand() < 0.3:
            sheet.oval("#fff3c9", x, y - 8, 1.8)
    return sheet.sprite()


@cache
def robot() -> np.ndarray:
    sheet = _Sheet(48, 62)
    sheet.slab("#2b3040", 23, 3, 2, 7)
    sheet.oval("#ffd23f", 24, 3.5, 3)
    sheet.slab("#2b3040", 1, 15, 46, 10, 3)
    sheet.slab("#2b3040", 18, 30, 12, 8)
    sheet.slab("#f0503c", 5, 8, 38, 25, 7)
    sheet.slab("#1b2030", 9, 13, 30, 14, 6)
    for x in (17, 31):
        sheet.oval("#8ff3ff", x, 20, 3.6)
    for x in (0, 41):
        sheet.slab("#2b3040", x, 38, 7, 19, 3)
    sheet.slab("#f0503c", 8, 35, 32, 27, 5)
    sheet.slab("#fff4e6", 14, 40, 20, 14, 3)
    sheet.shape("#1b2030", [(26, 41), (19, 48), (23, 48), (22, 53), (29, 46), (25, 46)])
    return sheet.sprite()


@cache
def cart() -> np.ndarray:
    sheet = _Sheet(144, 80)
    sheet.oval("#b79b72", 72, 73, 68, 4)
    sheet.slab("#b9803f", 6, 6, 30, 26, 2)
    sheet.slab("#8a5a2b", 6, 17, 30, 4)
    sheet.slab("#8a5a2b", 19, 6, 4, 26)
    sheet.shape("#f4f1ea", [(104, 32), (107, 8), (126, 8), (139, 32)])
    sheet.shape("#35507a", [(111, 25), (112, 12), (124, 12), (131, 25)])
    sheet.slab("#f4f1ea", 1, 32, 141, 20, 6)
    sheet.slab("#2d6cdf", 1, 39, 141, 5)
    sheet.oval("#ffd23f", 139, 38, 3.5)
    return sheet.sprite()


def wheel(angle: float) -> np.ndarray:
    middle = WHEEL_RADIUS + 1
    sheet = _Sheet(2 * middle, 2 * middle)
    sheet.oval("#23262f", middle, middle, WHEEL_RADIUS)
    sheet.oval("#c9ced8", middle, middle, 10)
    for spoke in angle + np.arange(5) * 2 * np.pi / 5:
        sheet.oval("#4a5060", middle + 6 * math.cos(spoke), middle + 6 * math.sin(spoke), 2)
    return sheet.sprite()


@cache
def tree() -> np.ndarray:
    random, sheet = np.random.RandomState(2), _Sheet(96, 176)
    sheet.oval("#4a8443", 48, 170, 26, 5)
    sheet.shape("#6b4a32", [(41, 171), (45, 90), (52, 90), (56, 171)])
    sheet.oval("#24603f", 48, 58, 40, 50)
    for colour, shift, spread, count in (("#24603f", 0, 1, 46), ("#2f7a4a", 3, 0.85, 26), ("#48985a", 9, 0.62, 13)):
        for angle, reach, size in random.uniform((0, 0.2, 6), (2 * np.pi, 1, 11), (count, 3)):
            x, y = spread * math.sqrt(reach) * np.array([36 * math.cos(angle), 46 * math.sin(angle)])
            sheet.oval(colour, 48 + shift + x, 58 - shift + y, size)
    return sheet.sprite()


@cache
def signboard() -> np.ndarray:
    sheet = _Sheet(112, 148)
    sheet.oval("#4a8443", 56, 143, 50, 4)
    for x in (18, 88):
        sheet.slab("#5a6070", x, 70, 6, 74)
    sheet.slab("#f4f1ea", 0, 0, 111, 74, 7)
    sheet.slab("#27496d", 4, 4, 103, 66, 4)
    sheet.shape("#f4f1ea", [(22, 31), (64, 31), (64, 19), (90, 37), (64, 55), (64, 43), (22, 43)])
    return sheet.sprite()
