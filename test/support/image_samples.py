"""Image messages in each encoding, built from its definition and not by the decoder's own tables."""

import array
from types import SimpleNamespace

import cv2
import numpy as np

EXACT_ENCODINGS = ("bgr8", "rgb8", "bgra8", "rgba8", "8UC3")
BAYER_ENCODINGS = ("bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8")
YUV_ENCODINGS = ("yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24")
COLOUR_ENCODINGS = EXACT_ENCODINGS + BAYER_ENCODINGS + YUV_ENCODINGS


def raw(pixels, encoding, padding=0):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return SimpleNamespace(
        height=len(pixels) * 2 // 3 if encoding in ("nv12", "nv21") else len(pixels),
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=rows.ravel(),
    )


def compressed(pixels, suffix, format):
    return SimpleNamespace(format=format, data=cv2.imencode(suffix, np.ascontiguousarray(pixels))[1].ravel())


def encoded(bgr, encoding, padding=0):
    planes = {**dict(zip("bgr", bgr.transpose(2, 0, 1))), "a": np.full(bgr.shape[:2], 255, np.uint8)}
    if encoding in EXACT_ENCODINGS:
        pixels = np.dstack([planes[name] for name in ("bgr" if encoding == "8UC3" else encoding[:-1])])
    elif encoding in BAYER_ENCODINGS:
        pixels = np.empty(bgr.shape[:2], np.uint8)
        for name, (row, column) in zip(encoding[6:10], np.ndindex(2, 2)):
            pixels[row::2, column::2] = planes[name][row::2, column::2]
    else:
        bt601 = np.array([[24.966, 128.553, 65.481], [112, -74.203, -37.797], [-18.214, -93.786, 112]]) / 255
        y, u, v = np.round(bgr @ bt601.T + (16, 128, 128)).astype(np.uint8).transpose(2, 0, 1)
        if encoding == "nv24":
            planes = raw(y, encoding, padding), raw(np.dstack([u, v]), encoding, 2 * padding)
            return SimpleNamespace(**{**vars(planes[0]), "data": np.concatenate([plane.data for plane in planes])})
        first, second = (v, u) if encoding == "nv21" else (u, v)
        chroma = np.dstack([first[:, ::2], second[:, ::2]]).reshape(y.shape)
        if encoding.startswith("nv"):
            pixels = np.vstack([y, chroma[::2]])
        else:
            pixels = np.dstack([chroma, y] if encoding in ("yuv422", "uyvy") else [y, chroma])
    return raw(pixels, encoding, padding)


def ros_message(sample):
    from sensor_msgs.msg import CompressedImage, Image  # not at the top: the decoder's tests need no ROS

    fields = {**vars(sample), "data": array.array("B", bytes(sample.data))}
    return CompressedImage(**fields) if "format" in fields else Image(**fields)
