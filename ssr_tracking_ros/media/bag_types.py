"""The types of message that carry a camera's frames, and their fields."""

from __future__ import annotations

from functools import cache
from types import SimpleNamespace
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

RAW_IMAGE = "sensor_msgs/msg/Image"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE_VIDEO, FOXGLOVE_IMAGE = "foxglove_msgs/msg/CompressedVideo", "foxglove_msgs/msg/CompressedImage"
VIDEO_TYPES = (FOXGLOVE_VIDEO, FFMPEG_PACKET)
IMAGE_TYPES = (RAW_IMAGE, "sensor_msgs/msg/CompressedImage", FOXGLOVE_IMAGE, *VIDEO_TYPES)

_FOXGLOVE_FIELDS = "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format"
_ROS2_PACKET_FIELDS = (
    "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, uint8 flags, "
    "bool is_bigendian, uint8[] data"
)
_ROS1_PACKET_FIELDS = (
    "std_msgs/Header header, uint8[] data, int32 img_width, int32 img_height, string encoding, uint64 pts, uint8 flags"
)


@cache
def typestore(is_ros1: bool) -> Typestore:
    """The standard types and those of video, since a bag need not hold its definitions."""
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    definitions = dict.fromkeys((FOXGLOVE_VIDEO, FOXGLOVE_IMAGE), _FOXGLOVE_FIELDS)
    definitions[FFMPEG_PACKET] = _ROS1_PACKET_FIELDS if is_ros1 else _ROS2_PACKET_FIELDS
    for name, fields in definitions.items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), name))
    return store


def in_standard_form(message: Any, kind: str) -> Any:
    """Foxglove's and FFmpeg's messages get the fields of `sensor_msgs/CompressedImage`."""
    if kind == FFMPEG_PACKET:
        return SimpleNamespace(header=message.header, format=message.encoding, data=message.data)
    if kind in (FOXGLOVE_VIDEO, FOXGLOVE_IMAGE):
        header = SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id)
        return SimpleNamespace(header=header, format=message.format, data=message.data)
    return message
