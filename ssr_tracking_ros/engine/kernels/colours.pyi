"""A patch is (1 or 3, rows, columns), from 0 to 255. Each channel is cut into `levels`; the first counts most."""

from collections.abc import Sequence

import numpy as np

from .resampling import Pixels

def pooled_rows(patch: np.ndarray, table: np.ndarray, levels: int, cell: int) -> np.ndarray:
    """The table's row for each 2x2 block's mean colour, averaged over cells: (row length, cells down, cells across)."""

class Binned:
    """The bin of each pixel of `Pixels.patch`."""

    def __init__(
        self, pixels: Pixels, box: Sequence[float], angle: float, channels: int, rows: int, columns: int, levels: int
    ) -> None: ...
    def histograms(self, masks: np.ndarray) -> np.ndarray:
        """One for each row of pixel weights in `masks`."""

    def back_projection(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns): the value of each pixel's bin."""

def window_means(values: np.ndarray, wide: int, high: int) -> np.ndarray:
    """The mean within so many columns and rows of each point. The map is mirrored at its edges."""

def blend_histograms(held: np.ndarray, seen: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """A pair of histograms moved towards `seen`, and the first one's share of each bin."""

def compare_histograms(held: np.ndarray, chances: np.ndarray, seen: np.ndarray) -> tuple[float, float]:
    """The Bhattacharyya coefficient of the pairs' first histograms; and the mean chance in `seen[0]` less `seen[1]`."""
