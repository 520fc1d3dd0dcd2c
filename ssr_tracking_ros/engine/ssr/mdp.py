"""The MDP's states and transitions (SSR Fig. 3)."""

from __future__ import annotations

from ..result import MdpState, Status


class Mdp:
    """Turns the policy's choice for each frame into the next state.

    NO_UPDATE has two meanings in the paper: the filter needs no update (a8), or the target is lost (a5).
    `unseen` tells them apart. Beyond the paper's eight transitions, the first kind may go straight to
    CONTEXT, which a sudden occlusion needs.
    """

    def __init__(self, context_frames: int) -> None:
        self._context_frames = context_frames
        self.state = MdpState.TARGET
        self.unseen = 0
        """Frames in a row in which the target filter was not believed."""
        self._unreported = 0
        """Frames in a row in which it was not believed, or its track was disowned."""

    @property
    def is_lost(self) -> bool:
        return self.unseen > self._context_frames

    @property
    def status(self) -> Status:
        if not self._unreported:
            return Status.TRACKING
        return Status.OCCLUDED if self._unreported <= self._context_frames else Status.LOST

    def advance(self, choice: MdpState, disowned: bool = False) -> MdpState:
        """A `disowned` track goes on as the best guess, but is not reported as the target."""
        if choice is MdpState.CONTEXT:
            self.unseen += 1
            self.state = MdpState.NO_UPDATE if self.is_lost else choice  # a5, a6; a1, a4
        else:
            self.state = MdpState.TARGET if self.unseen else choice  # a3, a7; a2, a8
            self.unseen = 0
        self._unreported = self._unreported + 1 if self.unseen or disowned else 0
        return self.state
