"""`samples` is (slots, 2, size). `weights` and `gram`, the samples' dot products, are float64."""

import numpy as np

def insert(samples: np.ndarray, weights: np.ndarray, gram: np.ndarray, sample: np.ndarray, rate: float) -> None:
    """Put `sample` in the free slot. Free another, by dropping a nearly forgotten sample or merging the closest two."""

def normal(samples: np.ndarray, weights: np.ndarray, coefficients: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The weighted sum over samples x of conj(x) (x . coefficients)."""
