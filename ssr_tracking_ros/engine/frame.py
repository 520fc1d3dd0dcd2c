"""One image as the engine reads it: resampled patches, at a cost that does not depend on its size."""

from __future__ import annotations

import numpy as np

from .compiled import kernel
from .errors import ImageError
from .geometry import PIXEL_CENTRE, Box

MIN_IMAGE_SIDE, MAX_IMAGE_SIDE = 16, 16384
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
    # One array type for the kernels, so that none is compiled in mid-stream.
    view = np.ascontiguousarray(image).reshape(rows, columns, -1)
    view.flags.writeable = False
    return view


def has_colour(image: np.ndarray) -> bool:
    stride = max(1, min(image.shape[:2]) // 120)
    planes = image[::stride, ::stride].transpose(2, 0, 1).astype(np.int16)
    return bool(np.abs(planes - planes[0]).max() > _GREY_TOLERANCE)


class ImageView:
    """An image in the coordinates and colour mode in which the track began.

    It borrows the caller's pixels, so nothing may keep it beyond the call that made it.
    """

    def __init__(self, image: np.ndarray, shape: tuple[int, int], colour: bool) -> None:
        self._pixels = image
        self.shape = shape
        self.colour = colour
        self.zoom = image.shape[1] / shape[1]
        """Pixels of this image for each pixel of the first."""

    @property
    def bounds(self) -> Box:
        return Box(0.0, 0.0, float(self.shape[1]), float(self.shape[0]))

    def patch(self, region: Box, shape: tuple[int, int], colour: bool = True) -> np.ndarray:
        """`region` resampled to (channels, *shape) float32 planes from 0 to 255; edge pixels repeat."""
        planes: np.ndarray = self.patches(np.array((region,), float), shape, colour)[0]
        return planes

    def patches(self, regions: np.ndarray, shape: tuple[int, int], colour: bool = True) -> np.ndarray:
        """As `patch`, for (n, 4) regions."""
        out = np.empty((len(regions), 3 if colour and self.colour else 1, *shape), np.float32)
        _resample(self._pixels, regions if self.zoom == 1 else regions * self.zoom, out)
        return out


@kernel
def _taps(start: float, length: float, count: int, limit: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two source pixels and the second's weight for each output pixel.

    They are neighbours when enlarging, which is linear interpolation, and move apart when
    shrinking, which averages over the output pixel's footprint at the same cost.
    """
    step = length / count
    gap = max(1, int(step / 2 + 0.5))
    first, second = np.empty(count, np.uint32), np.empty(count, np.uint32)
    weight = np.empty(count, np.float32)
    for i in range(count):
        position = start + (i + 0.5) * step - PIXEL_CENTRE
        low = np.floor(position - (gap - 1) / 2)
        weight[i] = (position - low) / gap
        first[i] = min(max(low, 0), limit - 1)
        second[i] = min(max(low + gap, 0), limit - 1)
    return first, second, weight


@kernel
def _resample(image: np.ndarray, regions: np.ndarray, out: np.ndarray) -> None:
    rows, columns, depth = image.shape
    lines = image.reshape(rows, columns * depth)
    count, channels, height, width = out.shape
    blend = np.empty(columns * depth, np.float32)
    for n in range(count):
        left, right, across = _taps(regions[n, 0], regions[n, 2], width, columns)
        above, below, down = _taps(regions[n, 1], regions[n, 3], height, rows)
        begin, end = left[0] * depth, (right[-1] + 1) * depth
        left *= np.uint32(depth)
        right *= np.uint32(depth)
        dense = end - begin <= 6 * width * channels  # then blending whole rows first is cheaper
        for y in range(height):
            upper, lower, v = lines[above[y]], lines[below[y]], down[y]
            if dense:
                a, b, mixed = upper[begin:end], lower[begin:end], blend[begin:end]
                for x in range(len(a)):
                    mixed[x] = np.float32(a[x]) + v * (np.float32(b[x]) - np.float32(a[x]))
            for channel in range(channels):
                offset = 0 if depth == 1 else 1 if channels == 1 else channel  # green stands in for grey
                line = out[n, channel, y]
                if dense:
                    mixed = blend[offset:]
                    for x in range(width):
                        p = mixed[left[x]]
                        line[x] = p + across[x] * (mixed[right[x]] - p)
                else:
                    a, b = upper[offset:], lower[offset:]
                    for x in range(width):
                        p, q = np.float32(a[left[x]]), np.float32(b[left[x]])
                        p += across[x] * (np.float32(a[right[x]]) - p)
                        q += across[x] * (np.float32(b[right[x]]) - q)
                        line[x] = p + v * (q - p)
