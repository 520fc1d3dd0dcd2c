"""A target's distance from a depth image, in which its box also covers background, occluders and holes."""

from __future__ import annotations

import cv2
import numpy as np

from ..engine.geometry import Box
from ..media.encodings import in_metres

_MARGIN = 8
_STEPS = (np.arange(32 + 2 * _MARGIN) + 0.5 - _MARGIN) / 32 - 0.5
"""Where to sample along each axis, in box sizes from the centre: the box, and a margin around it."""
_REACH = np.maximum.outer(abs(_STEPS), abs(_STEPS))
_IN_BOX = _REACH < 0.5
_CENTRE = np.exp(-np.add.outer(_STEPS**2, _STEPS**2) / (2 * 0.25**2)) * _IN_BOX
_SURROUNDINGS = np.where(_IN_BOX, 0.01 * (_REACH > 0.45), 1.0)
"""The box's own rim counts only where the margin is out of view."""
_NEAREST, _FARTHEST = 0.02, 1000.0
"""Metres. Values beyond these are a driver's codes, not measurements."""
_SURFACE = 0.06
"""Depths within this share of each other count as one surface."""
_FAR_BEHIND = 1.25
_MIN_SUPPORT = 0.15
"""The share of the box, weighted to its centre, that the target's surface must fill."""
_NOTABLE = 0.07
"""By how much more something must fill the box than its surroundings to be an object, and not noise."""
_MASK_SAMPLES = 1024
_MASK_CORE = 0.3
"""The share of a mask's half thickness that is left out along its edge, where depth and mask disagree."""
_MIN_MASK_SUPPORT = 0.3
"""The share of the rest that must be measured. Less may be background that shows at the edge of a hole."""


def masked_depth(depth: np.ndarray, mask: np.ndarray, corner: tuple[int, int], zoom: float) -> float | None:
    """The median depth well inside a mask, which begins at the image's pixel `corner`. `zoom` is depth to image."""
    inside = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    rows, columns = np.nonzero(inside > _MASK_CORE * inside.max())
    every = slice(None, None, len(rows) // _MASK_SAMPLES + 1)
    rows, columns = (
        ((places[every] + first + 0.5) * zoom).astype(int).clip(0, size - 1)
        for places, first, size in zip((rows, columns), corner[::-1], depth.shape)
    )
    samples = in_metres(depth[rows, columns])
    measured = np.sort(samples[(samples > _NEAREST) & (samples < _FARTHEST)])
    return float(measured[len(measured) // 2]) if len(measured) >= _MIN_MASK_SUPPORT * len(samples) else None


def target_depth(depth: np.ndarray, box: Box) -> float | None:
    """The depth of the surface that fills the middle of the box and not its surroundings.

    `depth` is from `decode_depth`, and `box` is in its pixels. None unless that surface can be told
    from what is behind the target and what is in front of it.
    """
    columns, rows = (np.floor(middle + side * _STEPS).astype(int) for middle, side in zip(box.centre, box.size))
    in_view = np.outer((rows >= 0) & (rows < depth.shape[0]), (columns >= 0) & (columns < depth.shape[1]))
    samples = in_metres(depth[np.ix_(rows.clip(0, depth.shape[0] - 1), columns.clip(0, depth.shape[1] - 1))])
    measured = in_view & (samples > _NEAREST) & (samples < _FARTHEST)
    if not (measured & _IN_BOX).any():
        return None
    samples = np.where(measured, samples, np.nan)
    centre, around = (weights * in_view / (weights * in_view).sum() for weights in (_CENTRE, _SURROUNDINGS))

    order = np.argsort(samples[measured])
    values = samples[measured][order]
    first, last = (np.searchsorted(values, values * factor) for factor in (1 - _SURFACE, 1 + _SURFACE))

    def share_near_each(weights: np.ndarray) -> np.ndarray:
        sums = np.append(0, np.cumsum(weights[measured][order]))
        return np.asarray(sums[last] - sums[first])

    support, surroundings = share_near_each(centre), share_near_each(around)
    if support.max() < _MIN_SUPPORT:
        return None
    contrast = np.where(support >= _MIN_SUPPORT, support - surroundings, -np.inf)
    best = int(np.argmax(contrast))
    low, high = values[first[best]], values[last[best] - 1]
    nearer, farther = samples < low, samples > high
    relief = np.array([_over_background(samples), _over_background(samples.T).T])
    enclosed = share_near_each(centre * ~(abs(relief - 1) < _SURFACE).any(axis=0)) - surroundings
    rates = ((around * ~measured).sum(a, keepdims=True) / around.sum(a, keepdims=True).clip(1e-9) for a in (0, 1))
    holes = max((centre * (~measured - rate)).sum() for rate in rates)  # beyond those of the same rows, or columns

    if around[samples < low / _FAR_BEHIND].sum() > 0.7 * max(around[measured].sum(), 0.5):
        return None  # far behind what surrounds it: an opening, a reflection or a saturated value
    if enclosed[best] > _NOTABLE:  # an object of the box's size; but beside a hole, it may be what the target hides
        trusted = holes < _NOTABLE or (enclosed[best] > 0.25 * holes and around[farther].sum() >= around[nearer].sum())
    else:  # a wall, a floor or a post, which is the target only if nothing else in the box can be
        rivals = enclosed[(values < low) | (values > high)].max(initial=0)
        in_front = centre[nearer & (relief < 1 - _SURFACE).any(axis=0)].sum()
        behind = centre[farther & (relief > _FAR_BEHIND).any(axis=0)].sum()
        trusted = max(holes, in_front, behind / 2, rivals / 2) < _NOTABLE
    return float(np.median(samples[_IN_BOX & measured & ~nearer & ~farther])) if trusted else None


def _over_background(samples: np.ndarray) -> np.ndarray:
    """Each depth over that of the plane through the two margins of its row. A plane's inverse depth is linear."""
    left, right = (1 / _row_medians(margin) for margin in (samples[:, :_MARGIN], samples[:, -_MARGIN:]))
    left, right = np.where(np.isnan(left), right, left), np.where(np.isnan(right), left, right)
    along = 0.5 + _STEPS / (2 * _STEPS[-_MARGIN:].mean())
    return np.asarray(samples * (np.outer(left, 1 - along) + np.outer(right, along)))


def _row_medians(samples: np.ndarray) -> np.ndarray:
    """Of the measured samples; np.nanmedian is many times slower, and warns of a row of holes."""
    return np.asarray(np.sort(samples)[np.arange(len(samples)), np.isfinite(samples).sum(axis=1) // 2])
