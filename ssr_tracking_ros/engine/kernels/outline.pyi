from collections.abc import Sequence

from ..track.tuning import Outlining

_Sides = tuple[float, float, float, float]

class Offsets:
    """Of the left, top, right and bottom edges of a box: outwards, in its sides.

    They never move a box further towards being under `least_side`, or larger than the image.
    """

    def __init__(self, tuning: Outlining, reshaping: float, least_side: float, image_size: Sequence[float]) -> None: ...
    def cues(self, box: Sequence[float], shared: tuple[float, ...]) -> list[tuple[float, ...]]:
        """For each edge: its room to the image's, the opposite edge's, its recent offsets from `take`, and `shared`."""

    def take(self, offsets: Sequence[float], box: Sequence[float], angle: float) -> _Sides:
        """The box for the filter to learn. A slight bias would add up in its memory, so it moves only by what is well
        beyond one."""

    def rest(self, box: Sequence[float], angle: float) -> _Sides:
        """The box, moved by the smoothed offsets that `take` held back."""

def scene_warp(
    box: Sequence[float],
    angle: float,
    scale: complex,
    shift: complex,
    before: Sequence[float],
    angle_before: float,
    side: int,
) -> tuple[float, ...]:
    """The 2x3 matrix from the pixels of a square patch of twice `box` to those that showed the same scene in one of
    twice `before`. In between, the camera has moved a point z of the image to `scale` * z + `shift`."""
