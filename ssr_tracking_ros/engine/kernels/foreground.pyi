from collections.abc import Sequence

import numpy as np

from .resampling import Pixels

PATCH_SIDE: int
EDGE_MEASURES: int

class Glimpse:
    """A square of `PATCH_SIDE`. A pixel's bin is its colour, at `levels` a channel, and one of four textures.

    `masks` is (2, pixels): weights for the target and for its surroundings, of which a pixel has at most one.
    """

    def __init__(self, pixels: Pixels, box: Sequence[float], angle: float, channels: int, levels: int) -> None: ...
    def contrast(self, chances: np.ndarray, masks: np.ndarray) -> float:
        """The mean of the bins' `chances` under the first mask, less that under the second."""

    def blend(self, held: np.ndarray, masks: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Two histograms moved towards this patch's; the first one's share of each bin; and of each colour."""

class Edges:
    """Follows a box from glimpse to glimpse. Each is of twice the box."""

    def __init__(self, glimpse: Glimpse, chances: np.ndarray) -> None: ...
    def measure(
        self, glimpse: Glimpse, chances: np.ndarray, warp: Sequence[float] | None, others: Sequence[Sequence[float]]
    ) -> np.ndarray:
        """A row for the left, top, right and bottom edges: `EDGE_MEASURES` values, and then its `others`.

        Four profiles of ten strips run outwards through the edge, which lies after the sixth: the chances; the first
        glimpse's; whether pixels have lately moved with the box or with the scene; and how far they differed from the
        scene. Then, over a short, a middle and a long memory, the flow within the box: outwards, and its growth across
        this edge and along it. Last, the share of the box that this flow explains.

        `warp` is the 2x3 matrix from this glimpse's pixels to the last one's, for the scene; None after a gap.
        """

def perceptron(cues: np.ndarray, layers: np.ndarray) -> list[float]:
    """For each row, a sum of rectified units. A unit's row of `layers` is its weights, its bias and its own weight."""
