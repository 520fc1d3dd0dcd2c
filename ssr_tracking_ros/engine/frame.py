"""One image as the engine reads it: resampled patches, at a cost that does not depend on its size."""

from __future__ import annotations

import numpy as np

from .errors import ImageError
from .geometry import Box
from .kernels.resampling import Pixels

MIN_IMAGE_SIDE, MAX_IMAGE_SIDE = 16, 16384
AS_IS = np.array([[1, 1, 1], [0, 0, 0]], np.float32)
"""The tone that changes nothing."""
_GREY_TOLERANCE = 4
"""Compressed grey video decodes with channels this far apart."""


def checked_image(image: np.ndarray) -> np.ndarray:
    """A read-only (rows, columns, 1 or 3) view, or an `ImageError` that says what is wrong."""
    if not isinstance(image, np.ndarray):
        raise ImageError(f"an image is a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8:
        raise ImageError(f"an image must be uint8, not {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,)):
        raise ImageError(f"an image must be grey (rows, columns) or BGR (rows, columns, 3), not {image.shape}")
    rows, columns = image.shape[:2]
    if min(rows, columns) < MIN_IMAGE_SIDE or max(rows, columns) > MAX_IMAGE_SIDE:
        raise ImageError(
            f"the image is {columns}x{rows}; each side must be from {MIN_IMAGE_SIDE} to {MAX_IMAGE_SIDE} pixels"
        )
    view = np.ascontiguousarray(image).reshape(rows, columns, -1)
    view.setflags(write=False)
    return view


def has_colour(image: np.ndarray) -> bool:
    stride = max(1, min(image.shape[:2]) // 120)
    planes = image[::stride, ::stride].transpose(2, 0, 1).astype(np.int16)
    return bool(np.abs(planes - planes[0]).max() > _GREY_TOLERANCE)


class ImageView:
    """An image in the coordinates, colour mode and light in which the track began.

    It borrows the caller's pixels, so nothing may keep it beyond the call that made it.
    """

    def __init__(self, image: np.ndarray, shape: tuple[int, int], colour: bool, tone: np.ndarray = AS_IS) -> None:
        self._pixels, self._tone = image, tone
        self.angle = 0.0
        """Each region is turned by this about its own centre, anticlockwise, so that a turned target is upright."""
        self.shape, self.bounds = shape, Box(0.0, 0.0, float(shape[1]), float(shape[0]))
        self.colour, self.channels = colour, 3 if colour else 1
        self.zoom = image.shape[1] / shape[1]
        """Pixels of this image for each pixel of the first."""
        self.source = Pixels(image, tone, self.zoom)
        """For the kernels that cut their own patches."""

    def turned(self, angle: float) -> ImageView:
        if angle == self.angle:
            return self
        twin = object.__new__(ImageView)
        twin.__dict__ = {**self.__dict__, "angle": angle}
        return twin

    def copied(self) -> ImageView:
        """With pixels of its own, so that it may be kept."""
        return ImageView(self._pixels.copy(), self.shape, self.colour, self._tone).turned(self.angle)

    def patch(self, region: Box, shape: tuple[int, int], colour: bool = True) -> np.ndarray:
        """`region` resampled to (channels, *shape) float32 planes from 0 to 255; edge pixels repeat."""
        return self.source.patch(region, self.angle, self.channels if colour else 1, *shape)
