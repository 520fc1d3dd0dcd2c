import numpy as np

def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Of two float32 arrays of any shape, read flat."""

def row_dots(rows: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """`rows @ vector`, in float64."""

def mix_rows(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`weights @ rows`, for float64 weights and a few long rows. A row whose weight is 0 is not read."""

def blended(held: np.ndarray, new: np.ndarray, rate: float) -> np.ndarray:
    """`held + rate * (new - held)`."""

def standardised(vector: np.ndarray) -> np.ndarray:
    """Less its mean, and at unit length. A constant vector gives zeros."""

def windowed(picture: np.ndarray, window: np.ndarray) -> np.ndarray:
    """`(picture - picture.mean()) * window`."""
