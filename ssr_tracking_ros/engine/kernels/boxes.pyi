from collections.abc import Iterable, Sequence

from typing_extensions import Self

class BoxArithmetic:
    """For a subclass that is a tuple of x, y, width and height."""

    @classmethod
    def around(cls, centre: Iterable[float], size: Iterable[float]) -> Self: ...
    @property
    def centre(self) -> tuple[float, float]: ...
    @property
    def size(self) -> tuple[float, float]: ...
    @property
    def area(self) -> float: ...
    def moved(self, shift: Iterable[float]) -> Self: ...
    def centred_within(self, area: Self) -> Self:
        """Moved as little as puts its centre in `area`."""

    def scaled(self, factor: float) -> Self:
        """About its centre."""

    def zoomed(self, factor: float) -> Self:
        """In the same image at `factor` times the resolution."""

    def enclosing(self, angle: float) -> Self:
        """The upright box around its inscribed ellipse, once that is turned. Most targets are nearer to that than to
        a rectangle."""

    def overlap(self, other: Self) -> float:
        """Intersection over union."""

    def clipped(self, image_shape: Sequence[int]) -> Self:
        """The part inside the image; of zero area when there is none."""

    def share_in_view(self, image_shape: Sequence[int]) -> float: ...

def distance(box: Sequence[float], reference: Sequence[float]) -> float:
    """Between the centres, in mean sides of `reference`."""

def rotated(x: float, y: float, angle: float) -> tuple[float, float]:
    """An offset, turned anticlockwise as seen."""

def ramp(value: float, zero: float, one: float) -> float:
    """From 0 to 1 between those two values, and flat beyond them."""
