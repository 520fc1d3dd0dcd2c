"""`starts` is a `Layout`'s; see `filters/spectra.py`."""

import numpy as np

from .peaks import Rings

def projected(maps: np.ndarray, projection: np.ndarray | None, centred: bool, energy: float) -> np.ndarray:
    """(channels, rows, columns), less each channel's mean if `centred`, at a mean square of `energy`, then mixed."""

def transform(
    maps: np.ndarray, basis: np.ndarray, transposed: np.ndarray, rings: Rings, start: int, out: np.ndarray
) -> None:
    """Write each square channel's coefficients to `out[:, start:]`. `basis` is cosine rows over sine rows."""

def shifted(sample: np.ndarray, starts: np.ndarray, rings: Rings, x: float, y: float) -> np.ndarray:
    """Each coefficient times exp(2 pi i k . (x, y)), where k is its frequency."""

def score(sample: np.ndarray, coefficients: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sum over channels of their product."""

def correlate(sample: np.ndarray, score: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each channel's conjugate times the score."""
