"""A node's topics, as the state of the operator's page."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String

from ssr_tracking_ros.msg import Track, TrackArray
from ssr_tracking_ros.srv import HoldFrame

from ..drawing import target_colours
from ..engine.result import Status
from ..media.frames import NANOSECONDS
from ..page.server import PageServer
from ..page.state import Health, Picture, Row, to_shares
from ..ros.client import RequestError, TrackerClient
from ..ros.messages import time_message, to_box, to_nanoseconds

_SILENCE = 5.0
"""Seconds without diagnostics, which come every second, after which the node counts as gone."""
_LINGER = 3.0
"""Seconds that a picture's topic is still read after the last page has left it, as during a reload."""
_PAUSE = 0.3
"""After so many seconds, a picture with the same stamp is the old frame drawn again."""
_LEVELS = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warn"}


class Feed:
    """It reads pictures only while a page shows them, and the tracks best effort, so the node never waits for it."""

    def __init__(self, client: TrackerClient, page: PageServer) -> None:
        self._client, self._page = client, page
        self.tracks: TrackArray | None = None
        self._heard = self._pictured = time.monotonic()
        self._asked_for_tracks = -math.inf
        self._watched: dict[str, tuple[Subscription, float]] = {}  # with when each was last wanted
        lossy = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._subscribe(TrackArray, "tracks", self._on_tracks, lossy)
        self._subscribe(String, "followed", lambda message: self._show(followed=message.data), latched)
        client.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 20)

    @property
    def is_silent(self) -> bool:
        return time.monotonic() > self._heard + _SILENCE

    def refresh(self) -> None:
        """Call it often, outside the executor's callbacks."""
        self._watch("debug/image/compressed", self._on_picture, self._page.is_watched)
        self._watch("debug/response/compressed", self._on_responses, self._page.wants_responses)
        if self.is_silent:
            gone = Health("error", [f"{self._client.target} is silent; it has stopped, or the link to it is down"])
            if self._page.state.health != gone:
                self.tracks = None
                self._show(health=gone, targets=(), responses=None)
        elif (
            (picture := self._page.state.picture) and not self.tracks and time.monotonic() > self._asked_for_tracks + 1
        ):
            self._asked_for_tracks = time.monotonic()
            with contextlib.suppress(RequestError):  # on a paused bag, this has the last tracks sent again
                self._client.call(HoldFrame, "hold_frame", stamp=time_message(picture.stamp))

    def _subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], qos: Any) -> Subscription:
        return self._client.node.create_subscription(kind, f"{self._client.target}/{topic}", callback, qos)

    def _watch(self, topic: str, callback: Callable[[Any], None], wanted: bool) -> None:
        subscription, since = self._watched.get(topic, (None, 0.0))
        if wanted:
            subscription = subscription or self._subscribe(CompressedImage, topic, callback, 1)
            self._watched[topic] = subscription, time.monotonic()
        elif subscription and time.monotonic() > since + _LINGER:
            self._client.node.destroy_subscription(self._watched.pop(topic)[0])

    def _show(self, **changes: Any) -> None:
        self._page.show(replace(self._page.state, **changes))

    def _on_tracks(self, message: TrackArray) -> None:
        """They reach the page with the next picture, unless the targets or their statuses have changed."""
        self.tracks, self._heard = message, time.monotonic()
        size, colours = (message.image_width, message.image_height), target_colours(each.id for each in message.tracks)
        rows = [
            Row(each.id, colours[each.id], to_shares(to_box(each.box), size), Status(each.status).name, _detail(each))
            for each in message.tracks
        ]
        before, self._page.state = self._page.state, replace(self._page.state, targets=rows)
        if [(row.id, row.status) for row in rows] != [(row.id, row.status) for row in before.targets]:
            self._show()

    def _on_picture(self, message: CompressedImage) -> None:
        stamp, now, last = to_nanoseconds(message.header.stamp), time.monotonic(), self._page.state.picture
        # The tracks are small, so they overtake a picture that a slow link holds up.
        behind = (to_nanoseconds(self.tracks.header.stamp) - stamp) / NANOSECONDS if self.tracks else 0.0
        is_redrawn = last and stamp == last.stamp and now > self._pictured + _PAUSE
        taken = last.taken if last and is_redrawn else now - max(0.0, behind)
        self._pictured = now
        self._show(picture=Picture(bytes(message.data), stamp, taken))

    def _on_responses(self, message: CompressedImage) -> None:
        self._page.state = replace(self._page.state, responses=Picture(bytes(message.data)))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name.startswith(f"{self._client.target[1:]}: "):
                self._heard = time.monotonic()
                problems = [] if status.level == DiagnosticStatus.OK else status.message.split(" | ")
                values = {each.key: each.value for each in status.values}
                self._show(health=Health(_LEVELS.get(status.level, "error"), problems, values))


def _detail(track: Track) -> str:
    parts = [f"{track.confidence:.0%}"] if track.status == Track.TRACKING else []
    if track.has_position:
        parts.append(f"{math.hypot(track.position.x, track.position.y, track.position.z):.1f} m")
    if track.has_bearing:
        parts.append(f"{abs(math.degrees(track.azimuth)):.0f}° {'left' if track.azimuth > 0 else 'right'}")
    return " · ".join(parts)
