"""One frame for any number of targets: predict, propose, assign, commit."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from .association import assign
from .frame import checked_image
from .method import Proposal
from .result import Result
from .scene import STILL, Scene
from .target import Target
from .timing import checked_time

T = TypeVar("T")


def advance(targets: Sequence[Target], image: np.ndarray, timestamp: float | None = None) -> list[Result | Exception]:
    """Each target's result, or the unexpected error that stopped it; the others go on.

    Input that any target refuses is raised, and leaves all of them as they were.
    """
    pixels, time = checked_image(image), checked_time(timestamp)
    for target in targets:
        target.check_shape(pixels)

    earlier = {target.scene for target in targets if target.scene}
    scene = Scene(pixels) if earlier else None
    changes = {previous: scene.since(previous) for previous in earlier if scene}
    for target in targets:
        target.predict(pixels, scene, changes[target.scene] if target.scene else STILL, time)

    proposed = _for_each(lambda target: target.propose(pixels), targets)
    proposals = {target: made for target, made in proposed.items() if isinstance(made, Proposal)}
    zooms = [target.zoom(pixels) for target in proposals]
    chosen = dict(zip(proposals, assign(list(proposals.values()), zooms)))
    boxes = {target: one.box.zoomed(zoom) for (target, one), zoom in zip(chosen.items(), zooms) if one}

    def commit(target: Target) -> Result:
        taken = [box for other, box in boxes.items() if other is not target]
        return target.commit(pixels, proposals[target], chosen[target], taken)

    results = _for_each(commit, list(proposals))
    return [made if isinstance(made, Exception) else results[target] for target, made in proposed.items()]


def _for_each(job: Callable[[Target], T], targets: Sequence[Target]) -> dict[Target, T | Exception]:
    """On several cores; a single target stays on the calling thread."""

    def attempt(target: Target) -> T | Exception:
        try:
            return job(target)
        except Exception as error:
            return error

    return dict(zip(targets, map(attempt, targets) if len(targets) < 2 else _pool(os.getpid()).map(attempt, targets)))


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(os.cpu_count(), "target")
