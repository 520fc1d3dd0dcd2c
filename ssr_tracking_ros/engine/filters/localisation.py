"""From a response's spectrum to its picture and its sub-pixel peak."""

from __future__ import annotations

import functools

import numpy as np

from ..kernels.peaks import apce, climb, response_at, separate

__all__ = ["apce", "climb", "grid_offsets", "response_at", "response_values"]


@functools.cache
def grid_offsets(side: int) -> np.ndarray:
    """Where the points of a response map lie along one axis, in patch sides from its centre."""
    return (np.arange(side) + 0.5) / side - 0.5


@functools.cache
def _synthesis(radius: int, side: int) -> np.ndarray:
    angle = 2 * np.pi * np.outer(grid_offsets(side), np.arange(radius + 1))
    return np.hstack([np.cos(angle), np.sin(angle)]).astype(np.float32)


def response_values(score: np.ndarray, waves: np.ndarray, side: int) -> np.ndarray:
    """The response on a grid of `side` by `side` points."""
    basis = _synthesis(int(waves[0, -1]), side)
    values: np.ndarray = basis @ separate(score, waves) @ basis.T
    return values
