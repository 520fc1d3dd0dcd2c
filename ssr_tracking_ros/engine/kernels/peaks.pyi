import numpy as np

class Rings:
    """The tables for spectra of these frequencies. See `filters.spectra.frequencies`."""

    radius: int
    count: int
    def __init__(self, frequencies: np.ndarray) -> None: ...

class Response:
    """The function whose spectrum is `score`. Places are in patch sides from the centre."""

    score: np.ndarray
    values: np.ndarray
    """On a grid of 2 * radius + 1 points a side."""
    def __init__(self, score: np.ndarray, rings: Rings) -> None: ...
    def at(self, x: float, y: float) -> float: ...
    def climb(self, x: float, y: float) -> tuple[float, float, float]:
        """The place and height of the peak near there, by Newton's method."""

    def peak(self, bias: np.ndarray | int | None = None) -> tuple[float, float, float]:
        """Climb from the point of the grid that is highest once `bias` is added, or whose flat index it is."""

    def spread(self) -> tuple[float, float, float]:
        """The least and greatest of `values`, and their average peak-to-correlation energy (APCE)."""

def local_maxima(values: np.ndarray, least: float, most: int) -> list[int]:
    """The flat indices of the highest few points above `least` that no neighbour exceeds, highest first."""

def turned(values: np.ndarray, angle: float) -> np.ndarray:
    """A square map turned about its centre, anticlockwise as seen, with zeros beyond its edges."""
