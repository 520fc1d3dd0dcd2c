from collections.abc import Sequence

import numpy as np

from .resampling import Pixels

class Pyramid:
    def __init__(self, steps: np.ndarray, analysis: np.ndarray, synthesis: np.ndarray, rows: int, columns: int) -> None:
        """Patches of that shape. float64 `steps` has each one's factors of width and height, and its turn.

        `analysis` is (2 * waves, samples), and `synthesis` (2 * waves, points of the response).
        """

    def blank(self) -> tuple[np.ndarray, np.ndarray]:
        """A template and an energy of zeros."""

    def fit(
        self, pixels: Pixels, box: Sequence[float], angle: float, template: np.ndarray, energy: np.ndarray, ridge: float
    ) -> tuple[np.ndarray, int, float]:
        """A row of HOG for each patch; and the response's highest point, and its value."""

    def learn(
        self, features: np.ndarray, offset: float, template: np.ndarray, energy: np.ndarray, rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The template and the energy, blended with those of the features `offset` samples further on."""
