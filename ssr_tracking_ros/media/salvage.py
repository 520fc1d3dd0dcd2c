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
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile, McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag1.reader import Header, ReaderError, RecordType, read_bytes, read_uint32

STORAGE_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
MCAP_MAGIC, ROS1_MAGIC, SQLITE_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n", b"SQLite format 3\0"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
RECORD_PREFIX = 9
"""The bytes of an MCAP record's opcode and length."""
_LARGEST_RECORD = 2**30
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
_DAMAGE = (EOFError, KeyError, MemoryError, OSError, OverflowError, RuntimeError, ValueError)
_PARSER_ERRORS = (McapError, ReaderError, struct.error, sqlite3.Error, zstandard.ZstdError)


class Record(NamedTuple):
    """One message, still serialised."""

    topic: str
    type: str
    """In ROS 2's form, such as sensor_msgs/msg/Image."""
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes
    is_ros1: bool = False


def type_name(schema: Schema | None) -> str:
    return schema.name.replace("/msg/", "/").replace("/", "/msg/") if schema else ""


def mcap_record(schema: Schema | None, channel: Channel, message: Message) -> Record:
    return Record(channel.topic, type_name(schema), message.log_time, message.data, channel.message_encoding == "ros1")


def magic_of(path: Path) -> bytes | None:
    """Which kind of bag file this is, if any."""
    with path.open("rb") as file:
        start = file.read(16)
    return next(
        (magic for magic in (MCAP_MAGIC, ROS1_MAGIC, SQLITE_MAGIC, ZSTD_MAGIC) if start.startswith(magic)), None
    )


def write_ahead_log(path: Path) -> Path:
    return path.with_name(path.name + "-wal")


def database(path: Path) -> sqlite3.Connection:
    mode = "mode=ro" if write_ahead_log(path).exists() else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)


def salvage(path: Path) -> Iterator[Record]:
    """Every whole message before the first damage. Nothing, for a file that is not a bag."""
    magic = magic_of(path)
    with suppress(*_DAMAGE, *_PARSER_ERRORS), path.open("rb") as file:
        file.seek(len(magic or b""))
        if magic == MCAP_MAGIC:
            yield from _mcap(file)
        elif magic == ROS1_MAGIC:
            yield from _ros1(file, {})
        elif magic == SQLITE_MAGIC:
            yield from _sqlite(path)


def _inflated(data: bytes, compression: str) -> BinaryIO:
    """As much of a chunk as is there."""
    return io.BytesIO(_DECOMPRESSORS[compression]().decompress(data) if compression else data)


def _mcap(file: BinaryIO) -> Iterator[Record]:
    schemas: dict[int, Schema] = {}
    channels: dict[int, Channel] = {}
    for record in _mcap_records(file):
        if isinstance(record, Schema):
            schemas[record.id] = record
        elif isinstance(record, Channel):
            channels[record.id] = record
        elif isinstance(record, Message):
            channel = channels[record.channel_id]
            yield mcap_record(schemas.get(channel.schema_id), channel, record)


def _mcap_records(stream: BinaryIO) -> Iterator[McapRecord]:
    """Of a file or a chunk. The library drops a chunk that is cut, so the last one is opened here."""
    whole = stream.tell()
    with suppress(EndOfFile, struct.error):
        for record in StreamReader(
            stream, skip_magic=True, emit_chunks=True, record_size_limit=_LARGEST_RECORD
        ).records:
            whole = stream.tell()
            yield from (
                _mcap_records(_inflated(record.data, record.compression)) if isinstance(record, Chunk) else [record]
            )
    stream.seek(whole)
    if stream.read(RECORD_PREFIX).startswith(bytes([Opcode.CHUNK])):
        cut = Chunk.read(ReadDataStream(stream))
        yield from _mcap_records(_inflated(cut.data, cut.compression))


def _ros1(stream: BinaryIO, connections: dict[int, tuple[str, str]]) -> Iterator[Record]:
    """Of a file or a chunk."""
    while stream.read(1):
        stream.seek(-1, io.SEEK_CUR)
        header = Header.read(stream)
        operation = header.get_uint8("op")
        if operation == RecordType.CONNECTION:
            kind = Header.read(stream).get_string("type").replace("/", "/msg/")
            connections[header.get_uint32("conn")] = header.get_string("topic"), kind
            continue
        size = read_uint32(stream)
        if operation == RecordType.MSGDATA:
            topic, kind = connections[header.get_uint32("conn")]
            yield Record(topic, kind, header.get_time("time"), read_bytes(stream, size), is_ros1=True)
        elif operation != RecordType.CHUNK:
            stream.seek(size, io.SEEK_CUR)
        elif (compression := header.get_string("compression")) != "none":  # else its records follow as they are
            data = stream.read(min(size or _LARGEST_RECORD, _LARGEST_RECORD))  # one that was never closed has no size
            yield from _ros1(_inflated(data, compression), connections)


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(database(path)) as tables:
        tables.execute("PRAGMA writable_schema=ON")  # opens a file that is shorter than its header says
        topics = {key: (name, kind) for key, name, kind in tables.execute("SELECT id, name, type FROM topics")}
        # One row a query, since a cursor reads ahead, and would lose the last good row to the first bad one.
        query, key = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1", -1
        while row := tables.execute(query, (key,)).fetchone():
            key, topic, time, data = row
            yield Record(*topics[topic], time, data)
