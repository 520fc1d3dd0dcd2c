"""Every pixel-coordinate convention.

Coordinates are zero-based and continuous: pixel (row i, column j) covers x in [j, j + 1) and y in
[i, i + 1). A box is its top-left corner and its size, so its centre is corner + size / 2. OpenCV's
warps and camera models put integers at pixel centres instead, half a pixel less than ours.
Points and sizes are (x, y); array shapes are (rows, columns).
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .errors import BoxError

MIN_BOX_SIDE = 4.0
MAX_ASPECT_RATIO = 20.0
PIXEL_CENTRE = 0.5
"""Subtract this from one of our coordinates to get OpenCV's."""

Point = tuple[float, float]


class Box(NamedTuple):
    """A rectangle in pixels: its top-left corner and its size."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Iterable[float], size: Iterable[float]) -> Box:
        (x, y), (width, height) = centre, size
        return _box((float(x - width / 2), float(y - height / 2), float(width), float(height)))

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def size(self) -> tuple[float, float]:
        return self.width, self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    def moved(self, shift: Iterable[float]) -> Box:
        (x, y, width, height), (right, down) = self, shift
        return _box((x + float(right), y + float(down), width, height))

    def centred_within(self, area: Box) -> Box:
        """Moved as little as puts its centre in `area`."""
        x, y = self.centre
        return self.moved(
            (min(max(0.0, area.x - x), area.x + area.width - x), min(max(0.0, area.y - y), area.y + area.height - y))
        )

    def scaled(self, factor: float) -> Box:
        """About its centre."""
        x, y, width, height = self
        wide, high = float(width * factor), float(height * factor)
        return _box((x + width / 2 - wide / 2, y + height / 2 - high / 2, wide, high))

    def zoomed(self, factor: float) -> Box:
        """In the same image at `factor` times the resolution."""
        return self if factor == 1 else Box(*(value * factor for value in self))

    def enclosing(self, angle: float) -> Box:
        """The upright box around its inscribed ellipse, once that is turned. Most targets are nearer to that than to
        a rectangle."""
        if not angle:
            return self
        c, s = math.cos(angle), math.sin(angle)
        size = math.hypot(self.width * c, self.height * s), math.hypot(self.width * s, self.height * c)
        return Box.around(self.centre, size)

    def overlap(self, other: Box) -> float:
        """As the function `overlap`, which is slower for one pair."""
        wide = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        high = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return wide * high / (self.area + other.area - wide * high) if wide > 0 and high > 0 else 0.0

    def clipped(self, image_shape: Sequence[int]) -> Box:
        """The part inside the image; of zero area when there is none."""
        rows, columns = image_shape[:2]
        left, right = (min(max(x, 0.0), columns) for x in (self.x, self.x + self.width))
        top, bottom = (min(max(y, 0.0), rows) for y in (self.y, self.y + self.height))
        return Box(left, top, right - left, bottom - top)

    def share_in_view(self, image_shape: Sequence[int]) -> float:
        x, y, width, height = self
        if x >= 0 and y >= 0 and x + width <= image_shape[1] and y + height <= image_shape[0]:
            return 1.0
        return self.clipped(image_shape).area / self.area


_box = functools.partial(tuple.__new__, Box)
"""Several times faster than `Box`, and a frame makes a hundred."""


def overlap(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Intersection over union of boxes, broadcast over the leading axes of (..., 4) arrays."""
    first, second = np.asarray(a, float), np.asarray(b, float)
    near = np.maximum(first[..., :2], second[..., :2])
    far = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    shared = np.maximum(far - near, 0).prod(-1)
    return shared / np.maximum(first[..., 2:].prod(-1) + second[..., 2:].prod(-1) - shared, 1e-12)


def ramp(value: float, zero: float, one: float) -> float:
    """From 0 to 1 between those two values, and flat beyond them."""
    return min(max((value - zero) / (one - zero), 0.0), 1.0)


def rotated(x: float, y: float, angle: float) -> tuple[float, float]:
    """An offset, turned anticlockwise as seen."""
    c, s = math.cos(angle), math.sin(angle)
    return c * x + s * y, c * y - s * x


def distance(box: Box, reference: Box) -> float:
    """Between the centres, in mean sides of `reference`."""
    (x, y, width, height), (left, top, wide, high) = box, reference
    return math.hypot(x - left + (width - wide) / 2, y - top + (height - high) / 2) / math.sqrt(wide * high)


def bounded_size(box: Box, factor: float, image_shape: Sequence[int]) -> Box:
    """The box scaled by `factor`, but no further towards vanishing or outgrowing the image."""
    least = MIN_BOX_SIDE / min(box.size)
    most = 1.2 * min(image_shape[1] / box.width, image_shape[0] / box.height)
    return box.scaled(min(max(factor, min(least, 1.0)), max(most, 1.0)))


def checked_point(point: Iterable[float], shape: tuple[int, ...]) -> Point:
    """The point as floats, or a `BoxError` unless it is in an image of that shape."""
    try:
        x, y = map(float, point)
    except (TypeError, ValueError, OverflowError):
        raise BoxError("a point is two numbers: x and y") from None
    if not (0 <= x < shape[1] and 0 <= y < shape[0]):
        raise BoxError(f"the point ({x:g}, {y:g}) is not in the image, which is {shape[1]}x{shape[0]}")
    return x, y


def checked_box(box: Iterable[float], image_shape: Sequence[int]) -> Box:
    """The box as floats, or a `BoxError` that says why it cannot be tracked in such an image."""
    try:
        checked = Box(*np.asarray(box, float).tolist())
        finite = all(map(math.isfinite, checked))
    except (TypeError, ValueError):
        raise BoxError(f"a box is four numbers (x, y, width, height), not {box!r}") from None
    rows, columns = image_shape[:2]
    named = "the box ({:g}, {:g}, {:g}, {:g})".format(*checked)
    image = f"the {columns}x{rows} image"
    if not finite:
        raise BoxError(f"{named} has a value that is not finite")
    if min(checked.size) <= 0:
        raise BoxError(f"{named} needs a positive width and height")
    if min(checked.size) < MIN_BOX_SIDE:
        raise BoxError(f"{named} is too small: each side needs at least {MIN_BOX_SIDE:g} pixels")
    if max(checked.size) > MAX_ASPECT_RATIO * min(checked.size):
        raise BoxError(f"{named} is too elongated: the limit is {MAX_ASPECT_RATIO:g} to 1")
    if checked.clipped(image_shape).area == 0:
        raise BoxError(f"{named} lies outside {image}")
    if checked.share_in_view(image_shape) < 0.5:
        raise BoxError(f"{named} lies mostly outside {image}: at least half of it must be in view")
    return checked
