"""What one track knows between frames. Proposing reads it, and only committing writes it."""

from __future__ import annotations

from dataclasses import dataclass

from ..geometry import ramp
from ..motion import Motion
from .appearance import Appearance
from .clutter import Clutter
from .evidence import chance
from .state import TrackState
from .tiles import Tiles
from .tracklets import Tracklet
from .tuning import ANCHOR, LEARNING, TRACKLETS


@dataclass(frozen=True)
class Anchor:
    """A snapshot of the appearance from when the track was last beyond doubt.

    An adapting filter takes a slow occluder for a change of looks, and is soon sure of it. The snapshot is not.
    """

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


@dataclass
class Record:
    appearance: Appearance
    anchor: Anchor
    motion: Motion
    state: TrackState
    tracklets: list[Tracklet]
    tiles: Tiles
    clutter: Clutter
    turn: float = 0.0
    """The target's own, beyond the camera's roll."""
    shaken: float = 0.0
    jumped: float = 0.0
    """The chance that it was wrong when it was least sure, and its longest jump. Both fade slowly, since to follow a
    thing well is no proof of having picked the right one."""
    frames: int = 0
    support: float = 0.0
    """Log odds that the segmenter adds to a candidate which continues the track."""

    @property
    def is_reviewed(self) -> bool:
        """Whether the anchor reviews the next frame's candidates. A track in doubt must not slip by between reviews."""
        is_due = self.anchor.is_behind or (self.anchor.age + 1) % ANCHOR.review == 0
        return is_due or self.state.doubt > 0 or self.shaken > ANCHOR.shaken

    def misgive(self, odds: float, jump: float) -> None:
        """After a frame with these log odds, in which it moved to a candidate of that `Weighed.surprise`."""
        self.shaken = max(self.shaken * TRACKLETS.misgivings_kept, chance(-odds) if odds >= 0 else 0.0)
        self.jumped = max(self.jumped * TRACKLETS.misgivings_kept, jump)

    def confirm(self) -> None:
        """It is known, from outside, to be on the target."""
        self.state, self.shaken, self.jumped = TrackState(self.state.settings), 0.0, 0.0

    def view_angle(self, turn: float) -> float:
        """A slight turn is left to the filter, since a target that deforms seems to turn a little."""
        return self.motion.roll + turn * ramp(abs(turn), *LEARNING.upright)
