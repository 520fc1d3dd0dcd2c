"""`starts` and `waves` are a `Layout`'s `starts` and `frequencies`; see `filters/spectra.py`."""

import numpy as np

def combine(products: np.ndarray, waves: np.ndarray, start: int, out: np.ndarray) -> None:
    """Write complex coefficients, from each channel's products of cosines and sines, to `out[:, start:]`."""

def shifted(sample: np.ndarray, starts: np.ndarray, waves: np.ndarray, x: float, y: float) -> np.ndarray:
    """Each coefficient times exp(2 pi i k . (x, y)), where k is its frequency."""

def score(sample: np.ndarray, coefficients: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sum over channels of their product."""

def correlate(sample: np.ndarray, score: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each channel's conjugate times the score."""

def whitened(spectrum: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Each coefficient of a complex64 matrix with its own phase, and about the magnitude of its gain."""

def cross_power(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The sum over columns of conj(a) b. Each has its real rows over its imaginary ones."""

def slid(analysis: np.ndarray, offset: float) -> np.ndarray:
    """The float64 transform that reads its samples `offset` further along, by linear interpolation."""
