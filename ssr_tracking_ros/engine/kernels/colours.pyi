"""A patch is (1 or 3, rows, columns), from 0 to 255. Each channel is cut into `levels`; the first counts most."""

from collections.abc import Sequence

import numpy as np

from .resampling import Pixels

def pooled_rows(patch: np.ndarray, table: np.ndarray, levels: int, cell: int) -> np.ndarray:
    """The table's row for each 2x2 block's mean colour, averaged over cells: (row length, cells down, cells across)."""

def back_projection(
    pixels: Pixels,
    box: Sequence[float],
    angle: float,
    channels: int,
    rows: int,
    columns: int,
    table: np.ndarray,
    levels: int,
) -> np.ndarray:
    """(rows, columns): for each pixel of `Pixels.patch`, the value of its colour in a table of one column."""

def rare_projection(
    pixels: Pixels,
    box: Sequence[float],
    channels: int,
    rows: int,
    columns: int,
    histograms: np.ndarray,
    levels: int,
    weight: float,
) -> np.ndarray:
    """As `back_projection`, of the first of two histograms over the sum of both and `weight` times the patch's own."""

def window_means(values: np.ndarray, wide: int, high: int) -> np.ndarray:
    """The mean within so many columns and rows of each point. The map is mirrored at its edges."""

def palette(patch: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(4, bins): for each quarter of the rows, the square root of each hue and shade's share of the pixels' weights."""
