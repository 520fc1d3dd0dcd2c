"""From a pixel to a direction, by a camera's `CameraInfo`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ..engine.errors import TrackerError
from ..engine.geometry import PIXEL_CENTRE

_FISHEYE_MODELS = ("equidistant", "fisheye")
_PINHOLE_MODELS = ("plumb_bob", "rational_polynomial")


class CalibrationError(TrackerError):
    """Camera data that does not fit the image; the message names the fix."""


def same_proportions(first: Sequence[float], second: Sequence[float]) -> bool:
    return math.isclose(first[0] * second[1], first[1] * second[0], rel_tol=0.01)


class CameraModel:
    """The calibration for images of one shape, which may be binned, cropped or scaled."""

    def __init__(self, info: Any, image_shape: Sequence[int], rectified: bool = False) -> None:
        self._matrix = np.reshape(info.p, (3, 4))[:, :3].copy() if rectified else np.reshape(info.k, (3, 3))
        distortion = np.array([] if rectified else info.d, float)
        if not (np.isfinite([*self._matrix.flat, *distortion]).all() and min(self._matrix.diagonal()[:2]) > 0):
            raise CalibrationError("camera_info says that the camera is uncalibrated; calibrate it to get bearings")
        self._distorted = bool(distortion.any())
        self._fisheye = info.distortion_model in _FISHEYE_MODELS and not rectified
        if self._distorted and not self._fisheye and info.distortion_model not in _PINHOLE_MODELS:
            raise CalibrationError(
                f"the distortion model {info.distortion_model!r} is unknown; track a rectified image, and set rectified"
            )
        self._distortion = np.pad(distortion, (0, 14))[: 4 if self._fisheye else 14]

        rows, columns = image_shape[:2]
        roi = info.roi
        covered = np.array([roi.width or info.width or columns, roi.height or info.height or rows])
        binned = covered / (max(info.binning_x, 1), max(info.binning_y, 1))
        if not same_proportions(binned, (columns, rows)):
            raise CalibrationError(
                f"camera_info describes a {binned[0]:g}x{binned[1]:g} image, not {columns}x{rows}; "
                "remap camera_info to this camera's"
            )
        self._scale = covered / (columns, rows)
        self._offset = np.array([roi.x_offset, roi.y_offset]) - PIXEL_CENTRE

    def ray(self, point: Sequence[float]) -> np.ndarray | None:
        """(x, y, 1) in the optical frame; None where the lens model cannot be inverted."""
        pixel = np.multiply(point, self._scale) + self._offset
        if not (self._distorted or self._fisheye):
            return np.linalg.solve(self._matrix, [*pixel, 1.0])
        # OpenCV stops after five steps, pixels short in the corners of a wide lens: aim off by what it misses.
        undistort = cv2.fisheye.undistortPoints if self._fisheye else cv2.undistortPoints
        aim = pixel
        for _ in range(20):
            ray = np.append(undistort(aim.reshape(1, 1, 2), self._matrix, self._distortion), 1.0)
            miss = pixel - self._project(ray)
            if np.abs(miss).max() < 0.01:
                return ray
            aim = aim + miss
        return None

    def _project(self, ray: np.ndarray) -> np.ndarray:
        project = cv2.fisheye.projectPoints if self._fisheye else cv2.projectPoints
        return project(ray.reshape(1, 1, 3), np.zeros(3), np.zeros(3), self._matrix, self._distortion)[0].ravel()


def bearing(ray: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """Azimuth, positive to the left, and elevation, positive up, in radians."""
    x, y, z = ray
    return math.atan2(-x, z), math.atan2(-y, math.hypot(x, z))
