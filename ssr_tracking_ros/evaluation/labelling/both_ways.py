"""Tracking from both ends of each interval between two keyframes."""

from __future__ import annotations

import logging
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...engine.geometry import Box
from ...engine.history import History
from ...engine.method import Recipe
from ...engine.result import Result, apart
from ...engine.track_set import TrackSet
from ...media.errors import InputError
from ...media.frames import Frame
from .forward import Step
from .keyframes import Keyframes, intervals
from .merging import merge
from .spool import Spool, open_spool


def both_ways(
    steps: Iterable[Step], again: Iterator[Frame], keyframes: Keyframes, recipe: Recipe, on_frame: Callable[[], None]
) -> Iterator[Step]:
    """The steps of a forward pass, each as soon as the backward passes over it are done.

    `again` is a second reading of the same frames, which gives the images of the steps that had to wait.
    """
    ends = intervals(keyframes)
    starts: dict[str, int] = {}  # of the intervals that the forward pass is in
    waiting: deque[int] = deque()

    def release(before: float) -> Iterator[Step]:
        while waiting and waiting[0] <= before:
            number = waiting.popleft()
            results, at_odds = spool.get(number, "results")  # their masks may come from different passes
            yield Step(_reread(again, number), dict(zip(results, apart(results.values()))), at_odds)
            spool.forget(number)

    with open_spool() as spool:
        for step in steps:
            frame = step.frame
            if not starts:
                yield step
            else:
                waiting.append(frame.number)
                spool.put(frame.number, "results", step[1:])
                spool.put_frame(frame)
            if closing := {name: start for name, start in starts.items() if ends[name, start] == frame.number}:
                numbers = [number for number in waiting if min(closing.values()) < number < frame.number]
                _track_back(spool, step, closing, numbers, recipe, on_frame)
                for name, start in closing.items():
                    _keep_better(spool, name, [number for number in numbers if number > start])
                    del starts[name]
            starts.update({name: frame.number for name in step.results if (name, frame.number) in ends})
            yield from release(min(starts.values(), default=frame.number))
        yield from release(np.inf)  # the run ended before their next keyframe


def _track_back(
    spool: Spool, end: Step, starts: Mapping[str, int], numbers: list[int], recipe: Recipe, on_frame: Callable[[], None]
) -> None:
    """The targets whose intervals end in one frame go back together, each as far as its last keyframe."""
    tracks = TrackSet(recipe, History(seconds=0))
    tracks.update(end.frame.image, 0.0)
    for name in starts:
        tracks.start(end.results[name].box, name)
    for number in reversed(numbers):
        for name in tracks.ids:
            if starts[name] >= number:
                tracks.remove(name)
        frame = spool.get_frame(number)
        for name, result in tracks.update(frame.image, -frame.seconds_since(end.frame.stamp)).items():
            velocity = result.velocity and (-result.velocity[0], -result.velocity[1])
            spool.put(number, f"backward {name}", replace(result, velocity=velocity, angle=None))
        on_frame()


def _keep_better(spool: Spool, name: str, numbers: list[int]) -> None:
    def both(number: int) -> tuple[dict[str, Result], frozenset[str], Result]:
        results, at_odds = spool.get(number, "results")
        return results, at_odds, spool.get(number, f"backward {name}")

    if not numbers:
        return
    values = array("d")
    for results, _, backward in map(both, numbers):
        for result in (results[name], backward):
            values.extend((*result.box, result.confidence))
    merged = merge(*np.reshape(values, (-1, 2, 5)).swapaxes(0, 1))
    for number, box, is_backward, is_at_odds in zip(numbers, *merged):
        results, at_odds, backward = both(number)
        results[name] = replace(backward if is_backward else results[name], box=Box(*box.tolist()))
        spool.put(number, "results", (results, at_odds | {name} if is_at_odds else at_odds))


def _reread(frames: Iterator[Frame], number: int) -> Frame:
    logging.disable(logging.WARNING)  # the first reading has reported any damage
    try:
        frame = next((frame for frame in frames if frame.number >= number), None)
    finally:
        logging.disable(logging.NOTSET)
    if frame is None or frame.number != number:
        raise InputError(f"the source changed during the run: frame {number} can no longer be read")
    return frame
