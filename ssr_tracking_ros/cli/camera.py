"""A source of frames as a ROS 2 camera."""

from __future__ import annotations

import select
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any

from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from std_msgs.msg import Header

from ..media.bags import BagImages
from ..media.errors import InputError
from ..media.frames import NANOSECONDS, Frame, Source
from ..media.progress import frame_progress
from ..ros.messages import image_message, time_message
from ..ros.process import own_node, reuse_image_memory
from .interrupts import stop_requests

CLOCK_START = NANOSECONDS
"""Where simulated time starts for a source without a clock, since ROS reads zero as no time at all."""
_CLOCK_PERIOD = 0.01
_PAUSED_PERIOD = 0.1
_DISCOVERY_SECONDS = 2.0
_LONGEST_LAG = 0.25
"""Seconds behind schedule after which frames are no longer hurried to catch up."""


@dataclass(frozen=True)
class Playback:
    topic: str
    rate: float
    loop: bool
    clock: bool
    paused: bool
    start: float
    duration: float | None


def publish(source: Source, playback: Playback, ros_arguments: Sequence[str]) -> int:
    """Play until the end or Ctrl-C. Returns how many frames were published."""
    frames = _timeline(source, playback)
    first = next(frames)
    reuse_image_memory()
    with stop_requests() as stop, ExitStack() as stack:
        try:
            node = stack.enter_context(own_node("ssr_camera", ros_arguments))
        except RuntimeError as error:
            raise InputError(f"ROS refuses these arguments: {error}") from None
        camera = _Camera(node, source, playback, stop)
        camera.get_ready(first[0])
        return camera.play(chain([first], frames))


def _timeline(source: Source, playback: Playback) -> Iterator[tuple[Frame, int]]:
    """Each frame, with the nanoseconds of recording that pass before it."""
    period, previous = round(NANOSECONDS / source.rate), None
    while True:
        for frame in source.frames(playback.start, playback.duration):
            # Stamps that stand still or jump back, as at a loop, count as one frame's time.
            yield frame, 0 if previous is None else frame.stamp - previous if frame.stamp > previous else period
            previous = frame.stamp
        if not playback.loop:
            return


def _calibration(recorded: Any) -> CameraInfo:
    """A bag's message as rclpy's. ROS 1 spells the matrices in capitals."""
    fields = {name.lower(): value for name, value in vars(recorded).items()}
    region = {name: getattr(recorded.roi, name) for name in RegionOfInterest.get_fields_and_field_types()}
    return CameraInfo(
        roi=RegionOfInterest(**region),
        **{name: fields[name].tolist() for name in "dkrp"},
        **{name: fields[name] for name in ("width", "height", "distortion_model", "binning_x", "binning_y")},
    )


class _Camera:
    def __init__(self, node: Node, source: Source, playback: Playback, stop: threading.Event) -> None:
        self._source, self._playback, self._stop = source, playback, stop
        try:
            self._images = node.create_publisher(Image, playback.topic, 10)
        except InvalidTopicNameException:
            raise InputError(f"{playback.topic!r} is not a valid topic name") from None
        self._clock = node.create_publisher(Clock, "/clock", 10) if playback.clock else None
        recorded = source.camera_info() if isinstance(source, BagImages) else None
        self._calibration = recorded and _calibration(recorded)
        beside = self._images.topic_name.rpartition("/")[0] + "/camera_info"
        self._calibrations = recorded and node.create_publisher(CameraInfo, beside, 10)

    def get_ready(self, first: Frame) -> None:
        """Give subscribers time to connect, so that they get the first frame; then hold it, if paused."""
        deadline = time.monotonic() + _DISCOVERY_SECONDS
        while not self._images.get_subscription_count() and time.monotonic() < deadline:
            time.sleep(_CLOCK_PERIOD)
        time.sleep(_PAUSED_PERIOD)  # their side of the connection may come later than ours
        if self._playback.paused:
            print("paused on the first frame; press Enter to play", file=sys.stderr)
            while not self._stop.is_set():
                self._send(first, self._stamp(first, 0))
                if select.select([sys.stdin], [], [], _PAUSED_PERIOD)[0]:
                    sys.stdin.readline()
                    return

    def play(self, frames: Iterator[tuple[Frame, int]]) -> int:
        playback, due, played, stamp = self._playback, time.monotonic(), 0, 0
        total = None if playback.loop else self._source.count_between(playback.start, playback.duration)
        with frame_progress(total) as progress:
            for frame, step in frames:
                played += step
                if not self._source.is_live:
                    due = max(due + step / NANOSECONDS / playback.rate, time.monotonic() - _LONGEST_LAG)
                    self._wait(due, stamp, stamp + step)
                if self._stop.is_set():
                    break
                stamp = self._stamp(frame, played)
                self._send(frame, stamp)
                progress.update()
        self._images.wait_for_all_acked(Duration(seconds=1))
        return progress.n

    def _stamp(self, frame: Frame, played: int) -> int:
        if self._source.has_own_clock:
            return frame.stamp
        return CLOCK_START + played if self._clock else time.time_ns()

    def _wait(self, due: float, last_stamp: int, next_stamp: int) -> None:
        """Sleep until the next frame is due, while simulated time runs on towards it."""
        while (left := due - time.monotonic()) > 0 and not self._stop.is_set():
            now = next_stamp - round(left * self._playback.rate * NANOSECONDS)
            if self._clock and now > last_stamp:
                self._clock.publish(Clock(clock=time_message(now)))
            time.sleep(min(left, _CLOCK_PERIOD))

    def _send(self, frame: Frame, stamp: int) -> None:
        header = Header(stamp=time_message(stamp), frame_id=frame.frame_id)
        if self._clock:
            self._clock.publish(Clock(clock=header.stamp))
        if self._calibration and self._calibrations:
            self._calibration.header = header
            self._calibrations.publish(self._calibration)
        self._images.publish(image_message(header, frame.image))
