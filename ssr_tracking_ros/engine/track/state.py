"""A target's one state machine: the MDP's state, and the status that a robot acts on."""

from __future__ import annotations

from dataclasses import dataclass

from ..result import MdpState, Status
from ..ssr.mdp import next_state


@dataclass(frozen=True)
class TrackState:
    context_frames: int
    mdp: MdpState = MdpState.TARGET
    unseen: int = 0
    """Frames in a row in which no candidate was taken."""
    unconfirmed: int = 0
    """Frames in a row in which none was taken, or the track had drifted."""

    @property
    def is_lost(self) -> bool:
        return self.unseen > self.context_frames

    @property
    def status(self) -> Status:
        if not self.unconfirmed:
            return Status.TRACKING
        return Status.OCCLUDED if self.unconfirmed <= self.context_frames else Status.LOST

    def after(self, action: MdpState, drifted: bool = False) -> TrackState:
        """A `drifted` track goes on as the best guess, but is not reported as the target."""
        unseen = self.unseen + 1 if action is MdpState.CONTEXT else 0
        mdp = next_state(action, self.unseen, self.context_frames)
        return TrackState(self.context_frames, mdp, unseen, self.unconfirmed + 1 if unseen or drifted else 0)
