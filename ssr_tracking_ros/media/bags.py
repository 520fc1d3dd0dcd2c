"""ROS 1 and ROS 2 bags, read without ROS."""

from __future__ import annotations

import logging
import statistics
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import yaml
import zstandard
from rosbags.serde import SerdeError

from .bag_file import BagFile
from .bag_types import IMAGE_TYPES, RAW_IMAGE, VIDEO_TYPES, in_standard_form, typestore
from .encodings import ImageDecoder
from .errors import InputError
from .folder import files_in, natural_order
from .frames import DEFAULT_RATE, NANOSECONDS, Packet, Source, even_stamp
from .salvage import STORAGE_SUFFIXES, ZSTD_MAGIC, Record, magic_of, write_ahead_log
from .staging import scratch
from .video_packets import PacketDecoder, video_codec

CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_RATE_SAMPLE = 16

log = logging.getLogger(__name__)


def _storage_files(folder: Path) -> tuple[list[Path], list[str]]:
    """A bag's files, and its faults. Of metadata.yaml only the list of files is used: the rest is in them."""
    present = {name.removesuffix(".zstd"): name for name in files_in(folder, STORAGE_SUFFIXES)}
    present |= {name: name for name in present if (folder / name).exists()}  # its packed copy may be unfinished
    try:
        listed = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        names = [PurePosixPath(name).name.removesuffix(".zstd") for name in listed["relative_file_paths"]]
    except (FileNotFoundError, KeyError, TypeError, yaml.YAMLError):
        names = []
    if not present.keys() & names:
        return [folder / present[name] for name in natural_order(present)], ["no metadata.yaml lists its files"]
    missing = [f"{name} is missing" for name in names if name not in present]
    return [folder / present[name] for name in names if name in present], missing


def _unpacked(path: Path, folder: Path) -> Path:
    """As much of a compressed file as is there."""
    try:
        with path.open("rb") as packed, (folder / path.stem).open("wb") as plain, suppress(zstandard.ZstdError):
            zstandard.ZstdDecompressor().copy_stream(packed, plain)
    except OSError as error:
        raise InputError(f"cannot unpack {path} in {folder.parent}: {error.strerror}; TMPDIR names the place") from None
    return folder / path.stem


class Bag:
    """A bag's topics and messages. Compressed files are unpacked once, and kept while it lives."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.files, faults = _storage_files(path.resolve()) if path.is_dir() else ([path.resolve()], [])
        self._open()
        self.counts: Counter[tuple[str, str]] = sum((part.counts for part in self._parts), Counter())
        """Messages by topic and type."""
        faults += [f"{part.path.name}: {part.fault}" for part in self._parts if part.fault]
        if faults:
            state = f"{self.name} is cut short or damaged ({'; '.join(faults)})"
            if not self.counts:
                raise InputError(f"{state}, and no message in it can be read")
            log.warning("%s; using the %d messages that can be read", state, self.counts.total())

    def _open(self) -> None:
        paths = self.files
        if packed := [file for file in paths if magic_of(file) == ZSTD_MAGIC]:
            stack = ExitStack()
            weakref.finalize(self, stack.close)
            folder = stack.enter_context(scratch(Path(tempfile.gettempdir())))
            paths = [_unpacked(file, folder) if file in packed else file for file in paths]
        self._parts = list(map(BagFile, paths))

    def records(self, topic: str) -> Iterator[Record]:
        if not all(part.path.exists() for part in self._parts):  # it was unpacked on another machine
            self._open()
        for part in self._parts:
            yield from part.records(topic)

    def message(self, record: Record) -> Any:
        """The record as an object with its message's fields, or None if it is damaged."""
        with suppress(SerdeError, AssertionError, zstandard.ZstdError):
            if record.is_ros1:
                return in_standard_form(typestore(True).deserialize_ros1(record.data, record.type), record.type)
            data = record.data
            if data.startswith(ZSTD_MAGIC):  # rosbag2's message compression; CDR starts with a zero
                data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
            return in_standard_form(typestore(False).deserialize_cdr(data, record.type), record.type) if data else None
        return None

    def topics(self, *types: str) -> dict[str, int]:
        """The topics of those types that hold messages, with how many."""
        return {topic: count for (topic, kind), count in sorted(self.counts.items()) if kind in types and count}


def _header_stamp(message: Any) -> int:
    return message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec if message else 0


class BagImages(Source):
    """One image or video topic. Frames carry their headers' stamps, or the time of recording where those do not run."""

    has_own_clock = True

    def __init__(self, path: Path, topic: str | None = None) -> None:
        self._bag = bag = Bag(path)
        self.topic = self._chosen(topic)
        self.name, self.count = f"{self.topic} in {path}", bag.topics(*IMAGE_TYPES)[self.topic]
        stated = [_header_stamp(bag.message(record)) for record in islice(bag.records(self.topic), _RATE_SAMPLE)]
        self._is_frozen = len(stated) > 1 and len(set(stated)) == 1
        if self._is_frozen and stated[0]:
            log.warning("the images of %s all have one stamp; using the time of recording", self.name)
        stamps = [packet.stamp for packet in islice(self.packets(), _RATE_SAMPLE)]
        steps = [later - earlier for earlier, later in pairwise(stamps) if later > earlier]
        self.rate = NANOSECONDS / statistics.median(steps) if steps else DEFAULT_RATE

    def _chosen(self, topic: str | None) -> str:
        topics = self._bag.topics(*IMAGE_TYPES)
        if not topics:
            held = "".join(f"\n  {name}  ({kind}, {count})" for (name, kind), count in sorted(self._bag.counts.items()))
            raise InputError(
                f"{self._bag.name} has no images and no video; it holds{':' + held if held else ' nothing'}"
            )
        matches = [name for name in topics if topic is None or name.strip("/") == topic.strip("/")]
        if len(matches) == 1:
            return matches[0]
        fault = "has several image topics" if topic is None else f"has no images on {topic}"
        listing = "".join(f"\n  {name}  ({count} frame{'s' * (count != 1)})" for name, count in topics.items())
        raise InputError(f"{self._bag.name} {fault}; choose one with --topic:{listing}")

    def files(self) -> list[Path]:
        return [*self._bag.files, *filter(Path.exists, map(write_ahead_log, self._bag.files))]

    def packets(self) -> Iterator[Packet]:
        stamp, last_stated, last_recorded = 0, 0, 0
        for number, (recorded, message, decode) in enumerate(self._in_order_of_display()):
            stated = 0 if self._is_frozen else _header_stamp(message)
            if stated not in (0, last_stated):
                stamp = last_stated = stated
            elif number:  # the camera's clock stands still, so go on from its last stamp by the recorder's
                stamp += recorded - last_recorded if recorded > last_recorded else even_stamp(1, DEFAULT_RATE)
            else:
                stamp = recorded
            last_recorded = recorded or last_recorded
            if message is None:
                yield Packet.lost(stamp, "the message is damaged")
            else:
                yield Packet(stamp, decode, message.header.frame_id)

    def _in_order_of_display(self) -> Iterator[tuple[int, Any, Callable[[], np.ndarray]]]:
        """Each frame's time of recording, its message unless that is damaged, and what gives its image."""
        images, video = ImageDecoder(), PacketDecoder[tuple[int, Any]]()
        video_format, stated = "", 0
        for record in self._bag.records(self.topic):
            message = self._bag.message(record)
            if message is not None:
                named, stated = getattr(message, "format", ""), _header_stamp(message)
                video_format = named if record.type in VIDEO_TYPES or video_codec(named) else ""
            if video_format or (message is not None and record.type in VIDEO_TYPES):
                pictures = video.decode(video_format, message.data if message else b"", stated, (record.time, message))
                yield from ((recorded, stamped, read) for (recorded, stamped), read, _ in pictures)
            else:
                yield record.time, message, partial(images.decode, message)
        yield from ((recorded, stamped, read) for (recorded, stamped), read, _ in video.flush())

    def camera_info(self) -> Any:
        """The first message of the `camera_info` topic beside the images, or None.

        image_transport puts a compressed topic one level down, as in image_raw/compressed and image_raw/ffmpeg.
        """
        levels = 1 if self.topic in self._bag.topics(RAW_IMAGE) else 2
        beside = [str(parent / "camera_info") for parent in PurePosixPath(self.topic).parents[:levels]]
        records = (
            record for topic in beside if topic in self._bag.topics(CAMERA_INFO) for record in self._bag.records(topic)
        )
        return next(filter(None, map(self._bag.message, records)), None)
