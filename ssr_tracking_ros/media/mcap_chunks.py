"""An indexed MCAP file, read chunk by chunk. The library's own iterator ends at the first damaged one."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.records import Chunk, ChunkIndex, Message
from mcap.stream_reader import breakup_chunk
from mcap.summary import Summary

from .salvage import RECORD_PREFIX, Record, mcap_record

_INDEX_HEADER, _INDEX_ENTRY = RECORD_PREFIX + 6, 16
"""Bytes in the index of one channel's messages in a chunk."""

log = logging.getLogger(__name__)


def chunk_records(path: Path, summary: Summary, topic: str) -> Iterator[Record]:
    """In order of recording. Those of a damaged chunk have no data; if they cannot be counted, it raises."""
    channels = {key for key, channel in summary.channels.items() if channel.topic == topic}
    waiting: list[Record] = []  # chunks may overlap in time
    warned = False
    with path.open("rb") as file:
        for chunk in sorted(summary.chunk_indexes, key=attrgetter("message_start_time")):
            start, span = chunk.message_start_time, chunk.message_end_time - chunk.message_start_time
            while waiting and waiting[0].time <= start:
                yield waiting.pop(0)
            count = _count(chunk, channels)
            try:
                for message in _messages(file, chunk, channels, count):
                    channel = summary.channels[message.channel_id]
                    waiting.append(mcap_record(summary.schemas.get(channel.schema_id), channel, message))
            except Exception as error:  # whatever the parser or the decompressor raises
                if count is None:
                    raise
                if not warned:
                    log.warning("%s is damaged, and a part of it cannot be read: %s", path.name, error)
                warned = True
                waiting += [Record(topic, "", start + span * n // max(1, count - 1), b"") for n in range(count)]
            waiting.sort(key=attrgetter("time"))
    yield from waiting


def _count(chunk: ChunkIndex, channels: set[int]) -> int | None:
    """By the sizes of its message indexes, which the summary gives. They follow the chunk, and share its damage."""
    if not chunk.message_index_offsets:
        return None
    starts = sorted(chunk.message_index_offsets.values())
    ends = dict(zip(starts, [*starts[1:], starts[0] + chunk.message_index_length]))
    sizes = [ends[start] - start for channel, start in chunk.message_index_offsets.items() if channel in channels]
    return sum((size - _INDEX_HEADER) // _INDEX_ENTRY for size in sizes)


def _messages(file: BinaryIO, chunk: ChunkIndex, channels: set[int], count: int | None) -> list[Message]:
    if count == 0:
        return []
    file.seek(chunk.chunk_start_offset + RECORD_PREFIX)
    records = breakup_chunk(Chunk.read(ReadDataStream(file)), validate_crc=True)
    messages = [each for each in records if isinstance(each, Message) and each.channel_id in channels]
    if len(messages) < (count or 0):  # zeros parse as empty records, and a checksum is optional
        raise ValueError(f"a chunk holds {len(messages)} of its {count} messages")
    return messages
