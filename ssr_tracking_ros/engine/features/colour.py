"""Colour names, and their stand-in for grey video: table look-ups averaged over cells."""

from __future__ import annotations

import functools
import importlib.util
import runpy
from pathlib import Path

import cv2
import numpy as np

from ..kernels.colours import pooled_rows

_TERMS = ("black", "blue", "brown", "grey", "green", "orange", "pink", "purple", "red", "white", "yellow")
_LAB_SIGMA = 15.0
_LEVELS = 32


def _zero_sum(probabilities: np.ndarray) -> np.ndarray:
    """Rows that sum to one, in an orthonormal basis of their differences: one column fewer."""
    count = probabilities.shape[1]
    basis = np.linalg.qr((np.eye(count) - 1 / count)[:, :-1])[0]
    return np.ascontiguousarray(np.einsum("ij,jk->ik", probabilities, basis), np.float32)


def _lab(bgr: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(bgr[None], np.float32), cv2.COLOR_BGR2Lab)[0]


def _survey() -> dict[str, str]:
    """`matplotlib.colors.XKCD_COLORS`. Importing Matplotlib for it would be slow, and needs a writable home."""
    package = importlib.util.find_spec("matplotlib")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("the colour names need Matplotlib", name="matplotlib")
    return dict(runpy.run_path(str(Path(package.origin).with_name("_color_data.py")))["XKCD_COLORS"])


@functools.cache
def colour_table() -> np.ndarray:
    """(32768, 10): how likely each of the eleven basic colour terms is, for 32 levels of B, G and R.

    Derived from the xkcd colour survey (CC0) that Matplotlib ships: each name that ends in a basic
    term is a Gaussian kernel in Lab for that term.
    """
    survey = [(name[5:].split()[-1], list(bytes.fromhex(code[1:]))[::-1]) for name, code in _survey().items()]
    levels = (np.arange(_LEVELS) + 0.5) / _LEVELS
    bins = _lab(np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1).reshape(-1, 3)).T.copy()
    likelihood = np.zeros((len(_TERMS), _LEVELS**3))
    for total, term in zip(likelihood, _TERMS, strict=True):
        named = np.array([bgr for noun, bgr in survey if noun == term]) / 255
        for example in _lab(named):
            offset = bins - example[:, None]
            total += np.exp(np.einsum("ij,ij->j", offset, offset) / (-2 * _LAB_SIGMA**2))
        total /= np.sqrt(len(named))
    return _zero_sum((likelihood / likelihood.sum(0)).T)


@functools.cache
def intensity_table() -> np.ndarray:
    """(256, 5): six overlapping quadratic B-splines of the grey level."""
    distance = np.abs(np.arange(256)[:, None] / 255 - np.linspace(-1 / 8, 9 / 8, 6)) * 4
    return _zero_sum(np.where(distance < 0.5, 0.75 - distance**2, np.maximum(1.5 - distance, 0) ** 2 / 2))


def name_table(channels: int) -> tuple[np.ndarray, int]:
    """For a patch of so many channels; and the levels of each."""
    return (colour_table(), _LEVELS) if channels == 3 else (intensity_table(), 256)


def colour_names(patch: np.ndarray, cell: int) -> np.ndarray:
    """10 channels for a BGR patch, 5 for a grey one. `cell` is even."""
    table, levels = name_table(len(patch))
    return pooled_rows(patch, table, levels, cell)


def intensities(patch: np.ndarray, cell: int) -> np.ndarray:
    """The patch's own channels, from -0.5 to 0.5, averaged over cells."""
    shape = (patch.shape[2] // cell, patch.shape[1] // cell)
    return np.stack([cv2.resize(plane, shape, interpolation=cv2.INTER_AREA) for plane in patch]) / 255 - 0.5
