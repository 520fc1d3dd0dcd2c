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


def _uncalibrated(sign: str) -> CalibrationError:
    return CalibrationError(f"by its camera_info the camera is uncalibrated ({sign}); calibrate it to get bearings")


def _checked(name: str, values: Any, sensor: Sequence[int]) -> np.ndarray:
    """A camera matrix, unless it is unset, partly set, or a placeholder such as the identity."""
    matrix = np.array(values, float).reshape(3, 3)
    if not np.isfinite(matrix).all():
        raise _uncalibrated(f"{name} is not finite")
    focal, centre = matrix.diagonal()[:2], matrix[:2, 2]
    in_sizes = focal / sensor
    if not (in_sizes.min() > 0.02 and in_sizes.max() < 1000):  # a field of view from 175 degrees to 0.06
        raise _uncalibrated(f"{name} has the focal lengths {focal[0]:g} and {focal[1]:g} pixels")
    if not np.allclose([matrix[1, 0], *matrix[2]], (0, 0, 0, 1)):
        raise _uncalibrated(f"{name} is not a camera matrix, whose last row is 0 0 1")
    if abs(centre).max() < 1 or abs(centre / sensor).max() > 10:
        raise _uncalibrated(f"{name} has the principal point {centre[0]:g}, {centre[1]:g}")
    return matrix


class CameraModel:
    """The calibration for images of one shape, which may be binned, cropped or scaled.

    Rays and `origin` are in the frame whose points P projects, as in image_geometry. For either camera
    of a stereo pair, that is the first camera's rectified frame; `own_frame` leaves out the baseline.
    """

    def __init__(self, info: Any, image_shape: Sequence[int], rectified: bool = False, own_frame: bool = False) -> None:
        rows, columns = image_shape[:2]
        sensor = (info.width or columns, info.height or rows)
        projection = np.reshape(info.p, (3, 4))
        self._matrix = _checked("P", projection[:, :3], sensor) if rectified else _checked("K", info.k, sensor)
        distortion = np.array([] if rectified else info.d, float)
        self._rotation = np.eye(3) if rectified or not np.any(info.r) else np.reshape(info.r, (3, 3))
        if not np.isfinite([*distortion, *self._rotation.flat, *projection[:, 3]]).all():
            raise _uncalibrated("D, R or P is not finite")
        if not (np.allclose(self._rotation @ self._rotation.T, np.eye(3), atol=0.01) and self._rotation.trace() > 1):
            raise _uncalibrated("R is not a rectifying rotation")
        self.origin = np.zeros(3)
        """The camera's optical centre, in metres."""
        if projection[:, 3].any() and not own_frame:
            self.origin = -np.linalg.solve(_checked("P", projection[:, :3], sensor), projection[:, 3])
        self._distorted = bool(distortion.any())
        self._fisheye = info.distortion_model in _FISHEYE_MODELS and not rectified
        if self._distorted and not self._fisheye and info.distortion_model not in _PINHOLE_MODELS:
            raise CalibrationError(
                f"the distortion model {info.distortion_model!r} is unknown; track a rectified image, and set rectified"
            )
        self._distortion = np.pad(distortion, (0, 14))[: 4 if self._fisheye else 14]

        roi = info.roi
        covered = np.array([roi.width or sensor[0], roi.height or sensor[1]])
        if info.width and info.height and (np.add(covered, (roi.x_offset, roi.y_offset)) > sensor).any():
            raise CalibrationError("the region of interest of camera_info reaches outside its width and height")
        binned = covered / (max(info.binning_x, 1), max(info.binning_y, 1))
        if not same_proportions(binned, (columns, rows)):
            raise CalibrationError(
                f"camera_info describes a {binned[0]:g}x{binned[1]:g} image, not {columns}x{rows}; "
                "remap camera_info to this camera's"
            )
        self._scale = covered / (columns, rows)
        self._offset = np.array([roi.x_offset, roi.y_offset]) - PIXEL_CENTRE

    def ray(self, point: Sequence[float]) -> np.ndarray | None:
        """From `origin` to the point at a depth of 1; None where the lens model cannot be inverted."""
        ray = self._undistort(np.multiply(point, self._scale) + self._offset)
        return self._rotation @ ray if ray is not None and np.isfinite(ray).all() else None

    def _undistort(self, pixel: np.ndarray) -> np.ndarray | None:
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
