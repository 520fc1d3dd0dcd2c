from collections.abc import Iterable

import numpy as np

def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Of two arrays of any shape, read flat."""

def along(direction: np.ndarray, vector: np.ndarray) -> float:
    """The vector's component along a direction of any length. It is 0 along zeros."""

def best_row(rows: list[np.ndarray], vector: np.ndarray) -> tuple[int, float]:
    """The row whose product with the vector is greatest, and that product; or (-1, 0) if none is positive."""

def blended(held: np.ndarray, seen: np.ndarray, rate: float) -> np.ndarray:
    """`held + rate * (seen - held)`."""

def plus_scaled(base: np.ndarray, values: np.ndarray, factor: float) -> np.ndarray:
    """`base + factor * values`."""

def standardised(values: np.ndarray) -> np.ndarray:
    """Flat, less their mean, and at unit length. Equal values give zeros."""

def deviation(values: np.ndarray) -> float:
    """`values.std()`."""

def sum_of_ramps(cues: Iterable[float], ramps: np.ndarray) -> float:
    """The sum of rise * clip((cues[index] - start) / span, 0, 1) over rows (index, start, span, rise) of float64."""
