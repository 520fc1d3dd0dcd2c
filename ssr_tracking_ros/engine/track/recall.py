"""The way back for a track that has settled on something else, and has forgotten its target.

In time even the anchor is renewed from whatever is followed. The origin is not, so it goes on searching.
"""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from ..frame import ImageView
from ..geometry import Box
from .appearance import Match
from .origin import Origin
from .record import Record
from .search import Searcher
from .tiles import Tiles
from .tuning import RECALL, SEARCH


class Recall:
    def __init__(self, origin: Origin, tiles: Tiles) -> None:
        self._origin, self._tiles = origin, tiles
        self._sightings: list[Match] = []
        """Of one object, in the last frames in a row."""

    def search(self, frame: ImageView, track: Record, taken: Sequence[Box]) -> Match | None:
        """The target as it was at first, once it has been seen for long enough apart from the track and the `taken`."""
        origin, motion = self._origin, track.motion
        earlier, self._sightings = self._sightings, []
        origin.doubts += track.state.doubt > 0
        if origin.doubts <= SEARCH.interruption or not (earlier or track.frames % RECALL.every == 0):
            return None
        searcher = Searcher(frame.turned(motion.roll), origin.appearance, motion.relit)
        box = motion.camera.apply(earlier[-1].box) if earlier else self._sweep(searcher, track)
        if box is None:
            return None
        match = searcher.closely(box)
        if match.evidence < RECALL.least or any(match.box.overlap(one) > SEARCH.same for one in (motion.box, *taken)):
            return None
        sightings = [*earlier, match]
        if len(sightings) < RECALL.frames:
            self._sightings = sightings
            return None
        if fmean(one.evidence for one in sightings) < max(RECALL.enough, origin.rival + RECALL.margin):
            return None
        own = searcher.closely(motion.box)
        return None if own.evidence > RECALL.unlike and own.box.overlap(match.box) < SEARCH.same else match

    def _sweep(self, searcher: Searcher, track: Record) -> Box | None:
        frame, size, count = searcher.frame, self._origin.size, min(RECALL.tiles, track.state.settings.search_tiles)
        colours = None if searcher.relit else searcher.appearance.foreground
        near = Box.around(track.motion.box.centre, size)
        boxes, self._tiles = self._tiles.for_size(frame, size).next(frame, colours, near, count)
        return next((match.box for match in searcher.sweep(boxes) if match.evidence > RECALL.plausible), None)
