"""What one track knows between frames. Proposing reads it, and only committing writes it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..geometry import Box, ramp
from ..motion import Motion
from ..result import Status
from .anchor import Anchor
from .appearance import Appearance, Match
from .clutter import Clutter
from .course import Course, Trail
from .evidence import chance
from .state import TrackState
from .tiles import Tiles
from .tracklets import Tracklet
from .tuning import ANCHOR, COURSE, LEARNING, SEARCH, TRACKLETS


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
    steadiness: tuple[float, float] = 0.0, 0.0
    """The fading sum of `Match.steadiness` over the frames that were learned from, and the fading count of them."""
    trail: Trail = field(default_factory=Trail)
    course: Course | None = None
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

    def steadier(self, match: Match) -> float:
        """How much less it changes than the target used to. What a track slides onto is mostly still."""
        total, count = self.steadiness
        return max(match.steadiness - total / count, 0.0) if count else 0.0

    def note_steadiness(self, match: Match) -> None:
        total, count = (LEARNING.steadiness_kept * value for value in self.steadiness)
        self.steadiness = total + match.steadiness, count + 1

    def confirm(self, box: Box) -> None:
        """The target is known, from outside, to be there."""
        self.tracklets = [one for one in self.tracklets if one.box.overlap(box) < SEARCH.same]
        self.state, self.shaken, self.jumped = TrackState(self.state.settings), 0.0, 0.0
        self.trail, self.course, self.steadiness = Trail(), None, (0.0, 0.0)

    def rejoin(self, course: Course) -> None:
        """The target kept to it. What was learned since is of something else."""
        self.anchor, self.turn, self.trail = course.anchor._replace(age=0), course.anchor.turn, Trail()
        self.appearance = course.anchor.appearance.snapshot()
        self.motion.redirect(course.box, course.velocity)

    def keep_course(self, course: Course | None, is_obscured: bool) -> None:
        """After `motion` has settled on a box. `course` is the old one, moved on."""
        motion = self.motion
        if self.state.status is Status.LOST or not (motion.camera.known and 0 < motion.gap <= COURSE.longest_gap):
            self.trail, self.course = Trail(), None
            return
        anchor = self.trail.last_anchor
        if anchor is None or (self.frames % COURSE.snapshots_every == 0 and not self.state.doubt):
            anchor = Anchor(self.appearance.snapshot(), self.turn)
        self.trail.add(motion.camera, motion.gap, motion.box, anchor, is_obscured)
        if course and course.is_open(motion.box):
            self.course = course
        else:
            self.course = self.trail.course_left(motion.box) if self.frames % 2 else None

    def view_angle(self, turn: float) -> float:
        """A slight turn is left to the filter, since a target that deforms seems to turn a little."""
        return self.motion.roll + turn * ramp(abs(turn), *LEARNING.upright)
