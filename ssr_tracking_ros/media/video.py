"""Video files, read through PyAV."""

from __future__ import annotations

import heapq
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import av
import av.logging
from av.video.reformatter import VideoReformatter

from .errors import InputError
from .frames import NANOSECONDS, Packet, Source, even_stamp, usable_rate
from .pictures import Pictures

VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm")
_MILLISECOND = 10**6

log = logging.getLogger(__name__)
# FFmpeg reports most damage only in its log. It is read in `_Pass`, and reported once, in our own words.
av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").setLevel(logging.CRITICAL + 1)
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Earlier PyAV, which Python 3.10 gets, otherwise refuses a file whose title is not UTF-8."""


class Video(Source):
    """A video file, turned as a player shows it. Frames carry the file's own times, unless `rate` replaces them."""

    def __init__(self, path: Path, rate: float | None = None) -> None:
        self.name, self._path, self._retimed = str(path), path.resolve(), rate is not None
        with closing(_Pass(self._path, self.name)) as reading:
            self.rate, self.count = rate or reading.rate, reading.count

    def files(self) -> list[Path]:
        return [self._path]

    def packets(self) -> Iterator[Packet]:
        pictures, origin = Pictures(VideoReformatter()), None
        with closing(_Pass(self._path, self.name)) as reading:
            for number, (seconds, frame) in enumerate(reading.frames()):
                origin = seconds if origin is None else origin
                stated, even = round((seconds - origin) * NANOSECONDS), even_stamp(number, self.rate)
                # Containers round to milliseconds, which is not a varying rate.
                stamp = even if self._retimed or not stated or abs(stated - even) <= _MILLISECOND else stated
                yield Packet(stamp, partial(pictures, frame)) if frame else Packet.lost(stamp, "the video is damaged")


class _Pass:
    """One reading of a file, which accounts for every frame, so that those after damage keep their numbers.

    A gap in time is a varying rate, and a packet without a picture is a codec's own business, until
    FFmpeg has reported damage. From then on they are lost frames.
    """

    def __init__(self, path: Path, name: str) -> None:
        self._name, self._damage, self._lost_packets = name, "", False
        with av.logging.Capture() as complaints:
            try:
                # sortdts makes FFmpeg follow an AVI's index, where it would otherwise count the chunks that it finds.
                self._container = av.open(str(path), container_options={"fflags": "+sortdts"}, **_ANY_TAGS)
            except av.FFmpegError as error:
                raise InputError(f"{name} is not a bag, nor a video that can be read: {error.strerror}") from None
        streams = [stream for stream in self._container.streams.video if stream.codec_context]
        if not streams:
            self._container.close()
            raise InputError(f"{name} holds no video that can be decoded")
        self._stream = stream = streams[0]
        self._note(complaints)
        if stream.codec_context.name == "h264":
            stream.codec_context.thread_count = 1  # with threads, it does not conceal damage
        self.rate = usable_rate(stream.average_rate or stream.guessed_rate)
        self.count = stream.frames or round((self._container.duration or 0) / av.time_base * self.rate) or None
        self._tick = float(stream.time_base or 1)
        self._period = 1 / self.rate / self._tick
        self._awaited: list[int] = []
        """A heap of the times, in ticks, of packets that have not given their frames yet."""
        self._packets = 0
        self._times_are_for_display = self._container.format.name != "avi"

    def close(self) -> None:
        self._container.close()

    def frames(self) -> Iterator[tuple[float, av.VideoFrame | None]]:
        """Each frame's time in seconds, and the frame unless it is lost."""
        number, warned, previous, first = 0, False, None, None
        for time, frame in self._matched():
            if self._damage and not warned:
                log.warning("%s is cut short or damaged near frame %d: %s", self._name, number, self._damage)
                warned = True
            if previous is None:  # Matroska starts at zero, so a loss at its very start shows too
                previous = (
                    0 if self._lost_packets and "matroska" in self._container.format.name else time
                ) - self._period
                first = previous
            missing = round((time - previous) / self._period) - 1 if self._lost_packets else 0
            for step in range(missing if number + missing < (self.count or 0) else 0):
                yield (previous + (step + 1) * self._period) * self._tick, None
                number += 1
            yield time * self._tick, frame
            number, previous = number + 1, time
        # Where a file states only its duration, that may be the sound's.
        reached = max(self._packets, number, ((previous or 0) - (first or 0)) / self._period)
        if (self._stream.frames or self._damage) and reached < (self.count or 0) - 3 * (not self._stream.frames):
            log.warning("%s is cut short: %d of its %d frames can be read", self._name, number, self.count)

    def _matched(self) -> Iterator[tuple[int, av.VideoFrame | None]]:
        """The times of the packets in order of display, each with its frame."""
        awaited = self._awaited
        for frame in self._decoded():
            time = frame.pts or 0
            while awaited and self._is_overdue(frame):
                passed = heapq.heappop(awaited)
                if self._damage:
                    yield passed, None
            if awaited and (awaited[0] == time or not self._times_are_for_display):
                yield heapq.heappop(awaited), frame
            elif not self._damage:  # else it is late, and was counted as lost
                yield time, frame
        yield from ((time, None) for time in sorted(awaited) if self._damage)

    def _is_overdue(self, frame: av.VideoFrame) -> bool:
        """Whether the earliest awaited packet should have given its frame before this one."""
        if self._awaited[0] < (frame.pts or 0) and (self._times_are_for_display or frame.key_frame):
            return True
        # Times in order of decoding say no more, but a decoder holds back only so many frames.
        held = len(self._awaited) - 1
        return (
            bool(self._damage) and not self._times_are_for_display and held > self._stream.codec_context.reorder_depth
        )

    def _decoded(self) -> Iterator[av.VideoFrame]:
        packets, latest, shift, start = self._container.demux(self._stream), None, 0, None
        while True:
            packet, frames = None, []
            with self._watching():
                packet = next(packets, None)
            if packet is not None and packet.size:
                self._packets += 1
                if packet.is_corrupt:
                    self._damage, self._lost_packets = self._damage or "a packet is incomplete", True
                if packet.pts is None:
                    self._times_are_for_display = False
                following = 0 if latest is None else latest + max(1, round(self._period))
                stated = packet.pts if self._times_are_for_display or packet.dts is None else packet.dts
                time = following if stated is None else stated + shift
                if packet.is_keyframe and latest is not None and time < latest:  # files that were joined
                    shift, time = shift + following - time, following
                packet.pts, latest = time, time if latest is None else max(time, latest)
                # A stream that starts between key frames begins, as in a player, at the first of them.
                start = time if start is None and (packet.is_keyframe or self._stream.frames) else start
                if start is not None and time >= start and not packet.is_discard:
                    heapq.heappush(self._awaited, time)
            elif packet is not None:
                continue
            with self._watching():
                frames = self._stream.decode(packet)
            yield from frames
            if packet is None:
                return

    @contextmanager
    def _watching(self) -> Iterator[None]:
        with av.logging.Capture() as complaints:
            try:
                yield
            except av.FFmpegError as error:
                self._damage = self._damage or str(error.strerror)
        self._note(complaints)

    def _note(self, complaints: list[tuple[int, str, str]]) -> None:
        for _, origin, text in complaints:
            by_container = origin == self._container.format.name
            if by_container or origin == self._stream.codec_context.name:
                self._damage = self._damage or text.strip()
                self._lost_packets |= by_container and not self._stream.frames  # with an index, none go missing
