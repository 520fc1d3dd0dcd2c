"""From a response's spectrum to its picture and its sub-pixel peak."""

from __future__ import annotations

import functools

import numpy as np

from ..compiled import kernel
from .spectra import phases

_NEWTON_STEPS = 5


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
    values: np.ndarray = basis @ _separate(score, waves) @ basis.T
    return values


@kernel
def _separate(score: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """The weights of the products of cosines and sines along y and x."""
    half = waves[0, -1] + 1
    out = np.zeros((2 * half, 2 * half), np.float32)
    for i in range(waves.shape[1]):
        x, y, sign = waves[0, i], abs(waves[1, i]), 1 if waves[1, i] >= 0 else -1
        real, imaginary = 2 * score[0, i], 2 * score[1, i]
        out[y, x] += real
        out[half + y, half + x] -= sign * real
        out[y, half + x] -= imaginary
        out[half + y, x] -= sign * imaginary
    out[0, 0] /= np.sqrt(2)
    return out


@kernel
def _derivatives(score: np.ndarray, waves: np.ndarray, x: float, y: float) -> tuple[float, ...]:
    turn = phases(waves, x, y)
    value = dx = dy = dxx = dxy = dyy = 0.0
    for i in range(waves.shape[1]):
        real = 2.0 * (score[0, i] * turn[0, i] - score[1, i] * turn[1, i])
        imaginary = 2.0 * (score[0, i] * turn[1, i] + score[1, i] * turn[0, i])
        u, v = 2 * np.pi * waves[0, i], 2 * np.pi * waves[1, i]
        value += real
        dx -= u * imaginary
        dy -= v * imaginary
        dxx -= u * u * real
        dxy -= u * v * real
        dyy -= v * v * real
    return value - (2 - np.sqrt(2)) * score[0, 0], dx, dy, dxx, dxy, dyy


@kernel
def climb(score: np.ndarray, waves: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """Newton's method from (x, y) to the nearby maximum: its x, y and height. It never ends lower."""
    best = (x, y, -1e30)
    reach = 0.5 / (waves[0, -1] + 1)
    for _ in range(_NEWTON_STEPS):
        value, dx, dy, dxx, dxy, dyy = _derivatives(score, waves, x, y)
        if value < best[2]:
            break
        best = (x, y, value)
        determinant = dxx * dyy - dxy * dxy
        if determinant < 1e-12 or dxx >= 0:
            break
        step_x, step_y = (dxy * dy - dyy * dx) / determinant, (dxy * dx - dxx * dy) / determinant
        if abs(step_x) + abs(step_y) < 1e-5:
            break
        x, y = x + min(max(step_x, -reach), reach), y + min(max(step_y, -reach), reach)
    return best


def response_at(score: np.ndarray, waves: np.ndarray, x: float, y: float) -> float:
    return _derivatives(score, waves, x, y)[0]


@kernel
def apce(values: np.ndarray) -> float:
    """Average peak-to-correlation energy: high for one sharp peak, low for clutter."""
    flat = values.ravel()
    low, high, total = flat[0], flat[0], 0.0
    for value in flat:
        low, high = min(low, value), max(high, value)
    for value in flat:
        total += (value - low) ** 2
    return float((high - low) ** 2 / (total / len(flat) + 1e-12))
