"""Pictures are (rows, columns), and planes (3, rows, columns). Integers are at pixel centres."""

import numpy as np

class Correlator:
    """Phase correlation, with the transforms as matrix products."""

    def __init__(
        self, down: np.ndarray, across: np.ndarray, up: np.ndarray, back: np.ndarray, gains: np.ndarray
    ) -> None:
        """The transform is `down @ picture @ across`, and its inverse `up @ weights @ back`. Along each axis they
        have the cosines of the frequencies in `gains`, and then their sines."""

    def phases(self, picture: np.ndarray) -> np.ndarray:
        """The spectrum of the picture less its mean, with each coefficient at about the size of its gain."""

    def peak(self, now: np.ndarray, before: np.ndarray) -> tuple[int, int, float, float, float, float, float]:
        """The column and row where two `phases` correlate best; the value there, left, right, above and below."""

def slid(picture: np.ndarray, x: float, y: float) -> np.ndarray:
    """Moved right and down, by linear interpolation. Edge pixels repeat."""

def disagreement(a: np.ndarray, b: np.ndarray, cap: float) -> float:
    """The mean absolute difference, to which no pixel adds more than `cap`."""

def edges(picture: np.ndarray) -> np.ndarray:
    """Its middle frequencies at a fixed contrast, as whole numbers from 0 to 255."""

def chroma(planes: np.ndarray) -> float:
    """How far blue and red together are from green, on average at every third row and column."""

def light_between(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, scale: complex, shift: complex, flat: float, least: int
) -> tuple[list[float], list[float], float, float, float, float] | None:
    """The fields of `scene.Light`, from the (x, y) `points` to `scale` * (x + iy) + `shift`; or None unless the `least`
    number are in view and well exposed. Where levels differ by less than about `flat`, a change is taken as a gain."""
