"""`samples` is int16 (slots, 2, size). `units`, `weights` and `gram`, the samples' dot products, are float64."""

import numpy as np

from .solver import Term

def insert(
    samples: np.ndarray, units: np.ndarray, weights: np.ndarray, gram: np.ndarray, sample: np.ndarray, rate: float
) -> None:
    """Put `sample` in the free slot. Free another, by dropping a nearly forgotten sample or merging the closest two."""

class SampleTerm(Term):
    """The weighted sum over samples x of conj(x) (x . vector), whose right side is that of conj(x) `label`."""

    def __init__(
        self, samples: np.ndarray, units: np.ndarray, weights: np.ndarray, starts: np.ndarray, label: np.ndarray
    ) -> None: ...
