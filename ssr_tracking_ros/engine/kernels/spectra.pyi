"""`starts` is a `Layout`'s; see `filters/spectra.py`."""

import numpy as np

from .peaks import Rings

def shifted(sample: np.ndarray, starts: np.ndarray, rings: Rings, x: float, y: float) -> np.ndarray:
    """Each coefficient times exp(2 pi i k . (x, y)), where k is its frequency."""

def score(sample: np.ndarray, coefficients: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sum over channels of their product."""

def correlate(sample: np.ndarray, score: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each channel's conjugate times the score."""
