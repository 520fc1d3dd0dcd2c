"""Where the points of a response map lie."""

from __future__ import annotations

import functools

import numpy as np


@functools.cache
def grid_offsets(side: int) -> np.ndarray:
    """Where the points of a response map lie along one axis, in patch sides from its centre."""
    return (np.arange(side) + 0.5) / side - 0.5
