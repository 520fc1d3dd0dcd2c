"""The way back for a track that has settled on something else, and has forgotten its target.

In time even the anchor is renewed from whatever is followed. A snapshot from the track's first second is not. While it
does not recognise what the track is on, it searches for something that it likes much better.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean

from ..frame import ImageView
from ..geometry import Box
from .anchor import Anchor
from .appearance import Match
from .record import Record
from .search import Searcher
from .tuning import GATES, RECALL, SEARCH


class Recall:
    def __init__(self, track: Record) -> None:
        """From a track that has just been given its box."""
        self._tiles, self._frames, self._is_clear = track.tiles, 0, True
        self._due = self._recognised = RECALL.snapshots[-1]
        """The frames of its next look, and of the last in which what the track is on might have been the target."""
        self._rival = -math.inf
        """The most that a distractor has resembled the target, at the times when the track was recognised."""
        self._contest: list[tuple[Match, float]] = []
        """For the last frames in a row: its match elsewhere, and its evidence for what the track is on."""
        self._remember(track)

    def search(self, frame: ImageView, track: Record, taken: Sequence[Box]) -> Match | None:
        """Call it for each frame. A match of `anchor` that has won against the track, and is none of the `taken`."""
        self._frames, motion = self._frames + 1, track.motion
        if self._is_clear and self._frames <= RECALL.snapshots[-1]:
            self._is_clear = not (track.state.doubt or _is_touched(track))
            if self._is_clear and self._frames in RECALL.snapshots:
                self._remember(track)
        earlier, self._contest = self._contest, []
        if not (track.state.settings.search_tiles and (earlier or self._frames >= self._due)):
            return None
        searcher = Searcher(frame.turned(track.view_angle(self.anchor.turn)), self.anchor.appearance, motion.relit)
        own = searcher.at(motion.box).evidence
        if own > GATES.sure:
            self._recognise(track)
        if own > 0:
            self._recognised = self._frames
        is_strange = self._frames - self._recognised > RECALL.patience
        self._due = self._frames + RECALL.every[is_strange]
        if not is_strange:
            return None
        box = motion.camera.apply(earlier[-1][0].box) if earlier else self._best_elsewhere(searcher, track)
        match = box and searcher.closely(box)
        if not match or match.evidence < RECALL.least or not _is_apart(match.box, (motion.box, *taken)):
            return None
        contest = [*earlier, (match, own)]
        if len(contest) < RECALL.frames:
            self._contest = contest
            return None
        theirs, ours = fmean(one.evidence for one, _ in contest), fmean(evidence for _, evidence in contest)
        return match if theirs > max(max(self._rival, 0.0) + RECALL.enough, ours + RECALL.lead) else None

    def _remember(self, track: Record) -> None:
        self.anchor = Anchor(track.appearance.snapshot(), track.turn)
        self._recognise(track)

    def _recognise(self, track: Record) -> None:
        """The track is on the target, so what it takes for distractors are that. Later, they may be the target."""
        self.anchor.appearance.copy_distractors(track.appearance)
        self._rival = max([self._rival, *(one.resemblance for one in track.tracklets if one.resemblance is not None)])
        self._size = track.motion.box.size

    def _best_elsewhere(self, searcher: Searcher, track: Record) -> Box | None:
        frame, own = searcher.frame, track.motion.box
        colours = None if searcher.relit else searcher.appearance.foreground
        tiles = self._tiles.for_size(frame, self._size)
        boxes, self._tiles = tiles.next(frame, colours, Box.around(own.centre, self._size), RECALL.tiles)
        known = [one.box for one in track.tracklets if one.box.share_in_view(frame.shape) > 0.5]
        matches = searcher.sweep(boxes) + [searcher.around(box)[0] for box in known[: RECALL.tracklets]]
        plausible = [one for one in matches if one.evidence > RECALL.plausible and _is_apart(one.box, [own])]
        return max(plausible, key=lambda one: one.evidence).box if plausible else None


def _is_apart(box: Box, others: Sequence[Box]) -> bool:
    return all(box.overlap(other) < SEARCH.same for other in others)


def _is_touched(track: Record) -> bool:
    """By a look-alike, with which it may have been swapped."""
    return any(one.history > RECALL.alike and one.box.overlap(track.motion.box) > 0 for one in track.tracklets)
