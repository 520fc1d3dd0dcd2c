"""Where a person has said that each target is, or that it is gone."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ...engine.errors import TrackerError
from ...engine.geometry import Box, Point, checked_box
from ...engine.track_set import check_id
from ...media.errors import InputError
from ...media.frames import Frame, Source
from ..label_rows import by_target, read_rows

log = logging.getLogger(__name__)


class Keyframe(NamedTuple):
    place: Box | Point | None
    """None ends the target."""
    origin: str = ""
    """The file and line that it comes from."""

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Adds its origin to what the engine says against it."""
        try:
            yield
        except TrackerError as error:
            raise InputError(f"{self.origin}: {error}" if self.origin else str(error)) from None


Keyframes = dict[str, dict[int, Keyframe]]
"""For each id, by frame, rising."""


def read_keyframes(path: Path) -> Keyframes:
    """A label file with a frame column. Without ids, its target is 1.

    In a table from `track`, a LOST or OCCLUDED row counts if it stands alone, since someone chose to keep it. Those
    beside a row for the next frame or the last are the tracker's own guesses.
    """
    rows = read_rows(path).rows
    if rows[0].frame is None:
        raise InputError(f"{path} needs a header with a frame column, such as frame,id,x,y,width,height")
    if 0 < max((value for row in rows for value in row.box if math.isfinite(value)), default=0) <= 1:
        raise InputError(f"{path} seems to give shares of the image; boxes must be in pixels")
    keyframes: Keyframes = {}
    kept, dropped = [], []
    for name, own in by_target(path, rows).items():
        with Keyframe(None, f"{path}, line {next(iter(own.values())).line}").blamed():
            check_id(name)
        for frame, row in own.items():
            if row.is_guess and (frame - 1 in own or frame + 1 in own):
                dropped.append(row.line)
            elif not row.is_ignored:
                kept += [row.line] * row.is_guess
                box = None if math.isnan(row.box[0]) else Box(*row.box)
                keyframes.setdefault(name or "1", {})[frame] = Keyframe(box, f"{path}, line {row.line}")
    for lines, fate in ((kept, "taken as true boxes"), (dropped, "left out as guesses")):
        if lines:
            advice = "set those you corrected to TRACKING, and delete the others"
            log.warning(
                "%s: %d LOST or OCCLUDED rows, from line %d, are %s; %s", path, len(lines), min(lines), fate, advice
            )
    return keyframes


def fitted(keyframes: Keyframes, starts: Mapping[str, Box | Point], source: Source, first: Frame) -> Keyframes:
    """With the targets of the first tracked frame, and without what precedes it. Refuses what cannot apply."""
    last = max((max(own) for own in keyframes.values()), default=0)
    if keyframes and last >= (source.count or 0) and last >= (count := sum(1 for _ in source.packets())):
        origin = next(own[last].origin for own in keyframes.values() if last in own)
        raise InputError(f"{origin}: there is no frame {last}; those of {source.name} are 0 to {count - 1}")
    joined = {name: {first.number: Keyframe(place)} for name, place in starts.items()}
    for name, own in keyframes.items():
        if name in starts and first.number in own:
            raise InputError(f"{own[first.number].origin}: target {name} is also given on the command line")
        for frame, keyframe in own.items():
            if frame >= first.number:
                joined.setdefault(name, {})[frame] = keyframe
                with keyframe.blamed():
                    if keyframe.place:
                        checked_box(keyframe.place, first.image.shape)
    if not any(keyframe.place for own in joined.values() for keyframe in own.values()):
        raise InputError(f"no keyframe has a box in or after frame {first.number}, the first that is tracked")
    if early := sum(frame < first.number for own in keyframes.values() for frame in own):
        log.warning("%d keyframes are left out: they precede frame %d, the first that is tracked", early, first.number)
    return joined


def intervals(keyframes: Keyframes) -> dict[tuple[str, int], int]:
    """For each id and frame that has a box, the frame of its next keyframe, if that has one too and is not adjacent."""
    return {
        (name, start): end
        for name, own in keyframes.items()
        for start, end in pairwise(own)
        if own[start].place and own[end].place and end > start + 1
    }
