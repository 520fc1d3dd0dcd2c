from collections.abc import Sequence

import numpy as np

from .resampling import Pixels

class Pyramid:
    def __init__(self, steps: np.ndarray, analysis: np.ndarray, synthesis: np.ndarray, rows: int, columns: int) -> None:
        """Patches of that shape. float64 `steps` has each one's factors of width and height, and its turn.

        `analysis` is (2 * waves, samples), and `synthesis` (2 * waves, points of the response). The first and last
        samples are at the window's ends, where `analysis` is taken to be zero.
        """

    def blank(self) -> tuple[np.ndarray, np.ndarray]:
        """A template and an energy of zeros."""

    def fit(
        self, pixels: Pixels, box: Sequence[float], angle: float, template: np.ndarray, energy: np.ndarray, ridge: float
    ) -> tuple[np.ndarray, int]:
        """A row of HOG for each patch; and the response's highest point, counted from its middle.

        Of the two end patches, only one on that point's side is cut, since `learn` will read no other.
        """

    def learn(
        self, features: np.ndarray, offset: float, template: np.ndarray, energy: np.ndarray, rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The template and the energy, blended with those of the features `offset` samples further on."""
