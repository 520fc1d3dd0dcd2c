from collections.abc import Sequence

import numpy as np

from .solver import Term

class GramTerm(Term):
    """The matrix of a `RunningGram`'s products."""

    def __init__(self, products: np.ndarray, pairs: np.ndarray, starts: np.ndarray) -> None: ...
    def blend(self, sample: np.ndarray, rate: float) -> None:
        """Move the products, in place, towards those of the sample's channels."""

class PenaltyTerm(Term):
    """The convolution of each channel of a (2, size) spectrum with a `Penalty`'s taps."""

    def __init__(
        self, planes: Sequence[Sequence[np.ndarray]], taps: np.ndarray, diagonal: float, size: int
    ) -> None: ...

def gauss_seidel(
    data: GramTerm, penalty: PenaltyTerm, right_side: np.ndarray, start: np.ndarray, iterations: int
) -> np.ndarray:
    """Improve `start` by so many sweeps, channel by channel."""
