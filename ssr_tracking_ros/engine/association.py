"""Which candidate each target takes."""

from __future__ import annotations

from collections.abc import Sequence

from .method import Candidate, Proposal


def assign(proposals: Sequence[Proposal]) -> list[Candidate | None]:
    """For each target, its best candidate; None where it is unseen."""
    return [next(iter(proposal.candidates), None) for proposal in proposals]
