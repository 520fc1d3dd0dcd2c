"""The loop of `ssr-tracking track`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from ..engine.click import guess_box
from ..engine.geometry import Box, Point
from ..evaluation.contenders import Preset
from ..evaluation.labelling.both_ways import both_ways
from ..evaluation.labelling.forward import ForwardPass, Step
from ..evaluation.labelling.keyframes import Keyframes, fitted, intervals
from ..evaluation.labelling.review import Review
from ..media.errors import InputError
from ..media.frames import Frame, Source
from ..media.progress import frame_progress
from ..media.scene import Scene
from .interrupts import stop_requests
from .options import parse_box, parse_point
from .outputs import open_outputs
from .picker import pick_boxes


@dataclass(frozen=True)
class Job:
    preset: Preset
    starts: Mapping[str, Box | Point]
    """In the first frame that is tracked."""
    keyframes: Keyframes | None
    both_ways: bool
    start: float
    duration: float | None


class _Stopped(Exception):
    """The user asked to stop."""


def named_places(boxes: Iterable[str], points: Iterable[str]) -> dict[str, Box | Point]:
    """Each may begin with `ID=`. One without an id gets its place in the list, from 1, with the boxes first."""
    places: dict[str, Box | Point] = {}
    texts: list[tuple[str, Callable[[str], Box | Point]]] = [
        *((text, parse_box) for text in boxes),
        *((text, parse_point) for text in points),
    ]
    for place, (text, parse) in enumerate(texts, 1):
        name, _, numbers = text.rpartition("=")
        name = name or str(place)
        if name in places:
            raise InputError(f"two boxes or points have the id {name!r}")
        places[name] = parse(numbers)
    return places


def first_boxes(source: Source, first: Frame, box_at: Callable[[np.ndarray, Point], Box] = guess_box) -> dict[str, Box]:
    """The targets where none was given: the built-in scene's own, or what the user chooses."""
    boxes = [source.box(first.number)] if isinstance(source, Scene) else pick_boxes(first.image, box_at)
    if not boxes:
        raise InputError("no box was drawn")
    if not isinstance(source, Scene):
        print("to repeat this run:", *(f"--box {','.join(f'{v:g}' for v in box)}" for box in boxes), file=sys.stderr)
    return {str(place): Box(*(float(f"{value:g}") for value in box)) for place, box in enumerate(boxes, 1)}


def track_source(source: Source, job: Job, outputs: Sequence[Path]) -> bool:
    """Track, write the outputs and print a summary. False if the user stopped it early."""
    if job.keyframes is not None and source.is_live:
        raise InputError(f"{source.name} is live, and keyframes need a recording")
    frames = source.frames(job.start, job.duration)
    first, recipe = next(frames), job.preset.load()
    starts = job.starts if job.starts or job.keyframes is not None else first_boxes(source, first, recipe.box_at)
    keyframes = fitted(job.keyframes or {}, starts, source, first)
    forward, review = ForwardPass(recipe, keyframes), Review()
    later = forward.steps(chain([first], frames))
    opening = next(later)
    total = source.count_between(job.start, job.duration)
    ends = intervals(keyframes) if job.both_ways else {}

    def count_frame() -> None:
        progress.update()
        if stop.is_set():
            raise _Stopped

    def counted() -> Iterator[Step]:
        for step in chain([opening], later):
            yield step
            count_frame()

    with stop_requests() as stop, ExitStack() as stack, suppress(_Stopped):
        # Only now, so that a refused box or source replaces nothing.
        writers = open_outputs(stack, outputs, source, list(keyframes), forward.targets, job.preset.name)
        shown = bool(outputs) or (sys.stderr.isatty() and not sys.stdout.isatty())  # not among the rows of the table
        progress = stack.enter_context(
            frame_progress(total and total + _frames_back(ends, first.number + total), shown)
        )
        again = source.frames(job.start, job.duration)
        for step in both_ways(counted(), again, keyframes, recipe, count_frame) if ends else counted():
            for write in writers:
                write(step.frame, step.results)
            review.add(step)
            if stop.is_set():
                break
    print(
        *review.lines() or ["no target was tracked: the run ended before its first keyframe"], sep="\n", file=sys.stderr
    )
    if outputs:
        print("stopped early; wrote" if stop.is_set() else "wrote", ", ".join(map(str, outputs)), file=sys.stderr)
    return not stop.is_set()


def _frames_back(ends: Mapping[tuple[str, int], int], limit: int) -> int:
    """How many the backward passes go through: one pass for each frame in which intervals end."""
    earliest: dict[int, int] = {}
    for (_, start), end in ends.items():
        earliest[end] = min(start, earliest.get(end, start))
    return sum(end - start - 1 for end, start in earliest.items() if end < limit)
