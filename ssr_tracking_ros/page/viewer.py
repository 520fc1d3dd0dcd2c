"""The updates for one open page, at the pace of its link.

An update is one binary message: a line of JSON, and then the JPEGs whose sizes it lists. The page acknowledges each.
Few may be on their way, so a slow link skips pictures instead of queueing them.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import cv2
import numpy as np
from aiohttp import web

from .state import Picture, State


@dataclass(frozen=True)
class Pace:
    unacknowledged: int = 3
    heartbeat: float = 0.5
    """The most seconds between updates, so that the page can tell a still picture from a dead link."""
    delay: float = 0.06
    """Seconds that a picture should spend on the link, beyond the fastest round trip. At 15 Hz, none then queues."""
    qualities: tuple[int, int] = (12, 75)
    """Of the JPEG. At the highest, a picture is passed on as it is."""
    gain: float = 30.0
    """The change of quality after a picture, for each second by which its delay is off."""


PACE = Pace()


class Viewer:
    """Use it on the event loop only."""

    def __init__(self, socket: web.WebSocketResponse, state: Callable[[], State]) -> None:
        self.socket = socket
        self.wants_responses = False
        self.news = asyncio.Event()
        self._state = state
        self._replies: deque[dict[str, object]] = deque(maxlen=16)
        self._on_the_way: deque[float] = deque()  # when each was sent
        self._pictures: dict[str, Picture] = {}  # the last ones sent
        self._delay, self._least_delay = 0.0, math.inf
        self._quality = float(PACE.qualities[1])

    def reply(self, action: str, success: bool, message: str) -> None:
        self._replies.append({"action": action, "success": success, "message": message})
        self.news.set()

    def acknowledge(self) -> None:
        if len(self._on_the_way) == PACE.unacknowledged:
            self.news.set()
        if self._on_the_way:
            self._delay = time.monotonic() - self._on_the_way.popleft()
            self._least_delay = min(self._least_delay, self._delay)

    async def send_updates(self) -> None:
        with contextlib.suppress(ConnectionError):
            await self._send(replace(self._state(), picture=None))  # a small one, to time the link's round trip
            while True:
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self.news.wait(), PACE.heartbeat)
                self.news.clear()
                if len(self._on_the_way) < PACE.unacknowledged:
                    await self._send(self._state())

    async def _send(self, state: State) -> None:
        due = {"picture": state.picture, "responses": state.responses if self.wants_responses else None}
        new = {name: each for name, each in due.items() if each and each is not self._pictures.get(name)}
        self._pictures.update(new)
        jpegs = {name: each.jpeg for name, each in new.items()}
        if "picture" in jpegs and state.live:
            excess = max(0.0, self._delay - self._least_delay) - PACE.delay
            self._quality = float(np.clip(self._quality - PACE.gain * min(excess, 0.5), *PACE.qualities))
            if self._quality < PACE.qualities[1]:
                jpegs["picture"] = await asyncio.to_thread(_coarser, jpegs["picture"], round(self._quality))
        now = time.monotonic()
        header = asdict(replace(state, picture=None, responses=None))
        header.update(replies=list(self._replies), sizes={name: len(jpeg) for name, jpeg in jpegs.items()})
        if state.picture:
            header["picture"] = {"stamp": str(state.picture.stamp), "age": now - state.picture.taken + self._delay}
        self._replies.clear()
        self._on_the_way.append(now)
        await self.socket.send_bytes(b"".join([json.dumps(header).encode(), b"\n", *jpegs.values()]))


def _coarser(jpeg: bytes, quality: int) -> bytes:
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        return jpeg
    return min(jpeg, cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes(), key=len)
