"""Which candidate each target takes: one joint decision, so that two targets never hold one object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from .geometry import overlap
from .method import SAME_OBJECT, Candidate, Proposal


def assign(proposals: Sequence[Proposal], zooms: Sequence[float]) -> list[Candidate | None]:
    """For each target its candidate, or None, with the greatest sum of margins. `zooms` bring boxes to one image."""
    if len(proposals) == 1:
        best = None
        for one in proposals[0].candidates:
            if one.margin > (best.margin if best else 0):
                best = one
        return [best]
    offers = [(row, one) for row, proposal in enumerate(proposals) for one in proposal.candidates if one.margin > 0]
    offers.sort(key=lambda offer: -offer[1].margin)
    if not offers:
        return [None] * len(proposals)
    boxes = np.array([one.box.zoomed(zooms[row]) for row, one in offers])
    alike: list[list[int]] = [[] for _ in offers]
    for index, other in np.argwhere(overlap(boxes[:, None], boxes) > SAME_OBJECT).tolist():
        alike[index].append(other)

    # An object is named by its strongest offer. Each target bids its best offer for each object.
    objects: set[int] = set()
    margins, bids = np.zeros((len(proposals), len(offers))), {}
    for index, (row, one) in enumerate(offers):
        column = next((first for first in alike[index] if first in objects), index)
        objects.add(column)
        if (row, column) not in bids:
            margins[row, column], bids[row, column] = one.margin, index
    won = sorted(bids[pair] for pair in zip(*linear_sum_assignment(margins, maximize=True)) if pair in bids)

    chosen: list[Candidate | None] = [None] * len(proposals)
    kept: set[int] = set()
    for index in won:  # offers for two neighbouring objects may still be of one
        if kept.isdisjoint(alike[index]):
            kept.add(index)
            chosen[offers[index][0]] = offers[index][1]
    return chosen
