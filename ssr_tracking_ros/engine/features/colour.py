"""Colour names, and their stand-in for grey video: table look-ups averaged over cells."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from ..compiled import kernel

_TERMS = ("black", "blue", "brown", "grey", "green", "orange", "pink", "purple", "red", "white", "yellow")
_LAB_SIGMA = 15.0
_LEVELS = 32


def _zero_sum(probabilities: np.ndarray) -> np.ndarray:
    """Rows that sum to one, in an orthonormal basis of their differences: one column fewer."""
    count = probabilities.shape[1]
    basis = np.linalg.qr((np.eye(count) - 1 / count)[:, :-1])[0]
    return np.ascontiguousarray(probabilities @ basis, np.float32)


def _lab(bgr: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(bgr[None], np.float32), cv2.COLOR_BGR2Lab)[0]


@functools.cache
def colour_table() -> np.ndarray:
    """(32768, 10): how likely each of the eleven basic colour terms is, for 32 levels of B, G and R.

    Derived from the xkcd colour survey (CC0) that Matplotlib ships: each name that ends in a basic
    term is a Gaussian kernel in Lab for that term.
    """
    from matplotlib.colors import XKCD_COLORS, to_rgb

    levels = (np.arange(_LEVELS) + 0.5) / _LEVELS
    bins = _lab(np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1).reshape(-1, 3))
    likelihood = np.zeros((len(bins), len(_TERMS)))
    for column, term in enumerate(_TERMS):
        named = [to_rgb(value)[::-1] for name, value in XKCD_COLORS.items() if name[5:].split()[-1] == term]
        for example in _lab(np.array(named)):
            offset = bins - example
            likelihood[:, column] += np.exp(np.einsum("ij,ij->i", offset, offset) / (-2 * _LAB_SIGMA**2))
        likelihood[:, column] /= np.sqrt(len(named))
    return _zero_sum(likelihood / likelihood.sum(1, keepdims=True))


@functools.cache
def intensity_table() -> np.ndarray:
    """(256, 5): six overlapping quadratic B-splines of the grey level."""
    distance = np.abs(np.arange(256)[:, None] / 255 - np.linspace(-1 / 8, 9 / 8, 6)) * 4
    return _zero_sum(np.where(distance < 0.5, 0.75 - distance**2, np.maximum(1.5 - distance, 0) ** 2 / 2))


def colour_names(patch: np.ndarray, cell: int) -> np.ndarray:
    """10 channels for a BGR patch, 5 for a grey one. `cell` is even."""
    return _pooled_rows(patch, colour_table() if len(patch) == 3 else intensity_table(), cell)


def intensities(patch: np.ndarray, cell: int) -> np.ndarray:
    """The patch's own channels, from -0.5 to 0.5, averaged over cells."""
    shape = (patch.shape[2] // cell, patch.shape[1] // cell)
    return np.stack([cv2.resize(plane, shape, interpolation=cv2.INTER_AREA) for plane in patch]) / 255 - 0.5


@kernel
def _pooled_rows(patch: np.ndarray, table: np.ndarray, cell: int) -> np.ndarray:
    """Look up each 2x2 block's mean colour, which costs a quarter of looking up every pixel."""
    channels, rows, columns = patch.shape
    depth, half, wide = table.shape[1], cell // 2, columns // cell
    levels = _LEVELS if channels == 3 else 256
    to_level = np.float32(levels / 256 / 4)
    out = np.empty((depth, rows // cell, wide), np.float32)
    index = np.zeros((half, columns // 2), np.uint32)
    totals = np.empty(depth, np.float32)
    for y in range(rows // cell):
        index[:] = 0
        for channel in range(channels):
            for j in range(half):
                a, b, line = patch[channel, y * cell + 2 * j], patch[channel, y * cell + 2 * j + 1], index[j]
                for x in range(columns // 2):
                    level = np.int32((a[2 * x] + a[2 * x + 1] + b[2 * x] + b[2 * x + 1]) * to_level)
                    line[x] = line[x] * levels + level
        for x in range(wide):
            totals[:] = 0
            for j in range(half):
                for i in range(half):
                    entry = index[j, x * half + i]
                    for d in range(depth):
                        totals[d] += table[entry, d]
            for d in range(depth):
                out[d, y, x] = totals[d] / (half * half)
    return out
