"""The loop of `ssr-tracking track`."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from ..engine.errors import ImageError
from ..engine.geometry import Box
from ..engine.history import History
from ..engine.result import Result, Status
from ..engine.track_set import TrackSet
from ..evaluation.contenders import Preset
from ..media.errors import InputError
from ..media.frames import Frame, Source
from ..media.progress import frame_progress
from ..media.scene import Scene
from .interrupts import stop_requests
from .options import parse_box
from .outputs import open_outputs
from .picker import pick_boxes

log = logging.getLogger(__name__)


def named_boxes(texts: Iterable[str]) -> dict[str, Box]:
    """`X,Y,W,H` or `ID=X,Y,W,H` for each target. One without an id gets its place in the list, from 1."""
    boxes: dict[str, Box] = {}
    for place, text in enumerate(texts, 1):
        name, _, numbers = text.rpartition("=")
        name = name or str(place)
        if name in boxes:
            raise InputError(f"two boxes have the id {name!r}")
        boxes[name] = parse_box(numbers)
    return boxes


def first_boxes(source: Source, first: Frame) -> dict[str, Box]:
    """The targets where none was given: the built-in scene's own, or what the user drags."""
    boxes = [source.box(first.number)] if isinstance(source, Scene) else pick_boxes(first.image)
    if not boxes:
        raise InputError("no box was drawn")
    if not isinstance(source, Scene):
        print("to repeat this run:", *(f"--box {','.join(f'{v:g}' for v in box)}" for box in boxes), file=sys.stderr)
    return {str(place): Box(*(float(f"{value:g}") for value in box)) for place, box in enumerate(boxes, 1)}


def track_source(
    source: Source,
    preset: Preset,
    boxes: Mapping[str, Box],
    outputs: Sequence[Path],
    start: float = 0.0,
    duration: float | None = None,
) -> bool:
    """Track, write the outputs and print a summary. False if the user stopped it early."""
    frames = source.frames(start, duration)
    first = next(frames)
    boxes = boxes or first_boxes(source, first)
    tracks = TrackSet(preset.load(), History(seconds=0))
    tracks.update(first.image, 0.0)
    for name, box in boxes.items():
        tracks.start(box, name)
    statuses: dict[str, Counter[Status]] = {name: Counter() for name in boxes}
    with stop_requests() as stop, ExitStack() as stack:
        # Only now, so that a refused box or source replaces nothing.
        writers = open_outputs(stack, outputs, source, tracks.targets, preset.name)
        steps = chain([(first, tracks.results)], _updates(tracks, frames, first.stamp))
        shown = bool(outputs) or (sys.stderr.isatty() and not sys.stdout.isatty())  # not among the rows of the table
        progress = stack.enter_context(frame_progress(source.count_between(start, duration), shown))
        for frame, results in steps:
            progress.update()
            for write in writers:
                write(frame, results)
            for name, result in results.items():
                statuses[name][result.status] += 1
            if stop.is_set():
                break
    for name, counts in statuses.items():
        shares = ", ".join(f"{counts[status]} {status.name}" for status in reversed(Status))
        print(f"target {name}: {counts.total()} frames, {shares}", file=sys.stderr)
    if outputs:
        print("stopped early; wrote" if stop.is_set() else "wrote", ", ".join(map(str, outputs)), file=sys.stderr)
    return not stop.is_set()


def _updates(tracks: TrackSet, frames: Iterable[Frame], origin: int) -> Iterator[tuple[Frame, dict[str, Result]]]:
    reported = ""
    for frame in frames:
        try:
            results = tracks.update(frame.image, frame.seconds_since(origin))
        except ImageError as error:
            if str(error) != reported:
                log.warning("skipping frames from %d: %s", frame.number, error)
            reported = str(error)
            continue
        reported = ""
        yield frame, results
