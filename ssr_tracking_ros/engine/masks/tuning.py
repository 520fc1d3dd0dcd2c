"""The settings of `ssr-segment`, and its constants that are not fitted. Evidence is in log odds."""

from __future__ import annotations

from dataclasses import dataclass

from ..segmenter.network import SegmenterSettings
from ..settings import setting
from ..track.settings import SsrSettings


@dataclass(frozen=True)
class SegmentSettings(SegmenterSettings, SsrSettings):
    segment_interval: int = setting(
        2, "Frames between masks while the target changes; up to four times as many while it does not.", 1, 300
    )
    segment_lag: int = setting(
        1, "Frames by which a mask is late, outside the node. The node takes each mask when it is ready.", 1, 30
    )


@dataclass(frozen=True)
class Cropping:
    sides: float = 2.2
    doubtful_sides: float = 3.0
    of_longer: float = 0.66
    least_pixels: float = 20.0
    """A crop spans so many mean sides of the box. A side counts as at least this share of the longer, and so long."""
    grid: int = 120
    flow_grid: int = 80
    """A mask is kept at the first resolution, and its pixels are followed at the second."""
    least_match: float = 0.5
    noise: float = 4.0
    """They were found if they correlate this well with what they were. Grey levels within the noise do not count."""
    spill: tuple[float, float] = 1.6, 1.15
    lopsided: float = 0.4
    """A mask has spilled at so many times its recent area (the second if it is cut), if one side of its box has gone
    out by this share more than the opposite one has moved."""
    least_part: float = 0.1
    """A part of a mask with less than this share of the largest part's area is left out of its box."""
    cut: float = 0.1
    """A mask that covers this share of one of the crop's edges goes on beyond it."""
    recent: int = 2
    older: int = 2
    older_every: int = 8
    """Crops in the segmenter's memory, beside the first; one in so many is kept as an older one."""
    expectation: float = 0.4
    prompt_expectation: float = 2.0
    """Among a run's masks, the weight of overlap with the expected box, against the network's own estimate."""


@dataclass(frozen=True)
class Recording:
    margins: float = 0.5
    """How much of the first box's margins around the first mask is put around later masks."""
    rate: float = 0.15
    first_filter_odds: float = 2.5
    first_deforming: float = 0.1
    """Of the running means over masks, and where two of them start."""
    fading: float = 0.95
    """What each mask leaves of the largest recent area, which must outlast a partial occlusion."""
    present: float = 0.0
    recovery: float = 0.2
    vouches: float = 1.0
    """Below this presence the segmenter has lost sight of the target. That is forgotten by this much with each mask,
    and at once when a filter with these odds agrees with one."""


@dataclass(frozen=True)
class Schedule:
    steady: float = 0.82
    """A mask that overlaps the one carried from the run before by this much was hardly needed."""
    smears: float = 1.5
    """Optical flow smears a mask that is older than so many intervals, so its box counts less against a tracked one."""
    slight: float = -1.0
    sure: float = 0.9
    """Nor was one with lower odds than these of beating the filter's box, while the track has this confidence."""
    rest: float = 4.0
    """How many times longer the segmenter then rests, if the filter needs no update either."""
    roll: float = 0.15
    """A roll of so many radians ends the rest: optical flow cannot turn a mask much further."""
    changing: float = 0.65
    hurry: float = 0.5
    """Below this overlap, or when the filter has just lost sight of the target, the interval is cut to this share."""
    verify: float = -4.5
    """While the target is unseen, a candidate elsewhere with these odds is worth a mask..."""
    near_frames: int = 15
    """...by turns with the place where the target vanished, for this many frames; or, if that has a mask, after."""
    spill_frames: int = 3
    """After this many frames of doubt, the target's size is no longer known well enough to tell a spill."""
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
    returning: float = 0.7
    """They rise by this as well for a while after the segmenter has lost sight of the target."""
    early: float = 1.5
    """A mask elsewhere needs this much more, while the target may yet come out where it went in."""
    unseen: float = -2.0
    """A filter with lower odds than these takes the mask's word, wherever its own box is."""
    astray: float = 0.72
    outweighs: float = 0.6
    """Otherwise it is moved only when that leaves less overlap with its own box, and the mask has more weight."""
    resizing: tuple[float, float] = 0.88, 1.3
    """The most that one mask scales the filter's box. A doubtful one that has itself grown does not enlarge it."""
    support: tuple[float, float] = -2.0, 3.0
    """The most that a mask takes from, and adds to, the filter's odds."""
    ageing: float = 0.7
    """A mask that leads is a sighting by itself, whose odds fall by this much in each frame."""
    reshape: float = 0.5
    turned: float = 0.6
    in_full: float = 0.75
    """A filter that sees nothing goes this far towards a mask's shape, if the two shapes overlap less than the second,
    and the mask has kept the third share of its area."""
    sliver: float = 0.4
    """A mask with less than this share of its recent area says nothing of the target's place: it moves with the edge
    of whatever hides the rest."""
    edge: float = 1.15
    """A mask is at the image's edge if its box would cross that at so many times its size."""
    neighbour: float = 0.25
    whole: float = 0.6
    """A mask is not remembered if its box overlaps another target's by the first, or if it seems to be a part: under
    the second share of the filter's box."""
    same: float = 0.7
    """A correction that overlaps the mask's box by more leaves the segmenter's memory as it is."""


CROP, RECORD, SCHEDULE, MASK_GATES = Cropping(), Recording(), Schedule(), MaskGates()
