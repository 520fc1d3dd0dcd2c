"""A target's one state machine: the MDP's state, and the status that a robot acts on."""

from __future__ import annotations

from typing import NamedTuple

from ..result import MdpState, Status
from ..ssr.mdp import next_state
from .settings import SsrSettings


class TrackState(NamedTuple):
    settings: SsrSettings
    mdp: MdpState = MdpState.TARGET
    status: Status = Status.TRACKING
    unseen: int = 0
    """Frames in a row in which no candidate was followed."""
    doubt: int = 0
    doubt_seconds: float = 0.0
    """Frames, and time, since the status was TRACKING."""

    def after(self, action: MdpState, confirmed: bool, seconds: float, can_coast: bool) -> TrackState:
        """A candidate may be followed, as the best guess, without being `confirmed` as the target."""
        settings, mdp = self.settings, next_state(action, self.unseen, self.settings.context_frames)
        unseen = self.unseen + 1 if action is MdpState.CONTEXT else 0
        if confirmed:
            return TrackState(settings, mdp)
        seconds += self.doubt_seconds
        coasts = self.doubt < settings.context_frames or (can_coast and seconds <= settings.coast_seconds + 1e-6)
        status = Status.OCCLUDED if coasts and self.status is not Status.LOST else Status.LOST
        return TrackState(settings, mdp, status, unseen, self.doubt + 1, seconds)
