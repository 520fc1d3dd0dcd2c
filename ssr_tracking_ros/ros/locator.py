"""Bearings and positions for the boxes of one frame, from the latest camera_info and depth."""

from __future__ import annotations

import threading
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from ..engine.errors import TrackerError
from ..engine.geometry import Box
from ..engine.result import Result, Status
from ..media.encodings import decode_depth
from ..media.frames import NANOSECONDS
from .camera_model import CalibrationError, CameraModel, same_proportions
from .depth import target_depth
from .frames import Frame
from .messages import to_nanoseconds
from .pipeline import Answer
from .problems import Problems
from .settings import NodeSettings

_SAME_INSTANT = 5_000_000
"""Nanoseconds within which depth is taken to be the image's own, so that no better one will follow."""


class Location(NamedTuple):
    """In the image's optical frame."""

    ray: np.ndarray | None = None
    position: np.ndarray | None = None


class Locator:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._info: Any = None
        self._depths: deque[Any] = deque(maxlen=16)
        self._depth_arrived = threading.Condition()

    def add_camera_info(self, message: Any) -> None:
        self._info = message

    def add_depth(self, message: Any) -> None:
        with self._depth_arrived:
            self._depths.append(message)
            self._depth_arrived.notify()
        if self._info is None and len(self._depths) == self._depths.maxlen:
            self._problems.report("camera_info", "depth arrives, but positions need camera_info too; remap it")

    def locate(self, answer: Answer, settings: NodeSettings) -> list[Location]:
        """One for each report. A LOST target has no ray, and only a sighting has a position."""
        results = [report.result for report in answer.reports]
        shape, camera, depth = answer.image.shape, None, None
        try:
            if self._info is not None:
                camera = CameraModel(self._info, shape, settings.rectified)
            if camera and self._depths and any(result.status == Status.TRACKING for result in results):
                depth = self._depth_for(answer.frame, shape, settings)
        except TrackerError as error:
            self._problems.report("locator", f"{'no position' if camera else 'no bearing'}: {error}")
        return [_location(result, camera, depth, shape) for result in results]

    def _depth_for(self, frame: Frame, shape: tuple[int, ...], settings: NodeSettings) -> np.ndarray:
        def apart(message: Any) -> int:
            return abs(to_nanoseconds(message.header.stamp) - frame.stamp)

        with self._depth_arrived:
            self._depth_arrived.wait_for(
                lambda: min(map(apart, self._depths)) <= _SAME_INSTANT,
                frame.arrived + settings.depth_wait - time.monotonic(),
            )
            message = min(reversed(self._depths), key=apart)
        if apart(message) > settings.depth_tolerance * NANOSECONDS:
            raise CalibrationError(
                f"the nearest depth is {apart(message) / NANOSECONDS:.3f} s from the image; "
                "check that it is still published, or raise depth_tolerance"
            )
        ours, theirs = frame.message.header.frame_id, message.header.frame_id
        if settings.check_depth_frame and ours and theirs and ours != theirs:
            raise CalibrationError(
                f"depth is in the frame {theirs!r} and the image in {ours!r}; "
                "remap depth to the aligned topic, or turn check_depth_frame off if it is aligned"
            )
        depth = decode_depth(message, settings.max_pixels)
        if not same_proportions(depth.shape, shape):
            raise CalibrationError(
                f"depth is {depth.shape[1]}x{depth.shape[0]} and the image {shape[1]}x{shape[0]}; "
                "remap depth to the aligned topic"
            )
        return depth


def _location(result: Result, camera: CameraModel | None, depth: np.ndarray | None, shape: tuple[int, ...]) -> Location:
    ray = camera.ray(result.box.centre) if camera and result.status != Status.LOST else None
    if ray is None or depth is None or result.status != Status.TRACKING:
        return Location(ray)
    distance = target_depth(depth, Box(*np.multiply(result.box, depth.shape[1] / shape[1])))
    return Location(ray, None if distance is None else ray * distance)
