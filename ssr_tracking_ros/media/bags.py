"""ROS 1 and ROS 2 bags, read without ROS."""

from __future__ import annotations

import logging
import statistics
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from ..engine.errors import ImageError
from .encodings import ImageDecoder
from .errors import InputError
from .folder import files_in
from .frames import DEFAULT_RATE, NANOSECONDS, Packet, Source
from .salvage import ROS1_MAGIC, Record, magic_of, salvage, write_ahead_log

STORAGE_SUFFIXES = (".mcap", ".db3")
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_RATE_SAMPLE = 16

log = logging.getLogger(__name__)
_typestore = cache(get_typestore)


class Bag:
    """A bag's topics and messages: through its index, or from the front of each file where it has none."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path.resolve()
        names = files_in(path, STORAGE_SUFFIXES) if path.is_dir() else None
        self._files = [self._path] if names is None else [self._path / name for name in names]
        self._is_ros1 = names is None and magic_of(path) == ROS1_MAGIC
        self.counts: Counter[tuple[str, str]] = Counter()
        """Messages by topic and type."""
        fault = self._read_index()
        self._indexed = fault is None
        if fault is not None:
            self.counts = Counter((record.topic, record.type) for file in self._files for record in salvage(file))
            state = f"{self.name} is cut short or damaged ({fault})"
            if not self.counts:
                raise InputError(f"{state}, and no message in it can be read")
            log.warning("%s; using the %d messages that can be read", state, self.counts.total())

    def _reader(self) -> Any:
        return rosbag1.Reader(self._path) if self._is_ros1 else rosbag2.Reader(self._path)

    def _read_index(self) -> str | None:
        """Fills `counts`, or says what is wrong."""
        if any(log_file.exists() and log_file.stat().st_size for log_file in map(write_ahead_log, self._files)):
            return "its database was never closed"
        if self._path.is_dir() and not (self._path / "metadata.yaml").exists():
            return "it has no metadata.yaml"
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    self.counts[connection.topic, connection.msgtype] += connection.msgcount
        except PermissionError:
            raise
        except Exception as error:  # on a damaged file, rosbags lets through whatever its parsers raise
            return str(error).rstrip(".") or type(error).__name__
        return None

    def records(self, topic: str) -> Iterator[Record]:
        if not self._indexed:
            yield from (record for file in self._files for record in salvage(file) if record.topic == topic)
            return
        with self._reader() as reader:
            wanted = [connection for connection in reader.connections if connection.topic == topic]
            try:
                for connection, time, data in reader.messages(wanted):
                    yield Record(topic, connection.msgtype, time, data)
            except Exception as error:  # as above
                log.warning("%s is damaged, and the rest of it cannot be read: %s", self.name, error)

    def message(self, record: Record) -> Any:
        """The record as an object with its message's fields. Raises `SerdeError` if it is damaged."""
        if self._is_ros1:
            return _typestore(Stores.ROS1_NOETIC).deserialize_ros1(record.data, record.type)
        return _typestore(Stores.ROS2_HUMBLE).deserialize_cdr(record.data, record.type)

    def topics(self, *types: str) -> dict[str, int]:
        """The topics of those types that hold messages, with how many."""
        return {topic: count for (topic, kind), count in sorted(self.counts.items()) if kind in types and count}


def _unreadable(error: Exception) -> np.ndarray:
    raise ImageError(f"the message is damaged: {error}")


class BagImages(Source):
    """One image topic of a bag. Frames carry their headers' stamps, or the time of recording where that is zero."""

    has_own_clock = True

    def __init__(self, path: Path, topic: str | None = None) -> None:
        self._bag = Bag(path)
        self.topic = self._chosen(topic)
        self.name, self.count = f"{self.topic} in {path}", self._bag.topics(*IMAGE_TYPES)[self.topic]
        stamps = [packet.stamp for packet in islice(self.packets(), _RATE_SAMPLE)]
        steps = [later - earlier for earlier, later in pairwise(stamps) if later > earlier]
        self.rate = NANOSECONDS / statistics.median(steps) if steps else DEFAULT_RATE

    def _chosen(self, topic: str | None) -> str:
        topics = self._bag.topics(*IMAGE_TYPES)
        if not topics:
            raise InputError(f"{self._bag.name} has no sensor_msgs/Image or CompressedImage messages")
        matches = [name for name in topics if topic is None or name.strip("/") == topic.strip("/")]
        if len(matches) == 1:
            return matches[0]
        fault = "has several image topics" if topic is None else f"has no images on {topic}"
        listing = "".join(f"\n  {name}  ({count} frame{'s' * (count != 1)})" for name, count in topics.items())
        raise InputError(f"{self._bag.name} {fault}; choose one with --topic:{listing}")

    def packets(self) -> Iterator[Packet]:
        decoder, stamp = ImageDecoder(), None
        for record in self._bag.records(self.topic):
            try:
                message = self._bag.message(record)
            except (SerdeError, AssertionError) as error:
                yield Packet(record.time if stamp is None else stamp, partial(_unreadable, error))
                continue
            stamp = message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec or record.time
            yield Packet(stamp, partial(decoder.decode, message), message.header.frame_id)

    def camera_info(self) -> Any:
        """The first message of the `camera_info` topic beside the images, or None."""
        image = PurePosixPath(self.topic.removesuffix("/compressed"))
        topic = str(image.parent / "camera_info")
        records = self._bag.records(topic) if topic in self._bag.topics(CAMERA_INFO) else ()
        return next(map(self._bag.message, records), None)
