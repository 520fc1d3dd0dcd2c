"""Every pixel-coordinate convention.

Coordinates are zero-based and continuous: pixel (row i, column j) covers x in [j, j + 1) and y in
[i, i + 1). A box is its top-left corner and its size, so its centre is corner + size / 2. OpenCV's
warps and camera models put integers at pixel centres instead, half a pixel less than ours.
Points and sizes are (x, y); array shapes are (rows, columns).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .errors import BoxError
from .kernels.boxes import BoxArithmetic, distance, ramp, rotated  # noqa: F401

MIN_BOX_SIDE = 4.0
MAX_ASPECT_RATIO = 20.0
PIXEL_CENTRE = 0.5
"""Subtract this from one of our coordinates to get OpenCV's."""

Point = tuple[float, float]


class _Sides(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Box(_Sides, BoxArithmetic):
    """A rectangle in pixels: its top-left corner and its size. Its methods are described in `kernels/boxes.pyi`."""

    __slots__ = ()


def overlap(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Intersection over union of boxes, broadcast over the leading axes of (..., 4) arrays."""
    first, second = np.asarray(a, float), np.asarray(b, float)
    near = np.maximum(first[..., :2], second[..., :2])
    far = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    shared = np.maximum(far - near, 0).prod(-1)
    return shared / np.maximum(first[..., 2:].prod(-1) + second[..., 2:].prod(-1) - shared, 1e-12)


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
