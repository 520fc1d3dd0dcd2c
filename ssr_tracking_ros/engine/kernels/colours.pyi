"""A patch is (1 or 3, rows, columns), from 0 to 255. Each channel is cut into `levels`; the first counts most."""

import numpy as np

def pooled_rows(patch: np.ndarray, table: np.ndarray, levels: int, cell: int) -> np.ndarray:
    """The table's row for each 2x2 block's mean colour, averaged over cells: (row length, cells down, cells across)."""

def weighted_histograms(patch: np.ndarray, levels: int, masks: np.ndarray) -> np.ndarray:
    """A histogram of the patch's colours for each row of pixel weights in `masks`."""

def back_projection(patch: np.ndarray, levels: int, values: np.ndarray) -> np.ndarray:
    """(rows, columns): the value of each pixel's bin."""

def blend_histograms(held: np.ndarray, seen: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """A pair of histograms moved towards `seen`, and the first one's share of each bin."""

def bhattacharyya(a: np.ndarray, b: np.ndarray) -> float:
    """The coefficient of two histograms: 1 if they are equal, 0 if they share no bin."""

def best_rectangle(values: np.ndarray, threshold: float) -> tuple[np.ndarray, float]:
    """The rectangle near a square map's middle that best encloses values above `threshold`.

    Its left, top, right and bottom edges, in halves of the map's side; and its mean less that of the rest.
    """
