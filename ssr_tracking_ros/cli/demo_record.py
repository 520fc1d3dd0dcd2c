"""What the demo makes of the node's topics: a video, and a summary."""

from __future__ import annotations

import time
from collections import Counter
from pathlib import Path

import numpy as np
from sensor_msgs.msg import Image

from ssr_tracking_ros.msg import Track, TrackArray

from ..drawing import STATE_NAMES, beside
from ..engine.geometry import overlap
from ..engine.result import Status
from ..media.encodings import ImageDecoder
from ..media.frames import NANOSECONDS, Source
from ..media.scene import Scene
from ..media.video_writer import VideoWriter
from ..ros.messages import to_box, to_nanoseconds
from .camera import CLOCK_START

VIEWS = ("image", "response")
"""The debug topics that the video shows."""
_UNPAIRED = 60


class DemoRecord:
    """Frames are told apart by stamp: the node answers the paused one again once it has a target."""

    def __init__(self, source: Source, video: Path) -> None:
        self.tracks: dict[int, Track] = {}
        self.heard = time.monotonic()
        self.latest = ""
        self._source, self._video, self._decoder = source, VideoWriter(video, source.rate), ImageDecoder()
        self._topics: set[str] = set()
        self._views: dict[int, dict[str, np.ndarray]] = {}

    @property
    def connected(self) -> bool:
        return self._topics == set(VIEWS)

    def on_tracks(self, message: TrackArray) -> None:
        self.heard = time.monotonic()
        stamp = to_nanoseconds(message.header.stamp)
        if message.tracks and stamp not in self.tracks:
            track = self.tracks[stamp] = message.tracks[0]
            self.latest = Status(track.status).name

    def on_view(self, topic: str, message: Image) -> None:
        """A frame is written once a later one is whole. The paused one is redrawn until then, to show the target."""
        self._topics.add(topic)
        self.heard = time.monotonic()
        views = self._views.setdefault(to_nanoseconds(message.header.stamp), {})
        if topic not in views or len(self.tracks) <= 1:
            views[topic] = self._decoder.decode(message)
        whole = [stamp for stamp, views in self._views.items() if len(views) == 2]
        while len(self._views) > _UNPAIRED or (whole and next(iter(self._views)) != whole[-1]):
            self._write(next(iter(self._views)))

    def _write(self, stamp: int) -> None:
        if len(views := self._views.pop(stamp)) == 2:
            self._video.write(beside(views["image"], views["response"]), stamp)

    def close(self) -> None:
        if self.tracks:
            for stamp in list(self._views):
                self._write(stamp)
        self._video.close()

    def summary(self, tracker: str, published: int | None) -> str:
        statuses = Counter(track.status for track in self.tracks.values())
        states = Counter(track.mdp_state for track in self.tracks.values())
        answered = f"{len(self.tracks)} answered" + (f" of {published} published" if published else ", then stopped")
        lines = {
            "source": f"{self._source.name} at {self._source.rate:.4g} Hz",
            "tracker": tracker,
            "frames": answered,
            "status": ", ".join(f"{statuses[status]} {status.name}" for status in reversed(Status)),
            "MDP state": ", ".join(f"{states[state]} {name}" for state, name in STATE_NAMES.items()),
        }
        if isinstance(self._source, Scene):
            numbers = [round((stamp - CLOCK_START) * self._source.rate / NANOSECONDS) for stamp in self.tracks]
            overlaps = overlap([to_box(track.box) for track in self.tracks.values()], self._source.labels()[numbers])
            lines["overlap"] = f"{np.nanmean(overlaps):.2f} with the robot's true box, on average, while it is in view"
        return "\n".join(f"{name:11}{text}" for name, text in lines.items())
