from collections.abc import Callable, Sequence

import numpy as np

class Term:
    """A symmetric linear operator, and perhaps a part of the right side. This one is zero."""

    def __call__(self, vector: np.ndarray) -> np.ndarray: ...

class Function(Term):
    """A data term in Python, on flat vectors."""

    def __init__(self, function: Callable[[np.ndarray], np.ndarray], size: int) -> None: ...

def conjugate_gradient(
    data: Term,
    penalty: Term,
    right_side: np.ndarray | None,
    diagonal: np.ndarray,
    start: np.ndarray,
    iterations: int,
    momentum: tuple[np.ndarray, float] | None = None,
    retention: float = 1.0,
) -> tuple[np.ndarray, tuple[np.ndarray, float] | None]:
    """Improve `start` as a solution of data(x) + penalty(x) = `right_side` + the terms' own right sides.

    `diagonal` is the preconditioner, and repeats. The second result is where the solve was heading: given as
    `momentum`, `retention` of it carries over to the next.
    """

def blend_energy(energy: np.ndarray, sample: np.ndarray, rate: float) -> np.ndarray:
    """Moved towards the squared magnitude of each of the sample's coefficients."""

def smoothed(
    energy: np.ndarray, block_starts: Sequence[np.ndarray], own: float, shared: float, constant: float
) -> np.ndarray:
    """`own` times each energy, plus `shared` times its frequency's mean over its block's channels, plus `constant`."""
