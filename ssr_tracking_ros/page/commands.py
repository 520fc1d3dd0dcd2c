"""What the page may ask for, checked before anything acts on it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from ..engine.geometry import Box
from ..engine.track_set import MAX_ID_LENGTH
from ..media.errors import InputError
from ..media.frames import NANOSECONDS

_FIELDS = {
    "seen": {"responses"},
    "hold": {"stamp"},
    "start": {"stamp", "box"},
    "correct": {"id", "stamp", "box"},
    "rename": {"id", "new_id"},
    "remove": {"id"},
    "follow": {"id"},
    "finish": set(),
    "cancel": set(),
}


@dataclass(frozen=True)
class Command:
    action: str
    id: str = ""
    new_id: str = ""
    stamp: int = 0
    box: Box = Box(0, 0, 0, 0)  # noqa: RUF009
    """In shares of the picture. A click has no size."""
    responses: bool = False
    """With `seen`, which acknowledges an update: whether the response maps are on show."""

    @property
    def is_click(self) -> bool:
        return self.box.size == (0, 0)


def parse(text: str | bytes) -> Command:
    """A JSON object with an `action` and exactly that action's fields, or an `InputError`."""
    try:
        fields = json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        raise InputError("the message is not JSON") from None
    action = fields.pop("action", None) if isinstance(fields, dict) else None
    if not isinstance(action, str) or action not in _FIELDS:
        raise InputError(f"a message needs one of the actions {', '.join(_FIELDS)}")
    if set(fields) != _FIELDS[action]:
        raise InputError(f"{action} takes {', '.join(sorted(_FIELDS[action])) or 'nothing'}")
    checks = {"id": _id, "new_id": _id, "stamp": _stamp, "box": _box, "responses": bool}
    values: dict[str, Any] = {name: checks[name](value) for name, value in fields.items()}
    return Command(action, **values)


def _id(value: object) -> str:
    if not (isinstance(value, str) and 0 < len(value) <= MAX_ID_LENGTH and value.isprintable()):
        raise InputError(f"an id is 1 to {MAX_ID_LENGTH} printable characters")
    return value


def _stamp(value: object) -> int:
    """As text, because a number in JavaScript is too short for it."""
    if not (isinstance(value, str) and re.fullmatch("-?[0-9]{1,19}", value) and abs(int(value)) < NANOSECONDS << 31):
        raise InputError("a stamp is a string of digits, in nanoseconds")
    return int(value)


def _box(value: object) -> Box:
    if not (isinstance(value, list) and len(value) == 4 and all(type(v) is float and 0 <= v <= 1 for v in value)):
        raise InputError("a box is four numbers from 0 to 1")
    return Box(*value)
