"""A snapshot of a track's appearance, from when the track was last beyond doubt."""

from __future__ import annotations

from typing import NamedTuple

from .appearance import Appearance
from .tuning import ANCHOR


class Anchor(NamedTuple):
    """An adapting filter takes a slow occluder for a change of looks, and is soon sure of it. The snapshot is not."""

    appearance: Appearance
    turn: float
    age: int = 0
    """Frames that the adapting appearance has learned since."""

    def older(self) -> Anchor:
        return Anchor(self.appearance, self.turn, self.age + 1)

    @property
    def is_behind(self) -> bool:
        """Whether the adapting appearance has learned things that the snapshot did not accept."""
        return self.age >= ANCHOR.lifetime
