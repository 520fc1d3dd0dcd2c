"""A ROS 2 bag of the topics that the node would have published."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from rclpy.serialization import serialize_message
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from std_msgs.msg import Header

from ssr_tracking_ros import msg

from ..drawing import draw_responses, draw_tracks
from ..engine.result import Result, Status
from ..media.frames import Frame
from ..ros.messages import image_message, time_message, track_array_message, track_message

TOPICS = {
    "/ssr_tracker/tracks": "ssr_tracking_ros/msg/TrackArray",
    "/ssr_tracker/debug/image": "sensor_msgs/msg/Image",
    "/ssr_tracker/debug/response": "sensor_msgs/msg/Image",
}
_METADATA_VERSION: Final = 8
"""The last whose QoS entries Humble can parse."""


def _definition_files() -> list[Path]:
    """Our .msg files, in the install prefix that holds the generated classes."""
    folders = (prefix / "share/ssr_tracking_ros/msg" for prefix in Path(msg.__file__).parents)
    return sorted(next(filter(Path.is_dir, folders)).glob("*.msg"))


@contextmanager
def track_bag(path: Path) -> Iterator[Callable[[Frame, Mapping[str, Result]], None]]:
    """Writes an MCAP bag that holds its own message definitions: one file, or a folder with metadata.

    The path is a draft from `staged`: rosbags writes only folders, and one is left beside a single file.
    """
    types = get_typestore(Stores.ROS2_JAZZY)
    for file in _definition_files():
        types.register(get_types_from_msg(file.read_text(), f"ssr_tracking_ros/msg/{file.stem}"))
    folder = path.with_name("bag") if path.suffix else path
    writer = Writer(folder, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    last_seen: dict[str, int] = {}
    time = 0

    def write(frame: Frame, results: Mapping[str, Result]) -> None:
        nonlocal time
        header = Header(stamp=time_message(frame.stamp), frame_id=frame.frame_id)
        last_seen.update({name: frame.stamp for name, result in results.items() if result.status == Status.TRACKING})
        tracks = [track_message(name, result, last_seen.get(name, 0)) for name, result in results.items()]
        messages = (
            track_array_message(header, frame.image.shape, tracks),
            image_message(header, draw_tracks(frame.image, results)),
            image_message(header, draw_responses(results)),
        )
        time = max(time, frame.stamp)  # players sort by this, and stamps may jump back
        for connection, message in zip(connections, messages):
            writer.write(connection, time, serialize_message(message))

    with writer:
        connections = [writer.add_connection(*entry, typestore=types) for entry in TOPICS.items()]
        yield write
    if path.suffix:
        (folder / "bag.mcap").replace(path)
