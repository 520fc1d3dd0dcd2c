"""A detector starts, corrects and retires the targets of a track set. Its boxes come late, and without ids."""

from __future__ import annotations

import contextlib
import math
import threading
from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from .errors import BoxError, TrackerError
from .follower import Report
from .frame import checked_image
from .geometry import Box, checked_box
from .history import Capture
from .method import SAME_OBJECT
from .result import Status
from .track_set import TrackSet


@dataclass(frozen=True)
class HandOffTuning:
    """A match's cost is the sum of three squared distances, each over its spread."""

    place: float = 0.2
    """Between the centres, in the box's width and height, for a target that is seen."""
    wander: float = 0.5
    """What each second unseen adds to that, in mean sides."""
    velocity_seconds: float = 0.7
    steady_seconds: float = 1.5
    """The detections' velocity is averaged over the first, and extrapolated for at most the second."""
    size: float = 0.2
    """Between the logarithms of the longer sides."""
    colours: float = 0.2
    """The Hellinger distance between the colours of the detection, and of those that matched the target before."""
    other_colours: float = 9.0
    """The most that colours cost. It is within the gate, since the light may change."""
    colour_rate: float = 0.3
    gate: float = 16.0
    other_class: float = 6.0
    """Added where the classes differ, since a detector may waver between two."""
    good_overlap: float = 0.75
    """A seen target that overlaps its detection more is left alone: the detector's box jitters too."""
    drifted_overlap: float = 0.5
    """One that overlaps less has left its object, so the frames since are tracked again."""
    correction_seconds: float = 0.3
    """The least time between corrections of one target."""
    most_detections: int = 128
    remembered_frames: int = 1024


HAND_OFF = HandOffTuning()


class Detection(NamedTuple):
    box: Box
    class_id: str = ""
    score: float = 1.0


class Rules(NamedTuple):
    """What the user has chosen. The times are in seconds of the stream."""

    classes: Collection[str] = ()
    """Empty: all."""
    start_score: float = 0.5
    max_targets: int = 8
    lost_seconds: float = 2.0
    undetected_seconds: float = 1.4
    protected: str = ""
    """An id that counts as a person's choice."""


class _Sighting(NamedTuple):
    frame: int
    box: Box


@dataclass
class _Known:
    """What the hand-off knows of one target."""

    is_chosen: bool
    """By a person."""
    seen: float
    detected: float
    corrected: float
    sightings: deque[_Sighting] = field(default_factory=lambda: deque(maxlen=HAND_OFF.remembered_frames))
    guess: Box | None = None
    """Where it is thought to be, while it is not seen."""
    is_lost: bool = False
    votes: Counter[str] = field(default_factory=Counter)
    colours: np.ndarray | None = None
    last_match: Box | None = None
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """Of the detections that it matched, in pixels a second."""

    @property
    def class_id(self) -> str:
        return self.votes.most_common(1)[0][0] if self.votes else ""

    def box_in(self, frame: int) -> Box:
        """Between its sightings, which have gaps while it starts and while it is hidden."""
        after = None
        for before in reversed(self.sightings):
            if before.frame <= frame:
                if after is None:
                    return self.guess if self.guess and before.frame < frame else before.box
                share = (frame - before.frame) / (after.frame - before.frame)
                return Box(*(a + share * (b - a) for a, b in zip(before.box, after.box)))
            after = before
        return self.sightings[0].box

    def cost(self, box: Box, detection: Detection, colours: np.ndarray, now: float) -> float:
        """Of the match with a detection of the frame in which it was at `box`."""
        unseen = now - self.seen if self.guess else 0.0
        cost = _apart(box, detection.box, unseen)
        if self.last_match:  # its track may have drifted since, while the object went on
            undetected = now - self.detected
            expected = self.last_match.moved(self.velocity * min(undetected, HAND_OFF.steady_seconds))
            cost = min(cost, _apart(expected, detection.box, undetected))
        if self.colours is not None:
            cost += min((1 - np.sqrt(self.colours * colours).sum()) / HAND_OFF.colours**2, HAND_OFF.other_colours)
        return cost + HAND_OFF.other_class * bool(self.votes and detection.class_id != self.class_id)

    def confirm(self, detection: Detection, colours: np.ndarray, now: float) -> None:
        if self.last_match and now > self.detected:
            step = np.subtract(detection.box.centre, self.last_match.centre) / (now - self.detected)
            rate = min(1.0, (now - self.detected) / HAND_OFF.velocity_seconds)
            self.velocity = self.velocity + rate * (step - self.velocity)
        self.votes.update({detection.class_id: max(detection.score, 1e-3)})
        self.detected, self.last_match, before = now, detection.box, colours if self.colours is None else self.colours
        self.colours = before + HAND_OFF.colour_rate * (colours - before)

    def place(self, frame: int, box: Box, now: float) -> None:
        """What was tracked after that frame is replayed from this box, so it no longer holds."""
        while self.sightings and self.sightings[-1].frame >= frame:
            self.sightings.pop()
        self.sightings.append(_Sighting(frame, box))
        self.seen, self.corrected, self.guess, self.is_lost = now, now, None, False


class HandOff:
    """A target that a person chose gets its class and small corrections, and is never retired or moved elsewhere.

    One thread may `record` while another does the rest.
    """

    def __init__(self, tracks: TrackSet) -> None:
        self._tracks = tracks
        self._known: dict[str, _Known] = {}
        self._lock = threading.Lock()
        self._present: Capture | None = None
        self._now = self._last_taken = 0.0

    @property
    def classes(self) -> dict[str, str]:
        with self._lock:
            return {target_id: known.class_id for target_id, known in self._known.items()}

    def record(self, capture: Capture, seconds: float, reports: Sequence[Report], rules: Rules) -> None:
        """Call it with each frame that is tracked. `seconds` never run backwards."""
        with self._lock:
            self._present, self._now = capture, seconds
            for report in reports:
                if not (known := self._known.get(report.id)):
                    continue
                status = report.result.status
                known.guess, known.is_lost = report.result.box, status is Status.LOST
                if status is Status.TRACKING:
                    known.seen, known.guess = seconds, None
                    if capture.index > known.sightings[-1].frame:
                        known.sightings.append(_Sighting(capture.index, report.result.box))
                elif known.is_lost and seconds - known.seen > rules.lost_seconds and report.id in self._own(rules):
                    self._retire(report.id)

    def choose(self, target_id: str, box: Box, capture: Capture, is_new: bool, rules: Rules) -> None:
        """A person has started or corrected a target. The detector's give way, on that object or for room."""
        with self._lock:
            if is_new or target_id not in self._known:
                self._known[target_id] = _Known(True, self._now, self._now, self._now)
            chosen = self._known[target_id]
            chosen.is_chosen = True
            chosen.place(capture.index, box, self._now)
            for other, known in self._own(rules).items():
                if known.box_in(capture.index).overlap(box) > SAME_OBJECT:
                    chosen.votes.update(known.votes)
                    self._retire(other)
            if len(self._tracks.ids) > rules.max_targets and (own := self._own(rules)):
                self._retire(min(own, key=lambda name: (own[name].seen, own[name].detected)))

    def rename(self, target_id: str, new_id: str) -> None:
        """Renames it in the track set too. To name a target is to choose it."""
        with self._lock:
            self._tracks.rename(target_id, new_id)
            if target_id in self._known:
                self._known[new_id] = self._known.pop(target_id)
                self._known[new_id].is_chosen = True

    def has_spare(self, rules: Rules) -> bool:
        """Whether one of the detector's targets can make room for a person's."""
        with self._lock:
            return bool(self._own(rules))

    def take(self, detections: Sequence[Detection], capture: Capture, rules: Rules) -> int:
        """All the detections of one frame. Returns how many could not be started for lack of room."""
        pixels = checked_image(capture.read())
        wanted = [one for one in detections if not rules.classes or one.class_id in rules.classes]
        wanted = sorted(wanted, key=lambda one: -one.score)[: HAND_OFF.most_detections]
        found = [one for one in wanted if _is_trackable(one.box, pixels.shape)]
        colours = [_colours(pixels, one.box) for one in found]
        with self._lock:
            own, present = self._own(rules), max(capture, self._present or capture, key=lambda frame: frame.index)
            boxes = {target_id: known.box_in(capture.index) for target_id, known in self._known.items()}
            matches, corrections = self._match(boxes, found, colours, own), []
            for target_id, number in matches.items():
                known, (box, _, score) = self._known[target_id], found[number]
                known.confirm(found[number], colours[number], self._now)
                if self._now - known.corrected < HAND_OFF.correction_seconds or score < rules.start_score:
                    continue
                if known.guess or box.overlap(boxes[target_id]) < HAND_OFF.drifted_overlap:
                    corrections.append((target_id, box, capture))
                elif box.overlap(boxes[target_id]) < HAND_OFF.good_overlap:
                    # Its motion since is known, so the present frame takes the correction, and nothing is replayed.
                    moved = _carried(box, boxes[target_id], known.box_in(present.index))
                    corrections.append((target_id, moved, present))
            for target_id, known in own.items():
                if self._now - known.detected > rules.undetected_seconds and known.detected < self._last_taken:
                    self._retire(target_id)
            self._last_taken = self._now
            taken = [found[number].box for number in matches.values()]
            taken += [boxes[name] for name, known in self._known.items() if name not in matches and not known.guess]
            awaited = self._awaited(own, rules)
        for target_id, box, frame in corrections:
            self._correct(target_id, box, frame)
        refused = 0
        for one, its_colours in zip(found, colours):
            is_free = all(one.box.overlap(box) <= SAME_OBJECT for box in taken)
            if is_free and one.score >= rules.start_score and not awaited & {"", one.class_id}:
                refused += not self._start(one, its_colours, capture, rules)
                taken.append(one.box)
        return refused

    def _own(self, rules: Rules) -> dict[str, _Known]:
        """The detector's targets. It also forgets those that are gone from the track set."""
        ids = self._tracks.ids
        self._known = {name: known for name, known in self._known.items() if name in ids}
        return {name: known for name, known in self._known.items() if not known.is_chosen and name != rules.protected}

    def _awaited(self, own: Collection[str], rules: Rules) -> set[str]:
        """The classes of a person's targets that have just vanished. A new target could take the place of one."""
        return {
            known.class_id
            for name, known in self._known.items()
            if name not in own and known.guess and self._now - known.seen <= rules.lost_seconds
        }

    def _match(
        self, boxes: dict[str, Box], found: Sequence[Detection], colours: Sequence[np.ndarray], own: Collection[str]
    ) -> dict[str, int]:
        """For each target that has one, the number of its detection."""
        names, gains = list(boxes), np.zeros((len(boxes), len(found)))
        for row, name in enumerate(names):
            known, box = self._known[name], boxes[name]
            for column, one in enumerate(found):
                if name in own or (not known.guess and box.overlap(one.box) > SAME_OBJECT):
                    gains[row, column] = max(0.0, HAND_OFF.gate - known.cost(box, one, colours[column], self._now))
        pairs = zip(*linear_sum_assignment(gains, maximize=True))
        return {names[row]: int(column) for row, column in pairs if gains[row, column]}

    def _correct(self, target_id: str, box: Box, capture: Capture) -> None:
        try:
            self._tracks.correct(box, target_id, capture)
        except TrackerError:  # it has left the image since, or is gone
            return
        with self._lock:
            if known := self._known.get(target_id):
                known.place(capture.index, box, self._now)

    def _start(self, detection: Detection, colours: np.ndarray, capture: Capture, rules: Rules) -> bool:
        """Returns whether there was room. A target that is LOST makes it."""
        with self._lock:
            lost = {name: known.seen for name, known in self._own(rules).items() if known.is_lost}
            if len(self._tracks.ids) >= rules.max_targets and lost:
                self._retire(min(lost, key=lost.__getitem__))
        if len(self._tracks.ids) >= rules.max_targets:
            return False
        try:
            target_id = self._tracks.start(detection.box, "", capture)
        except BoxError:  # blank
            return True
        with self._lock:
            known = self._known[target_id] = _Known(False, self._now, self._now, self._now)
            known.confirm(detection, colours, self._now)
            known.place(capture.index, detection.box, self._now)
        return True

    def _retire(self, target_id: str) -> None:
        del self._known[target_id]
        with contextlib.suppress(TrackerError):  # a person has removed it meanwhile
            self._tracks.remove(target_id)


def _is_trackable(box: Box, shape: Sequence[int]) -> bool:
    try:
        return bool(checked_box(box, shape))
    except BoxError:
        return False


def _apart(expected: Box, found: Box, seconds: float) -> float:
    """Twice the negative log likelihood of a box that many seconds after its last sighting, less a perfect match's."""
    spreads = HAND_OFF.place * np.array(found.size) + HAND_OFF.wander * seconds * math.sqrt(found.area)
    offsets = np.subtract(found.centre, expected.centre) / spreads
    growth = math.log(max(found.size) / max(expected.size)) / HAND_OFF.size
    return float(offsets @ offsets + growth**2 + 2 * math.log(spreads.prod() / found.area / HAND_OFF.place**2))


def _carried(box: Box, then: Box, now: Box) -> Box:
    """`box`, moved and scaled as the target was from `then` to `now`."""
    return box.moved(np.subtract(now.centre, then.centre)).scaled(math.sqrt(now.area / then.area))


def _colours(pixels: np.ndarray, box: Box) -> np.ndarray:
    """Histograms of the upper, middle and lower third of the box's middle, which together sum to 1."""
    x, y, width, height = Box.around(box.centre, (0.6 * box.width, 0.9 * box.height)).clipped(pixels.shape)
    top, left = min(int(y), pixels.shape[0] - 1), min(int(x), pixels.shape[1] - 1)
    part = pixels[top : top + max(1, round(height)), left : left + max(1, round(width))]
    levels = np.atleast_3d(cv2.resize(np.array(part), (16, 48), interpolation=cv2.INTER_AREA)) // 32
    bins = (levels * np.array([64, 8, 1])).sum(axis=2) + 512 * (np.arange(48) // 16)[:, None]
    return np.asarray(np.bincount(bins.ravel(), minlength=3 * 512) / bins.size)
