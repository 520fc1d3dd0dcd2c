"""`samples` are int16 (2, size), one for each slot. `units`, `weights` and `gram`, their dot products, are float64."""

import numpy as np

from .solver import Term

def insert(
    samples: list[np.ndarray], units: np.ndarray, weights: np.ndarray, gram: np.ndarray, sample: np.ndarray, rate: float
) -> None:
    """Put `sample` in the free slot. Free another, by dropping a nearly forgotten sample or merging the closest two.

    The arrays in `samples` are replaced, never written to.
    """

class SampleTerm(Term):
    """The weighted sum over samples x of conj(x) (x . vector), whose right side is that of conj(x) `label`."""

    def __init__(
        self, samples: list[np.ndarray], units: np.ndarray, weights: np.ndarray, starts: np.ndarray, label: np.ndarray
    ) -> None: ...
