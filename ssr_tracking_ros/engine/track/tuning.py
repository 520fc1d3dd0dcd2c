"""The constants of a track that are neither settings nor fitted.

Evidence is in log odds, and distances in mean sides of the box. Counts are of frames, not seconds, where they budget
work or samples.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Gates:
    """A candidate is reported at even odds. The other decisions have other costs."""

    follow: float = -0.75
    """To place the box, where the track should be."""
    jump: float = 1.0
    """To move the track anywhere else, while the target may yet come out where it went in. Once LOST, even odds do."""
    search: float = -2.5
    """To spare the search of all `search_tiles`."""
    guess: float = -3.0
    """To stand as the best guess while the target is LOST, wherever it is."""
    train: float = -0.5
    """For the policy to choose between updating the filter and not. Below it, the context takes over."""
    learn: float = 0.5
    """To teach the cues, which would otherwise come to vouch for whatever is followed."""
    sure: float = 2.0
    """To call what else is in view a distractor."""
    contested: float = 1.5
    """A candidate with these odds of being a distractor does not continue the track."""
    in_view: float = 0.25
    """A box with less than this share in the image holds no target."""
    context_peak: float = 0.4


@dataclass(frozen=True)
class Learning:
    first_drops: tuple[float, ...] = 1.0, 1.0, 0.05, 0.28, 0.25, 0.0, 0.0, 0.37, 1.5, 0.35, 0.4
    """How far each measure settles below its value on the first frame, which matches itself perfectly."""
    level_rates: tuple[float, ...] = 0.03, 0.03, 0.03, 0.05
    """Of each measure of colour, and the rest. Slow ones notice a target that slides behind something."""
    unchanged: float = 4.0
    """A correction with less evidence shows that the target has changed."""
    shape_rate: float = 0.1
    steadiness_kept: float = 0.995
    """From frame to frame, of the target's usual steadiness. It must outlast a stay on the wrong thing."""
    own_shapes: int = 24
    distractors: int = 48
    familiar_shape: float = 0.75
    familiar_palette: float = 0.9
    """A gallery's entry is refined by what correlates this well with it."""
    palette_rate: float = 0.03
    palette_noise: float = 0.04
    """Palettes whose correlation is this near 1 are as good as the same."""
    unrelated: float = 0.3
    """Any shape correlates about this well with one of a few dozen others."""
    turn_pixels: int = 576
    turn_span: float = 0.85
    """The share of the box's sides from which the turn is measured. Background in the rim would hold it back."""
    turn_every: int = 3
    turning: float = 0.02
    """The turn is measured once in so many frames, unless it last changed by this many radians."""
    growing: float = 0.015
    """A size that last changed by this share is measured and learned in every frame, whatever `learn_interval` is."""
    upright: tuple[float, float] = 0.3, 0.7
    """Radians of the target's own turn at which the view begins to turn with it, and turns fully."""
    scales_every: int = 4
    """The filter itself tries other sizes on a TARGET frame, but at most once in this many frames."""


@dataclass(frozen=True)
class LocalSearch:
    colour_bonus: float = 0.6
    """Added to the response where a box would hold nothing but the target's colours."""
    distance_cost: float = 0.2
    """Taken from the response for each side of the search region away from the prediction."""
    peaks: int = 3
    least_peak: float = 0.4
    """Of the best one."""
    second_look: tuple[float, float] = -6.0, 0.8
    """A match with evidence between these is worth looking at again."""
    off_centre: float = 0.4
    continues: float = 0.6
    """A match nearer than this to the prediction, plus the prediction's spread, continues the track."""
    tie: float = 0.03
    """Only the nearest does, and any that is as near to within this."""


@dataclass(frozen=True)
class WideSearch:
    scales: tuple[tuple[float, float], ...] = (1.0, 1.0), (0.75, 0.35), (1.33, 0.4), (0.55, 0.15), (1.85, 0.25)
    """Sizes relative to the last seen, and how often each is tried."""
    stride: float = 0.62
    """Of the search region: the part in which a target is whole and not dimmed by the window."""
    nearness: float = 5.0
    colour_map_pixels: int = 20000
    plausible: tuple[float, float] = -5.0, -2.5
    """A tile's match with this evidence earns a closer look: while the target is not reported, and while it is."""
    same: float = 0.3
    """Matches that overlap more than this are one."""
    concentric: float = 0.25
    """So are those this near each other, whatever their sizes."""
    other_sizes: tuple[float, float] = 0.55, 1.85
    """Tried on a match that is about to resume a track: a part of a target that has come nearer matches too."""
    resizing: float = 2.0
    """The evidence that such another size needs."""
    every: tuple[int, int] = 4, 11
    """Frames between looks elsewhere, while the target is reported: when it is not sure, and when it is."""
    doubtful_tiles: int = 2
    """Tiles a frame while a candidate is near the gate for being reported."""
    interruption: int = 4
    """After more frames of doubt than this, a match is a return and not a continuation."""
    urgency: tuple[float, float] = 0.3, 2.0
    """For a revisit: what a stale frame takes from a tracklet's history, and frames that a distractor's adds."""
    turn_length: int = 4
    """An anchor that has fallen behind and the adapting appearance search by turns, this many looks each."""
    first_frames: int = 3
    """Collecting distractors on the first frame costs as much as searching this many."""


@dataclass(frozen=True)
class Linking:
    most: int = 6
    spread: float = 0.12
    spread_growth: float = 0.01
    """The error of a tracklet's prediction: at once, and more for each frame unseen."""
    reach: float = 0.3
    """How much further off a match may still continue it."""
    strongest_claim: float = 8.0
    looks_margin: float = 2.0
    looks_weight: float = 2.0
    """A match that looks more like the target than the distractor did, by over the margin, is likely not it."""
    least_affinity: float = 0.1
    velocity_rate: float = 0.3
    history_rate: float = 0.3
    misgivings_kept: float = 0.99
    fastest: float = 0.15
    """A tracklet's speed says no more beyond this."""
    no_history: float = -4.0
    """Of a new tracklet."""
    apart: float = 0.15
    """What overlaps the target less than this is another object."""
    least_evidence: float = -3.5
    least_history: float = -4.5
    longest_stale: int = 60
    longest_merge: int = 25
    blind_frames: int = 10
    """A frame in which the camera's motion is unknown ages a tracklet by this many."""


@dataclass(frozen=True)
class Anchoring:
    review: int = 5
    lifetime: int = 25
    """Frames between its reviews, and before it may be renewed: a slow change must have time to add up."""
    shaken: float = 0.15
    """It reviews every frame of a track that is more `Record.shaken` than this."""
    convinced: float = 3.0
    """The anchor is renewed when it has this much evidence for the track..."""
    patience: int = 100
    """...or when the track is sure after this many frames, however it has changed."""
    hopeless: float = -6.0
    """A match with less evidence is not worth a review."""
    revert: float = 2.0
    """What was learned since is dropped when the target is found again with this much more evidence by the anchor."""


@dataclass(frozen=True)
class Coursing:
    spans: tuple[tuple[int, int], ...] = (6, 4), (10, 10), (16, 20)
    """A line is fitted to the places of so many frames, which ended so many ago: for fast walkers, and slow ones."""
    steady: float = 0.2
    left: float = 0.5
    """It is a course if they were within the first of it, and the track is now beyond the second."""
    clear: float = 3.5
    """Looks with more evidence than this are of the target alone, or of its double."""
    rejoined: float = 0.3
    apart: float = 0.7
    lifetime: int = 30
    """It is kept until the track is back this near; looked at while the track is this far; for at most these frames."""
    every: tuple[int, int] = 2, 5
    empty: float = -6.0
    """Frames between looks: while its history is above this evidence, and below."""
    history_rate: float = 0.4
    snapshots_every: int = 10
    """Frames between the snapshots of the appearance that a course may start from."""
    longest_gap: int = 8
    """More dropped frames than this end a trail."""


@dataclass(frozen=True)
class Cluttering:
    kept: int = 96
    strongest: int = 3
    apart: float = 0.8
    usual: float = -2.3
    """The log peak that stands for the rest of the scene before any was seen."""


@dataclass(frozen=True)
class Outlining:
    limits: tuple[float, float] = -0.3, 0.6
    """Of an edge's offset."""
    smoothing: tuple[float, ...] = 0.5, 0.5, 0.3, 0.3
    jitter: tuple[float, ...] = 0.0, 0.0, 0.03, 0.03
    """For a shift along each axis, a growth and a change of shape: its rate, and how much of it is not reported."""
    feedback: tuple[tuple[float, float], ...] = (0.03, 0.7), (0.03, 0.7), (0.08, 0.6), (0.1, 0.1)
    """For the same: the least that the filter is given, and its share of what is beyond that."""
    given_kept: float = 0.995
    settled: float = 4.4
    """The logarithm of the frames after which a track's age says no more."""


@dataclass(frozen=True)
class Departing:
    side_pixels: int = 40
    window: int = 7
    round_trip: float = 1.0
    """Pixels: of the box's mean side, of the flow's window, and by which a point followed there and back may miss."""
    reach: float = 2.6
    inner: float = 0.35
    """In sides of the box: the patch's width, and the radius in which the target's points start."""
    close_frames: int = 4
    """After so many frames, the points are followed on every other."""
    frames: int = 24
    clear: float = 0.6
    """The points are followed for this long, or until the box has moved this far against its surroundings."""
    moving: float = 0.08
    steady: float = 0.3
    """A point moves once it has gone this far, if it had this share of its speed from the start. One that an
    occluder drags along starts later."""
    least_points: int = 4
    share: float = 0.2
    scatter: float = 0.5
    """So many points must move, and agree to within this share of their step."""
    stuck: float = 0.55
    least_slip: float = 0.2
    """A box that has made less than this share of their step, and is this far behind, is on the background."""


@dataclass(frozen=True)
class Originating:
    first: int = 64
    every: int = 20
    """The frame of the first look, and the frames between looks."""
    sizes: tuple[float, ...] = 1.1, 1.45, 1.1, 0.8
    """Where the looks start, by turns, relative to the box. It shrinks more often than it grows."""
    recognised: float = 2.0
    overlap: float = 0.25
    """The evidence, and the overlap with the box, at which what it finds is the target as it was."""
    least: float = 0.07
    scatter: float = 0.1
    frames: int = 3
    """The log size must be off by the least, and by the same to within the scatter, in so many frames in a row."""


@dataclass(frozen=True)
class Recalling:
    snapshots: tuple[int, ...] = 12, 24
    alike: float = -2.0
    """Its snapshot is renewed in these frames, unless there was doubt, or a tracklet with this history touched it."""
    patience: int = 30
    every: tuple[int, int] = 16, 6
    """Frames for which it must not have recognised the track, to search; and between its looks, before and after."""
    tiles: int = 4
    tracklets: int = 3
    plausible: float = -3.0
    least: float = -0.5
    """The evidence for a match to be looked at closely, and for that to be followed into the next frame."""
    frames: int = 8
    lead: float = 5.0
    enough: float = 2.0
    """Over so many frames, a match must lead the track's box by this much, and be this far above 0 and any distractor.
    With less, a target that has turned is given up for a look-alike that has not."""


GATES, LEARNING, LOCAL, SEARCH = Gates(), Learning(), LocalSearch(), WideSearch()
TRACKLETS, ANCHOR, CLUTTER = Linking(), Anchoring(), Cluttering()
COURSE, OUTLINE, DEPARTURE = Coursing(), Outlining(), Departing()
ORIGIN, RECALL = Originating(), Recalling()
