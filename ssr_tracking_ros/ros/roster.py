"""Which targets there are, by id, and what is still to be done for each."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from .frames import RequestError
from .target import Placement, Target

MAX_ID_LENGTH = 64


@dataclass(eq=False)
class Entry:
    id: str
    start: Placement | None
    """Set until the target has caught up; `target` is set from then on."""
    target: Target | None = None
    correction: Placement | None = None


class Roster:
    """The entries, oldest first. Not thread-safe."""

    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        self._numbers = map(str, itertools.count(1))

    def __contains__(self, entry: Entry) -> bool:
        """False once the entry has been removed or replaced."""
        return self._entries.get(entry.id) is entry

    def ids(self) -> list[str]:
        return list(self._entries)

    def starting(self) -> list[tuple[Entry, Placement]]:
        return [(entry, entry.start) for entry in self._entries.values() if entry.start]

    def running(self) -> list[tuple[Entry, Target]]:
        return [(entry, entry.target) for entry in self._entries.values() if entry.target]

    def place(self, target_id: str, placement: Placement, keep_memory: bool, limit: int) -> tuple[str, str]:
        """Returns the id, and what was done: 'started', 'replaced' or 'corrected'."""
        if len(target_id) > MAX_ID_LENGTH or not target_id.isprintable():
            raise RequestError(f"an id is at most {MAX_ID_LENGTH} printable characters")
        known = self._entries.get(target_id)
        if known and keep_memory:
            known.correction = placement
            return target_id, "corrected"
        if not known and len(self._entries) >= limit:
            raise RequestError(f"the limit of {limit} targets is reached; remove one, or raise max_targets")
        target_id = target_id or next(number for number in self._numbers if number not in self._entries)
        self._entries[target_id] = Entry(target_id, placement)
        return target_id, "replaced" if known else "started"

    def remove(self, target_id: str) -> None:
        if self._entries.pop(target_id, None) is None:
            known = ", ".join(map(repr, self._entries)) or "none"
            raise RequestError(f"there is no target {target_id[:MAX_ID_LENGTH]!r}; the targets are: {known}")
