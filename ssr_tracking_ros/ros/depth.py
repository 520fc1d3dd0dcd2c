"""A target's distance from a depth image, in which its box also covers background and holes."""

from __future__ import annotations

import numpy as np

from ..engine.geometry import Box

_STEPS = (np.arange(48) + 0.5) / 48 * 1.5 - 0.75
"""Where to sample along each axis, in box sizes from the centre: the box, and a margin around it."""
_IN_BOX = np.maximum.outer(abs(_STEPS), abs(_STEPS)) < 0.5
_CENTRALITY = np.exp(-np.add.outer(_STEPS**2, _STEPS**2) / (2 * 0.25**2)) * _IN_BOX
_SURFACE = 0.06
"""Depths within this share of each other count as one surface."""
_MIN_SUPPORT = 0.15


def target_depth(depth: np.ndarray, box: Box) -> float | None:
    """The depth of the surface that fills the middle of the box and not its surroundings.

    `depth` has NaN in its holes, and `box` is in its pixels. None if no surface has enough support,
    as when the target is one big hole and only the background in the box's corners was measured.
    """
    columns, rows = (np.floor(middle + side * _STEPS).astype(int) for middle, side in zip(box.centre, box.size))
    in_view = np.outer((rows >= 0) & (rows < depth.shape[0]), (columns >= 0) & (columns < depth.shape[1]))
    samples = depth[np.ix_(rows.clip(0, depth.shape[0] - 1), columns.clip(0, depth.shape[1] - 1))]
    measured = in_view & np.isfinite(samples)
    if not (measured & _IN_BOX).any():
        return None
    order = np.argsort(samples[measured])
    values, inside = samples[measured][order], _IN_BOX[measured][order]
    first, last = (np.searchsorted(values, values * factor) for factor in (1 - _SURFACE, 1 + _SURFACE))

    def share_near_each(weights: np.ndarray, total: float) -> np.ndarray:
        sums = np.append(0, np.cumsum(weights))
        return (sums[last] - sums[first]) / max(total, 1e-9)

    support = share_near_each(_CENTRALITY[measured][order], _CENTRALITY[in_view].sum())
    surroundings = share_near_each(~inside, (~inside).sum())
    if support.max() < _MIN_SUPPORT:
        return None
    best = np.argmax(np.where(support >= _MIN_SUPPORT, support - surroundings, -np.inf))
    surface = slice(first[best], last[best])
    return float(np.median(values[surface][inside[surface]]))
