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

    @property
    def status(self) -> Status:
        if not self.unseen:
            return Status.TRACKING
        return Status.OCCLUDED if self.state is MdpState.CONTEXT else Status.LOST

    def advance(self, choice: MdpState) -> MdpState:
        if choice is MdpState.CONTEXT:
            self.unseen += 1
            self.state = choice if self.unseen <= self._context_frames else MdpState.NO_UPDATE  # a1, a4; a5, a6
        else:
            self.state = MdpState.TARGET if self.unseen else choice  # a3, a7; a2, a8
            self.unseen = 0
        return self.state
