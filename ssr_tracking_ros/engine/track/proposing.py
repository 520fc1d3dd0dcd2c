"""How a frame's time is spent: near the prediction always, and further off the less sure that leaves the track."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..filters.interface import Detection
from ..frame import ImageView
from ..geometry import Box, distance
from ..method import SAME_OBJECT, Proposal
from .appearance import Match
from .course import Course
from .record import Record
from .search import Searcher
from .tiles import Tiles
from .tracklets import Tracklet
from .tuning import GATES, LOCAL, SEARCH, TRACKLETS
from .weighing import Weighed, Weigher


@dataclass(slots=True)
class TrackProposal(Proposal):
    candidates: Sequence[Weighed]
    nearby: Detection
    """Of the region around the prediction."""
    tracklets: list[Tracklet]
    tiles: Tiles
    course: Course | None
    """All three as they stand after this frame's prediction and search."""
    looked_elsewhere: bool
    swept: Sequence[Match]
    """The best match in each tile that was visited."""


def propose(track: Record, frame: ImageView) -> TrackProposal:
    motion, tiles = track.motion, track.tiles
    searcher = Searcher(frame.turned(track.view_angle(track.turn)), track.appearance, motion.relit)
    near = searcher.around(motion.predicted, LOCAL.peaks)
    matches = near + searcher.again(
        near[0], () if track.state.unseen else (*motion.guesses, motion.camera.apply(motion.box))
    )
    known = [one.predicted(motion.camera) for one in track.tracklets]
    weigher = Weigher(track, frame.shape, known)
    winner = weigher.add(matches)

    best = winner.odds if winner else -math.inf
    swept: list[Match] = []
    looks, waiting = divmod(track.frames + 1, 1 if best < 0 else SEARCH.every[best > GATES.sure])
    if track.state.settings.search_tiles and not waiting:
        if track.anchor.is_behind and looks // SEARCH.turn_length % 2:
            searcher = Searcher(
                frame.turned(track.view_angle(track.anchor.turn)), track.anchor.appearance, motion.relit
            )
        further = _revisit(track, searcher, known, 2 if best < 0 else looks % 2)
        if best < 0 or not further:
            swept, tiles = _sweep(track, searcher, best)
            further += _best_new(searcher, swept, [motion.predicted, *(match.box for match in further)], best)
        if searcher.appearance is not track.appearance:
            further = [track.appearance.review(match, motion.relit) for match in further]
        winner = weigher.add(further)
    interrupted = track.state.doubt > SEARCH.interruption or not motion.camera.known
    if winner and interrupted and winner.odds > (GATES.train if motion.camera.known else -math.inf):
        searcher = Searcher(frame.turned(winner.match.detection.angle), track.appearance, motion.relit)
        resized = (searcher.closely(winner.match.box.scaled(size)) for size in SEARCH.other_sizes)
        weigher.add([match for match in resized if match.evidence > SEARCH.resizing])
    course = track.course and _look_along(track.course.predicted(motion.camera, motion.gap), track, frame, weigher)
    return TrackProposal(weigher.candidates, near[0].detection, known, tiles, course, not waiting, swept)


def _look_along(course: Course, track: Record, frame: ImageView, weigher: Weigher) -> Course:
    """Offer what is on the course that the track has left, as the anchor of that time sees it."""
    held = max(weigher.candidates, key=lambda one: one.margin, default=None)
    if not (held and held.margin > 0 and course.is_due(held.match.box, frame.shape, track.motion.gap)):
        return course
    anchor = course.anchor
    searcher = Searcher(frame.turned(track.view_angle(anchor.turn)), anchor.appearance, track.motion.relit)
    others = [one for one in searcher.around(course.box, 2) if one.box.overlap(held.match.box) < TRACKLETS.apart]
    if match := max(others, key=lambda one: one.evidence, default=None):
        course = course.seen(match, anchor.appearance.review(held.match, searcher.relit))
        if not course.is_empty:
            weigher.contest(held, course, match)
    return course


def _revisit(track: Record, searcher: Searcher, known: Sequence[Tracklet], count: int) -> list[Match]:
    """Look at the tracklet that is likeliest to be the target, and then at the distractor that needs it most."""
    shape, predicted = searcher.frame.shape, track.motion.predicted
    away = [one for one in known if one.box.share_in_view(shape) > 0.5 and distance(one.box, predicted) > 1]
    stale, resembling = SEARCH.urgency
    pending = sorted((one for one in away if not one.is_distractor), key=lambda one: stale * one.stale - one.history)
    distractors = sorted(
        (one for one in away if one.is_distractor), key=lambda one: -one.stale - resembling * one.history
    )
    visits = (pending[:1] + distractors[:1])[:count]
    return [searcher.around(one.box)[0] if one.is_distractor else searcher.closely(one.box) for one in visits]


def _sweep(track: Record, searcher: Searcher, best: float) -> tuple[list[Match], Tiles]:
    """The next few tiles: the more, the less likely the `best` candidate so far."""
    frame, predicted, most = searcher.frame, track.motion.predicted, track.state.settings.search_tiles
    count = most if best < GATES.search else min(most, SEARCH.doubtful_tiles) if best < 0 else 1
    colours = None if searcher.relit else searcher.appearance.foreground
    boxes, tiles = track.tiles.for_size(frame, predicted.size).next(frame, colours, predicted, count)
    return searcher.sweep(boxes, predicted if best >= 0 else None), tiles


def _best_new(searcher: Searcher, swept: Sequence[Match], seen: Sequence[Box], best: float) -> list[Match]:
    """The best match that was not `seen` already, if it is of use as a candidate or as a distractor."""
    for match in swept:
        if all(match.box.overlap(box) < SAME_OBJECT for box in seen):
            if match.evidence <= SEARCH.plausible[best >= 0]:
                return [match] * (best > GATES.sure)
            return [searcher.around(match.box)[0] if best > GATES.sure else searcher.closely(match.box)]
    return []
