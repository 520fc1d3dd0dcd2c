"""A thread that repeats one step."""

from __future__ import annotations

import threading
from collections.abc import Callable

from .problems import Problems


class Worker:
    """Calls `step` until it returns false, and again when woken or after `tick` seconds. A failure does not end it."""

    def __init__(self, name: str, step: Callable[[], bool], tick: float, problems: Problems) -> None:
        self._woken, self._stopping = threading.Event(), False

        def work() -> None:
            while not self._stopping:
                self._woken.clear()
                with problems.guard(name, f"{name} failed"):
                    if step():
                        continue
                if not self._stopping:
                    self._woken.wait(tick)

        self._thread = threading.Thread(target=work, name=name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, timeout: float | None = None) -> bool:
        """Returns whether it has ended."""
        self._stopping = True
        self.wake()
        self._thread.join(timeout)
        return not self._thread.is_alive()
