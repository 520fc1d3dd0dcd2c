"""A ROS 2 bag of the topics that the node would have published."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping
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


class TrackBag:
    """Writes an MCAP bag that holds its own message definitions: one file, or a folder with metadata."""

    def __init__(self, path: Path) -> None:
        types = get_typestore(Stores.ROS2_JAZZY)
        for file in _definition_files():
            types.register(get_types_from_msg(file.read_text(), f"ssr_tracking_ros/msg/{file.stem}"))
        self._path, self._time = path, 0
        self._last_seen: dict[str, int] = {}
        # rosbags writes only new folders. What is replaced stays whole until the new bag is.
        self._scratch = Path(tempfile.mkdtemp(prefix=f"{path.name}.partial-", dir=path.parent))
        self._writer = Writer(self._scratch / path.name, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._connections = [self._writer.add_connection(*entry, typestore=types) for entry in TOPICS.items()]

    def write(self, frame: Frame, results: Mapping[str, Result]) -> None:
        header = Header(stamp=time_message(frame.stamp), frame_id=frame.frame_id)
        self._last_seen |= {name: frame.stamp for name, result in results.items() if result.status == Status.TRACKING}
        tracks = [track_message(name, result, self._last_seen.get(name, 0)) for name, result in results.items()]
        messages = (
            track_array_message(header, frame.image.shape, tracks),
            image_message(header, draw_tracks(frame.image, results)),
            image_message(header, draw_responses(results)),
        )
        self._time = max(self._time, frame.stamp)  # players sort by this, and stamps may jump back
        for connection, message in zip(self._connections, messages):
            self._writer.write(connection, self._time, serialize_message(message))

    def close(self) -> None:
        self._writer.close()
        written = self._writer.path
        if self._path.suffix:
            (written / f"{written.name}.mcap").replace(self._path)
        else:
            self._path.mkdir(exist_ok=True)
            for file in written.iterdir():
                file.replace(self._path / file.name)
        shutil.rmtree(self._scratch)
