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

from ssr_tracking_ros.msg import TargetState, TargetStateArray, Track, TrackArray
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
"""Seconds that a topic is still read after the last page has stopped showing it, as during a reload."""
_PAUSE = 0.3
"""After so many seconds, a picture with the same stamp is the old frame drawn again."""
_LOSSY = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_LEVELS = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warn"}


class Feed:
    """It reads pictures only while a page shows them, and the tracks best effort, so the node never waits for it."""

    def __init__(self, client: TrackerClient, page: PageServer) -> None:
        self._client, self._page = client, page
        self.tracks: TrackArray | None = None
        self._states: dict[str, TargetState] = {}
        self._heard = self._pictured = time.monotonic()
        self._asked_for_tracks = -math.inf
        self._watched: dict[str, tuple[Subscription, float]] = {}  # with when each was last wanted
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._subscribe(TrackArray, "tracks", self._on_tracks, _LOSSY)
        self._subscribe(String, "followed", lambda message: self._show(followed=message.data), latched)
        client.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 20)

    @property
    def is_silent(self) -> bool:
        return time.monotonic() > self._heard + _SILENCE

    def refresh(self) -> None:
        """Call it often, outside the executor's callbacks."""
        self._watch(self._page.is_watched, CompressedImage, "debug/image/compressed", self._on_picture, 1)
        self._watch(self._page.wants_responses, CompressedImage, "debug/response/compressed", self._on_responses, 1)
        self._watch(self._page.is_watched, TargetStateArray, "states", self._on_states, _LOSSY)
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

    def _watch(self, wanted: bool, kind: type, topic: str, callback: Callable[[Any], None], qos: Any) -> None:
        subscription, since = self._watched.get(topic, (None, 0.0))
        if wanted:
            subscription = subscription or self._subscribe(kind, topic, callback, qos)
            self._watched[topic] = subscription, time.monotonic()
        elif subscription and time.monotonic() > since + _LINGER:
            self._client.node.destroy_subscription(self._watched.pop(topic)[0])

    def _show(self, **changes: Any) -> None:
        self._page.show(replace(self._page.state, **changes))

    def _on_tracks(self, message: TrackArray) -> None:
        """They reach the page with the next picture, unless the targets or their statuses have changed."""
        self.tracks, self._heard = message, time.monotonic()
        size, colours = (message.image_width, message.image_height), target_colours(each.id for each in message.tracks)
        rows = []
        for track in message.tracks:
            box, detail = to_shares(to_box(track.box), size), _detail(track, self._states.get(track.id, TargetState()))
            rows.append(Row(track.id, colours[track.id], box, Status(track.status).name, detail))
        before, self._page.state = self._page.state, replace(self._page.state, targets=rows)
        if [(row.id, row.status) for row in rows] != [(row.id, row.status) for row in before.targets]:
            self._show()

    def _on_states(self, message: TargetStateArray) -> None:
        self._states = {state.id: state for state in message.states}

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


def _detail(track: Track, state: TargetState) -> str:
    parts = [state.class_id] if state.class_id else []
    if track.status == Track.TRACKING:
        parts.append(f"{track.confidence:.0%}")
    if state.has_estimate and track.status != Track.LOST:
        parts.append(f"{state.range:.1f} m")
    if track.has_bearing:
        parts.append(f"{abs(math.degrees(track.azimuth)):.0f}° {'left' if track.azimuth > 0 else 'right'}")
    return " · ".join(parts)
