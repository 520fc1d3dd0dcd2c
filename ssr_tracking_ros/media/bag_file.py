"""One storage file of a bag: MCAP, sqlite3 or ROS 1."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mcap.reader import SeekingReader
from mcap.summary import Summary
from rosbags import rosbag1

from .mcap_chunks import chunk_records
from .salvage import (
    MCAP_MAGIC,
    ROS1_MAGIC,
    SQLITE_MAGIC,
    Record,
    database,
    magic_of,
    salvage,
    type_name,
    write_ahead_log,
)

_JOINED = "messages CROSS JOIN topics ON topics.id = topic_id"
"""CROSS keeps `messages` as the outer loop, so that its index gives the order and no image is copied to sort it."""

log = logging.getLogger(__name__)


class BagFile:
    """Its messages: through its index, or from the front where it has none."""

    def __init__(self, path: Path) -> None:
        self.path, self._magic = path, magic_of(path)
        self.fault = ""
        """What is wrong with its index."""
        self.counts: Counter[tuple[str, str]] = Counter()
        """Messages by topic and type."""
        try:
            for topic, kind, count in self._index():
                self.counts[topic, kind] += count
        except Exception as error:  # on a damaged file, the readers let through whatever their parsers raise
            self.fault = str(error).rstrip(".") or type(error).__name__
        self._indexed = bool(self.counts) and not self.fault
        if not self._indexed:
            self.counts = Counter((record.topic, record.type) for record in salvage(path))

    def records(self, topic: str) -> Iterator[Record]:
        """Messages that the index lists but that cannot be read have no data, so that later ones keep their places."""
        if not self._indexed:
            yield from (record for record in salvage(self.path) if record.topic == topic)
            return
        left, time = sum(count for (name, _), count in self.counts.items() if name == topic), 0
        try:
            for record in self._indexed_records(topic) if left else ():
                left, time = left - 1, record.time
                yield record
        except Exception as error:  # as above
            log.warning("%s is damaged, and the rest of it cannot be read: %s", self.path.name, error)
            yield from [Record(topic, "", time, b"")] * left

    def _index(self) -> Iterator[tuple[str, str, int]]:
        """Nothing for an MCAP file that was written without one."""
        if self._magic == ROS1_MAGIC:
            with rosbag1.Reader(self.path) as reader:
                yield from ((each.topic, each.msgtype, each.msgcount) for each in reader.connections)
        elif self._magic == MCAP_MAGIC:
            summary = self._summary()
            if summary.statistics and summary.chunk_indexes and summary.schemas:
                for key, count in summary.statistics.channel_message_counts.items():
                    channel = summary.channels[key]
                    yield channel.topic, type_name(summary.schemas.get(channel.schema_id)), count
        elif self._magic != SQLITE_MAGIC:
            raise ValueError("it does not start as MCAP, sqlite3 and ROS 1 files do")
        else:
            if write_ahead_log(self.path).exists() and write_ahead_log(self.path).stat().st_size:
                raise EOFError("its database was never closed")
            with closing(database(self.path)) as tables:
                yield from tables.execute(f"SELECT name, type, count(*) FROM {_JOINED} GROUP BY topic_id")

    def _summary(self) -> Summary:
        with self.path.open("rb") as file:
            file.seek(-len(MCAP_MAGIC), 2)
            if file.read() != MCAP_MAGIC:
                raise EOFError("it has no end")
            file.seek(0)
            return SeekingReader(file).get_summary() or Summary()

    def _indexed_records(self, topic: str) -> Iterator[Record]:
        if self._magic == ROS1_MAGIC:
            with rosbag1.Reader(self.path) as reader:
                for connection, time, data in reader.messages(reader.topics[topic].connections):
                    yield Record(topic, connection.msgtype, time, data, is_ros1=True)
        elif self._magic == MCAP_MAGIC:
            yield from chunk_records(self.path, self._summary(), topic)
        else:
            query = f"SELECT name, type, timestamp, data FROM {_JOINED} WHERE name = ? ORDER BY timestamp"
            with closing(database(self.path)) as tables:
                yield from (Record(*row) for row in tables.execute(query, (topic,)))
