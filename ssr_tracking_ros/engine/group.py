"""Several targets in one stream of images."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from .errors import TrackerError
from .frame import SharedWork
from .result import Result
from .tracker import Tracker

T = TypeVar("T")


def update_all(trackers: Iterable[Tracker], image: np.ndarray, timestamp: float | None = None) -> list[Result]:
    """Each tracker's `update`, on several cores. The camera's motion is measured once, and a GPU gets one batch.

    Input that any of them refuses leaves all of them as they were.
    """
    group = list(trackers)
    if len(set(group)) < len(group):
        raise TrackerError("update_all was given the same tracker twice")
    for tracker in group:
        tracker.check(image, timestamp)
    shared = SharedWork()
    return in_parallel(in_parallel([functools.partial(tracker.begin, image, timestamp, shared) for tracker in group]))


def in_parallel(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Their results, once all have ended. A single job stays on the calling thread."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    futures = [_pool(os.getpid()).submit(job) for job in jobs]
    wait(futures)
    return [future.result() for future in futures]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(os.cpu_count(), "target")
