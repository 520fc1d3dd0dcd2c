"""`products` and `pairs` are a `RunningGram`'s; `places`, `offsets`, `taps` and `diagonal` a `Penalty`'s."""

import numpy as np

def blend_gram(products: np.ndarray, pairs: np.ndarray, starts: np.ndarray, sample: np.ndarray, rate: float) -> None:
    """Move the products towards those of the sample's channels."""

def gram_product(products: np.ndarray, pairs: np.ndarray, starts: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The Gram matrix times `vector`."""

def penalise(
    spectrum: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
    diagonal: float,
    out: np.ndarray,
) -> None:
    """Convolve the channels of one feature map with the penalty's taps, into the same channels of `out`."""

def sweep(
    products: np.ndarray,
    pairs: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
    diagonal: float,
    right_side: np.ndarray,
    vector: np.ndarray,
    first: int,
    end: int,
) -> None:
    """One Gauss-Seidel sweep, in place, over the channels of one feature map: from `first` to before `end`."""
