"""`score` is a response's spectrum at the frequencies `waves`. Places are in patch sides from the centre."""

import numpy as np

def separate(score: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """The weights of the products of cosines and sines along y and x."""

def response_at(score: np.ndarray, waves: np.ndarray, x: float, y: float) -> float: ...
def climb(score: np.ndarray, waves: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """Newton's method from (x, y) to the nearby maximum: its x, y and height. It never ends lower."""

def apce(values: np.ndarray) -> float:
    """Average peak-to-correlation energy: high for one sharp peak, low for clutter."""
