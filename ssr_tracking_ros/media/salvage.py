"""Reading a bag file from the front, as far as it goes.

A recorder writes a bag's index last, so a crash leaves none, and the usual readers refuse the file.
"""

from __future__ import annotations

import bz2
import io
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
import zstandard

MCAP_MAGIC, ROS1_MAGIC, SQLITE_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n", b"SQLite format 3\0"
_MCAP_FOOTER, _MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 2, 3, 4, 5, 6
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_LARGEST_RECORD = 2**30
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
_DAMAGE = (EOFError, KeyError, OSError, RuntimeError, ValueError, struct.error, sqlite3.Error, zstandard.ZstdError)


class Record(NamedTuple):
    """One message, still serialised."""

    topic: str
    type: str
    """In ROS 2's form, such as sensor_msgs/msg/Image."""
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes


def magic_of(path: Path) -> bytes | None:
    """Which kind of bag file this is, if any."""
    with path.open("rb") as file:
        start = file.read(16)
    return next((magic for magic in (MCAP_MAGIC, ROS1_MAGIC, SQLITE_MAGIC) if start.startswith(magic)), None)


def write_ahead_log(path: Path) -> Path:
    return path.with_name(path.name + "-wal")


def salvage(path: Path) -> Iterator[Record]:
    """Every whole message before the first damage. Nothing, for a file that is not a bag."""
    magic = magic_of(path)
    with suppress(*_DAMAGE), path.open("rb") as file:
        file.seek(len(magic or b""))
        if magic == MCAP_MAGIC:
            yield from _mcap(file, {}, {})
        elif magic == ROS1_MAGIC:
            yield from _ros1(file, {})
        elif magic == SQLITE_MAGIC:
            yield from _sqlite(path)


def _take(stream: BinaryIO, size: int) -> bytes:
    data = stream.read(size) if size <= _LARGEST_RECORD else b""
    if len(data) < size:
        raise EOFError
    return data


def _unpack(stream: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(layout, _take(stream, struct.calcsize(layout)))


def _sized(stream: BinaryIO) -> bytes:
    return _take(stream, *_unpack(stream, "<I"))


def _inflated(stream: BinaryIO, compression: str, size: int) -> BinaryIO:
    """As much of a compressed chunk as is there."""
    return io.BytesIO(_DECOMPRESSORS[compression]().decompress(stream.read(min(size, _LARGEST_RECORD))))


def _mcap(stream: BinaryIO, schemas: dict[int, str], channels: dict[int, tuple[str, str]]) -> Iterator[Record]:
    while (kind := stream.read(1)) and kind[0] != _MCAP_FOOTER:
        (size,) = _unpack(stream, "<Q")
        if kind[0] == _MCAP_CHUNK:
            _take(stream, 28)  # times, size and checksum
            compression, (size,) = _sized(stream).decode(), _unpack(stream, "<Q")
            if compression:  # otherwise its records simply follow
                yield from _mcap(_inflated(stream, compression, size), schemas, channels)
            continue
        body = io.BytesIO(_take(stream, size))
        if kind[0] == _MCAP_SCHEMA:
            (schema,) = _unpack(body, "<H")
            schemas[schema] = _sized(body).decode()
        elif kind[0] == _MCAP_CHANNEL:
            channel, schema = _unpack(body, "<HH")
            channels[channel] = _sized(body).decode(), schemas.get(schema, "")
        elif kind[0] == _MCAP_MESSAGE:
            channel, _, time, _ = _unpack(body, "<HIQQ")
            yield Record(*channels[channel], time, body.read())


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(data), {}
    while stream.tell() < len(data):
        name, _, value = _sized(stream).partition(b"=")
        fields[name] = value
    return fields


def _ros1(stream: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    while length := stream.read(4):
        header = _ros1_fields(_take(stream, *struct.unpack("<I", length)))
        if header[b"op"] == _ROS1_CHUNK:
            compression, (size,) = header[b"compression"].decode(), _unpack(stream, "<I")
            if compression != "none":  # the size of a chunk that was never closed is still zero
                yield from _ros1(_inflated(stream, compression, size or _LARGEST_RECORD), connections)
            continue
        data = _sized(stream)
        if header[b"op"] == _ROS1_CONNECTION:
            kind = _ros1_fields(data)[b"type"].decode().replace("/", "/msg/")
            connections[header[b"conn"]] = header[b"topic"].decode(), kind
        elif header[b"op"] == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, data)


def _sqlite(path: Path) -> Iterator[Record]:
    mode = "mode=ro" if write_ahead_log(path).exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema=ON")  # opens a file that is shorter than its header says
        topics = {key: (name, kind) for key, name, kind in database.execute("SELECT id, name, type FROM topics")}
        # One row a query, since a cursor reads ahead, and would lose the last good row to the first bad one.
        query, key = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1", -1
        while row := database.execute(query, (key,)).fetchone():
            key, topic, time, data = row
            yield Record(*topics[topic], time, data)
