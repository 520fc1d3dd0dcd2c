"""What has gone wrong lately, for the log and for the diagnostics."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from typing import Any

from ..engine.errors import TrackerError
from ..media.errors import InputError

REMEMBERED_SECONDS = 3.0
LOG_INTERVAL = 10.0
_MILD_KINDS = {
    *("age", "camera", "click", "clock", "drops", "frozen", "loss"),
    *("detector", "follow", "height", "locator", "room", "transform"),
}
"""Tracking goes on in spite of these, so they are logged as warnings."""


def cause(error: Exception) -> str:
    """Our own errors explain themselves. Any other needs its type."""
    return str(error) if isinstance(error, (TrackerError, InputError)) else repr(error)


class Problems:
    """The latest report of each kind, from any thread.

    A kind is logged at most once in `LOG_INTERVAL`, and not again while it lasts unchanged.
    """

    def __init__(self, logger: Any) -> None:
        self._logger = logger
        self._lock = threading.Lock()
        self._current: dict[str, tuple[str, float]] = {}
        self._logged: dict[str, tuple[str, float]] = {}

    def report(self, kind: str, text: str, seconds: float = REMEMBERED_SECONDS) -> None:
        now = time.monotonic()
        with self._lock:
            lasting = kind in self._current and now < self._current[kind][1]
            self._current[kind] = (text, now + seconds)
            logged_text, logged_at = self._logged.get(kind, ("", -math.inf))
            if now - logged_at >= LOG_INTERVAL and not (lasting and text == logged_text):
                self._logged[kind] = (text, now)
                if kind in _MILD_KINDS:
                    self._logger.warning(text)
                else:
                    self._logger.error(text)

    @contextlib.contextmanager
    def guard(self, kind: str, lead: str, seconds: float = REMEMBERED_SECONDS) -> Iterator[None]:
        """An exception ends the block, or the decorated function, and is reported instead of raised."""
        try:
            yield
        except Exception as error:
            self.report(kind, f"{lead}: {cause(error)}", seconds)

    def resolve(self, kind: str) -> None:
        with self._lock:
            self._current.pop(kind, None)

    def current(self) -> list[str]:
        now = time.monotonic()
        with self._lock:
            return [text for text, until in self._current.values() if now < until]
