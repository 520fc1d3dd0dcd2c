"""The data of ROS image messages as arrays, without ROS.

A message is anything with the fields of `sensor_msgs/Image` or `sensor_msgs/CompressedImage`, so
those of rclpy and of rosbags both serve. Rows are read through a strided view, which is right for
padded rows and works with any NumPy; cv_bridge is neither.
"""

from __future__ import annotations

import io
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.Image

from ..engine.errors import ImageError
from .contrast import ContrastStretch

MAX_PIXELS = 7680 * 4320
"""The largest image that is decoded, unless the caller sets a lower limit."""


class _Layout(NamedTuple):
    dtype: str
    channels: int
    to_bgr: int | None = None
    """OpenCV's conversion code; None for data that is already BGR or grey."""


_COLOUR_ORDERS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    # OpenCV names a Bayer pattern by its second row, ROS by its first.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_LAYOUTS = {
    **{f"{order}{8 * size}": _Layout(f"u{size}", *rest) for order, rest in _COLOUR_ORDERS.items() for size in (1, 2)},
    "8UC1": _Layout("u1", 1),
    "8UC3": _Layout("u1", 3),
    "8UC4": _Layout("u1", 4, cv2.COLOR_BGRA2BGR),
    "16UC1": _Layout("u2", 1),
    "16UC3": _Layout("u2", 3),
    "16SC1": _Layout("i2", 1),
    "32FC1": _Layout("f4", 1),
    **dict.fromkeys(("yuv422", "uyvy"), _Layout("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Layout("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": _Layout("u1", 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": _Layout("u1", 1, cv2.COLOR_YUV2BGR_NV21),
    "nv24": _Layout("u1", 1),
}
_SEMI_PLANAR = {"nv12": 1.5, "nv21": 1.5, "nv24": 3}
"""Bytes a pixel: a plane of luma, then one of interleaved chroma."""
_YUV_TO_BGR = np.array([[1.164, 2.018, 0, -276.928], [1.164, -0.391, -0.813, 135.488], [1.164, 0, 1.596, -222.912]])
"""BT.601 with limited range, as OpenCV converts the other YUV encodings."""
_DEPTH_LAYOUTS = {"16UC1": _Layout("u2", 1), "mono16": _Layout("u2", 1), "32FC1": _Layout("f4", 1)}
_SATURATED = 65535
"""In 16-bit depth, what drivers write for out of range."""
_DEPTH_HEADER = struct.Struct("<iff")
"""What compressedDepth puts before its PNG: a format code, and a and b of depth = a / (value - b)."""

ENCODINGS = tuple(_LAYOUTS)


class ImageDecoder:
    """Turns the messages of one camera, raw or compressed, into uint8 BGR or grey images."""

    def __init__(self, max_pixels: int = MAX_PIXELS) -> None:
        self.max_pixels = max_pixels
        self._stretch = ContrastStretch()

    def decode(self, message: Any, adapt: bool = True) -> np.ndarray:
        """The image, which may share the message's memory; an `ImageError` says what is wrong.

        Without `adapt`, a deep image is stretched by the current contrast window, which stays as it is.
        Such calls are safe from any thread.
        """
        if _is_compressed(message):
            pixels, to_bgr = self._unpacked(message)
        else:
            layout = _layout(message.encoding, _LAYOUTS, "image")
            pixels, to_bgr = _raw_pixels(message, layout, self.max_pixels), layout.to_bgr
        if to_bgr is not None:
            try:
                pixels = cv2.cvtColor(pixels, to_bgr)
            except cv2.error:
                raise ImageError(f"an image of shape {pixels.shape} does not fit its encoding") from None
        return self._stretch(pixels, adapt)

    def _unpacked(self, message: Any) -> tuple[np.ndarray, int | None]:
        """image_transport's formats read 'rgb8; jpeg compressed bgr8': the camera's encoding, then the file's."""
        if "compressedDepth" in message.format:
            raise ImageError(f"{message.format!r} is depth, not a picture; track on the colour or mono topic")
        pixels = _decompressed(bytes(message.data), self.max_pixels)
        source, _, packing = message.format.partition(";")
        if pixels.ndim == 2:
            is_mosaic = source.startswith("bayer") and source in _LAYOUTS and "compressed mono" not in packing
            return pixels, _LAYOUTS[source].to_bgr if is_mosaic else None
        order = ("rgb" if "compressed rgb" in packing else "bgr") + ("a" if pixels.shape[2] == 4 else "")
        return pixels, _COLOUR_ORDERS[order][1]


def decode_depth(message: Any, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    """Millimetres as uint16 or metres as float32, which may share the message's memory. See `in_metres`."""
    if _is_compressed(message):
        return _unpacked_depth(message, max_pixels)
    return _raw_pixels(message, _layout(message.encoding, _DEPTH_LAYOUTS, "depth"), max_pixels)


def in_metres(values: np.ndarray) -> np.ndarray:
    """Values from `decode_depth` as floats, with NaN where the camera measured nothing."""
    metres = values * np.float32(0.001 if values.dtype == np.uint16 else 1)
    too_far = _SATURATED if values.dtype == np.uint16 else np.inf
    metres[~((values > 0) & (values < too_far))] = np.nan
    return metres


def _is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def _layout(encoding: str, layouts: dict[str, _Layout], kind: str) -> _Layout:
    if encoding not in layouts:
        raise ImageError(f"unknown {kind} encoding {encoding[:40]!r}; set the camera to one of {', '.join(layouts)}")
    return layouts[encoding]


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height == 0:
        raise ImageError(f"the image is empty ({width}x{height})")
    if width * height > max_pixels:
        raise ImageError(f"the {width}x{height} image is over the limit of {max_pixels / 1e6:g} megapixels")


def _raw_pixels(message: Any, layout: _Layout, max_pixels: int) -> np.ndarray:
    """Contiguous (rows, columns[, channels]) values in the machine's byte order. OpenCV lacks nv24, so that is BGR."""
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_size(width, height, max_pixels)
    named = f"the {width}x{height} {message.encoding} image"
    dtype = np.dtype((">" if message.is_bigendian else "<") + layout.dtype)
    pixel_bytes = layout.channels * dtype.itemsize
    planes = _SEMI_PLANAR.get(message.encoding, 1)
    if ((planes == 1.5 or layout.channels == 2) and width % 2) or (planes == 1.5 and height % 2):
        raise ImageError(f"{named} has an odd side, which its encoding does not allow")
    rows = int(height * planes)
    if len(message.data) == step * height and step >= width * planes:
        step = int(step / planes)  # some drivers count all planes in the step
    if step < width * pixel_bytes:
        raise ImageError(f"{named} has a step of {step} bytes, but a row takes {width * pixel_bytes}")
    needed = step * rows if planes == 3 else step * (rows - 1) + width * pixel_bytes
    if len(message.data) < needed:
        raise ImageError(f"{named} is truncated: {len(message.data)} bytes of {needed}")
    if planes == 3:  # a row of chroma is twice as long as one of luma, padding included
        luma, chroma = np.split(np.frombuffer(message.data, np.uint8, needed), [step * height])
        yuv = np.dstack([luma.reshape(height, step), chroma.reshape(height, step, 2)])
        return cv2.transform(yuv[:, :width], _YUV_TO_BGR)
    view = np.ndarray((rows, width, layout.channels), dtype, message.data, strides=(step, pixel_bytes, dtype.itemsize))
    return np.ascontiguousarray(view[..., 0] if layout.channels == 1 else view, layout.dtype)


def _decompressed(data: bytes, max_pixels: int) -> np.ndarray:
    # Pillow reads only the file's header, so that a huge image is refused before it takes memory.
    try:
        header = PIL.Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF", "BMP", "WEBP"))
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        raise ImageError(f"the compressed image ({len(data)} bytes) is corrupt, huge, or not JPEG or PNG") from None
    check_size(*header.size, max_pixels)
    # OpenCV 4 fills the missing part of a JPEG with grey. A whole one has an end marker after its last scan.
    cut_short = header.format == "JPEG" and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")
    pixels = None if cut_short else cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ImageError(f"the {header.format} image ({len(data)} bytes) is corrupt or truncated")
    return pixels


def _unpacked_depth(message: Any, max_pixels: int) -> np.ndarray:
    if "rvl" in message.format:
        raise ImageError("compressedDepth in the rvl format is not read; set the publisher's format to png")
    data = bytes(message.data)
    has_header = "compressedDepth" in message.format
    values = _decompressed(data[_DEPTH_HEADER.size :] if has_header else data, max_pixels)
    if values.dtype != np.uint16 or values.ndim != 2:
        raise ImageError(f"{message.format[:40]!r} is not depth: it needs one 16-bit channel")
    if not (has_header and message.format.startswith("32FC1")):
        return values
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, a / (values.astype(np.float32) - b), np.nan).astype(np.float32)
