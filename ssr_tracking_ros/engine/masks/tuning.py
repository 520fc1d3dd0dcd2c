"""The settings of `ssr-segment`, and its constants that are not fitted. Evidence is in log odds."""

from __future__ import annotations

from dataclasses import dataclass

from ..segmenter.network import SegmenterSettings
from ..settings import setting
from ..track.settings import SsrSettings


@dataclass(frozen=True)
class SegmentSettings(SegmenterSettings, SsrSettings):
    segment_interval: int = setting(
        3, "Frames between masks while the target changes; three times as many while it does not.", 1, 300
    )
    segment_lag: int = setting(
        2, "Frames by which a mask is late, outside the node. The node takes each mask when it is ready.", 1, 30
    )


@dataclass(frozen=True)
class Cropping:
    sides: float = 2.2
    doubtful_sides: float = 3.0
    longer_sides: float = 1.45
    least_pixels: float = 40.0
    """A crop spans so many mean sides of the box, and at least so many of its longer side, and so many pixels."""
    grid: int = 112
    """A mask is kept, and carried, at this resolution."""
    least_part: float = 0.1
    """A part of a mask with less than this share of the largest part's area is left out of its box."""
    cut: float = 0.1
    """A mask that covers this share of one of the crop's edges goes on beyond it."""
    recent: int = 3
    """Crops in the segmenter's memory, beside the first."""
    expectation: float = 0.4
    prompt_expectation: float = 2.0
    """Among a run's masks, the weight of overlap with the expected box, against the network's own estimate."""
    margins: float = 0.5
    """How much of the first box's margins around the first mask is put around later masks."""
    record_rate: float = 0.15
    """Of the running means over masks."""


@dataclass(frozen=True)
class Schedule:
    steady: float = 0.82
    """A mask that overlaps the one carried from the run before by this much was hardly needed."""
    rest: float = 3.0
    """How many times longer the segmenter then rests, if the filter needs no update either."""
    changing: float = 0.65
    hurry: float = 0.6
    """Below this overlap, or when the filter has just lost sight of the target, the interval is cut to this share."""
    verify: float = -4.5
    """While the target is unseen, a candidate elsewhere with these odds is worth a mask..."""
    near_frames: int = 15
    """...by turns with the place where the target vanished, for this many frames."""
    cut_frames: int = 30
    """A cut to another view counts as this many frames of doubt."""
    fresh: int = 20
    """A distractor that was seen within this many frames is avoided like another target."""


@dataclass(frozen=True)
class MaskGates:
    show: float = -1.0
    lead: float = 0.5
    remember: float = 1.0
    """For a mask to be reported, to move the filter, and to enter the segmenter's memory."""
    per_doubt: float = 0.15
    """The last two rise by this for each e-fold of the frames in doubt, since each try is a new chance to err."""
    unseen: float = -2.0
    """A filter with lower odds than these takes the mask's word, wherever its own box is."""
    astray: float = 0.72
    outweighs: float = 0.6
    """Otherwise it is moved only when that leaves less overlap with its own box, and the mask has more weight."""
    resizing: tuple[float, float] = 0.88, 1.3
    """The most that one mask scales the filter's box."""
    support: tuple[float, float] = -2.0, 3.0
    """The most that a mask takes from, and adds to, the filter's odds."""
    neighbour: float = 0.25
    whole: float = 0.6
    """A mask is not remembered if its box overlaps another target's by the first, or if it seems to be a part: under
    the second share of the filter's box."""
    same: float = 0.7
    """A correction that overlaps the mask's box by more leaves the segmenter's memory as it is."""


CROP, SCHEDULE, MASK_GATES = Cropping(), Schedule(), MaskGates()
