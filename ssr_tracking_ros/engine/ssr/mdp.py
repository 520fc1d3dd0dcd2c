"""The MDP's transitions (SSR Fig. 3)."""

from __future__ import annotations

from ..result import MdpState


def next_state(action: MdpState, unseen: int, context_frames: int) -> MdpState:
    """The state that the policy's `action` leads to, after `unseen` frames in a row without the target.

    NO_UPDATE has two meanings in the paper: the filter needs no update (a8), or the target is lost (a5).
    Beyond the paper's eight transitions, the first kind may go straight to CONTEXT, which a sudden occlusion needs.
    """
    if action is MdpState.CONTEXT:
        return action if unseen < context_frames else MdpState.NO_UPDATE  # a1, a4; a5, a6
    return MdpState.TARGET if unseen else action  # a3, a7; a2, a8
