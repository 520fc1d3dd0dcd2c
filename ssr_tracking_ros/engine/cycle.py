"""One frame for any number of targets: predict, propose, assign, commit."""

from __future__ import annotations

import functools
import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from .association import assign
from .frame import checked_image
from .kernels.gil import take_turns
from .result import Result
from .scene import STILL, CameraChange, Scene
from .target import Target
from .timing import checked_time


def advance(targets: Sequence[Target], image: np.ndarray, timestamp: float | None = None) -> list[Result | Exception]:
    """Each target's result, or the unexpected error that stopped it; the others go on.

    Input that any target refuses is raised, and leaves all of them as they were.
    """
    pixels, time = checked_image(image), checked_time(timestamp)
    for target in targets:
        target.check_shape(pixels)

    scene = None
    changes: dict[Scene | None, CameraChange] = {None: STILL}
    for target in targets:
        if target.scene and target.scene not in changes:
            scene = scene or Scene(pixels)
            changes[target.scene] = scene.since(target.scene)

    # Proposing costs most for a target in doubt, which searches; committing for a sure one, which learns.
    doubts = [-target.result.confidence for target in targets]
    outcomes = _for_each([(target.propose, pixels, scene, changes[target.scene], time) for target in targets], doubts)
    rows, proposals, zooms = [], [], []
    for row, outcome in enumerate(outcomes):
        if not isinstance(outcome, Exception):
            rows.append(row)
            proposals.append(outcome)
            zooms.append(targets[row].zoom(pixels))
    chosen = assign(proposals, zooms)
    boxes = [one.box.zoomed(zoom) for one, zoom in zip(chosen, zooms) if one]

    commits, place = [], 0
    for row, proposal, one in zip(rows, proposals, chosen):
        taken = boxes[:place] + boxes[place + 1 :] if one else boxes
        commits.append((targets[row].commit, pixels, proposal, one, taken))
        place += one is not None
    for row, outcome in zip(rows, _for_each(commits, [-doubts[row] for row in rows])):
        outcomes[row] = outcome
    return outcomes


def _for_each(calls: Sequence[tuple[Any, ...]], costs: Sequence[float]) -> list[Any]:
    """What each (function, *arguments) returned or raised. The calling thread works too, and alone on one core.

    Those that are likely to cost most go first, so that no thread is left alone with a long one.
    """
    outcomes: list[Any] = [None] * len(calls)
    waiting = deque(sorted(enumerate(calls), key=lambda job: -costs[job[0]]))
    helpers = min(len(calls), _cores()) - 1 if len(calls) > 1 else 0
    if not helpers:
        _work(waiting, outcomes)
        return outcomes
    helping = [_pool(os.getpid()).submit(_work_by_turns, waiting, outcomes) for _ in range(helpers)]
    try:
        _work_by_turns(waiting, outcomes)
    finally:  # no thread may go on reading the caller's image
        waiting.clear()
        wait([future for future in helping if not future.cancel()])
    return outcomes


def _work_by_turns(waiting: deque[tuple[int, tuple[Any, ...]]], outcomes: list[Any]) -> None:
    take_turns(True)
    try:
        _work(waiting, outcomes)
    finally:
        take_turns(False)


def _work(waiting: deque[tuple[int, tuple[Any, ...]]], outcomes: list[Any]) -> None:
    while waiting:
        try:
            index, (job, *arguments) = waiting.popleft()
        except IndexError:  # another thread took the last
            return
        try:
            outcomes[index] = job(*arguments)
        except Exception as error:
            outcomes[index] = error


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(os.cpu_count(), "target")
