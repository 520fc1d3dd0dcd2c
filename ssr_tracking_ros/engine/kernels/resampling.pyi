from collections.abc import Sequence

import numpy as np

class Pixels:
    def __init__(self, image: np.ndarray, tone: np.ndarray, zoom: float) -> None:
        """A uint8 (rows, columns, 1 or 3) image; (2, 3) gains of its colours, and levels that are then added; and its
        pixels for each unit of a box."""

    def patch(self, box: Sequence[float], angle: float, channels: int, rows: int, columns: int) -> np.ndarray:
        """The box, turned about its centre, as planes from 0 to 255. Edge pixels repeat. One channel is the green."""
