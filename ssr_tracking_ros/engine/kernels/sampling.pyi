"""A basis is what `filters.spectra.analysis` gives."""

from collections.abc import Sequence

import numpy as np

from .peaks import Rings
from .resampling import Pixels

def projected(maps: np.ndarray, projection: np.ndarray | None, centred: bool, energy: float) -> np.ndarray:
    """(channels, rows, columns), less each channel's mean if `centred`, at a mean square of `energy`, then mixed."""

def transform(maps: np.ndarray, basis: tuple[np.ndarray, np.ndarray, Rings], start: int, out: np.ndarray) -> None:
    """Write each square channel's coefficients to `out[:, start:]`."""

def sample(
    pixels: Pixels,
    box: Sequence[float],
    angle: float,
    channels: int,
    side: int,
    blocks: Sequence[tuple[int, np.ndarray | None, int, np.ndarray | None, bool, float]],
    bases: Sequence[tuple[np.ndarray, np.ndarray, Rings]],
    size: int,
) -> tuple[list[np.ndarray], np.ndarray]:
    """In one call: a square patch; each block's `hog`, or its `pooled_rows`; those `projected`; and their `transform`.

    A block is its cell, its table or None, the table's levels, and the last three arguments of `projected`.
    """
