"""The boundary between Python values and our messages.

Everything is cast here, because a NumPy scalar in a message field aborts the process when it is sent.
"""

from __future__ import annotations

import array
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ssr_tracking_ros import msg

from ..engine.geometry import Box
from ..engine.result import Result
from ..media.frames import NANOSECONDS


def time_message(nanoseconds: int) -> Time:
    seconds, rest = divmod(int(nanoseconds), NANOSECONDS)
    return Time(sec=seconds, nanosec=rest)


def to_nanoseconds(stamp: Time) -> int:
    return stamp.sec * NANOSECONDS + stamp.nanosec


def frame_of(header: Header) -> str:
    return str(header.frame_id).lstrip("/")  # tf ignores the slash that ROS 1 drivers put first


def box_message(box: Iterable[float]) -> msg.Box:
    x, y, width, height = map(float, box)
    return msg.Box(x=x, y=y, width=width, height=height)


def to_box(message: msg.Box) -> Box:
    return Box(message.x, message.y, message.width, message.height)


def point_message(point: Iterable[float]) -> Point:
    x, y, z = map(float, point)
    return Point(x=x, y=y, z=z)


def track_message(
    target_id: str,
    result: Result,
    last_seen: int,
    bearing: Iterable[float] | None = None,
    position: Iterable[float] | None = None,
) -> msg.Track:
    """`last_seen` is a stamp in nanoseconds, `bearing` (azimuth, elevation), and `position` (x, y, z)."""
    track = msg.Track(
        id=str(target_id),
        box=box_message(result.box),
        status=int(result.status),
        mdp_state=int(result.mdp_state),
        confidence=float(result.confidence),
        last_seen=time_message(last_seen),
    )
    if result.velocity is not None:
        track.has_velocity = True
        track.velocity_x, track.velocity_y = map(float, result.velocity)
    if bearing is not None:
        track.has_bearing = True
        track.azimuth, track.elevation = map(float, bearing)
    if position is not None:
        track.has_position = True
        track.position = point_message(position)
    return track


def track_array_message(header: Header, image_shape: Sequence[int], tracks: Iterable[msg.Track]) -> msg.TrackArray:
    rows, columns = map(int, image_shape[:2])
    return msg.TrackArray(header=header, image_width=columns, image_height=rows, tracks=list(tracks))


def image_message(header: Header, image: np.ndarray) -> Image:
    """A uint8 BGR or grey image as `bgr8` or `mono8`."""
    rows, columns = image.shape[:2]
    data = array.array("B")  # rclpy takes this type as it is, and copies any other byte by byte
    data.frombytes(np.ascontiguousarray(image).reshape(-1).data)
    encoding = "bgr8" if image.ndim == 3 else "mono8"
    return Image(header=header, height=rows, width=columns, encoding=encoding, step=len(data) // rows, data=data)


def jpeg_message(header: Header, image: np.ndarray, quality: int = 95) -> CompressedImage:
    data = array.array("B", cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes())
    return CompressedImage(header=header, format="jpeg", data=data)
