"""Every tracker on every sequence: in parallel, and resuming where an earlier run stopped."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import joblib

from ..engine.errors import TrackerError
from ..media.errors import InputError
from ..media.progress import frame_progress
from .contenders import Contender
from .runs import Results, Run, run
from .sequences import Sequence, by_recording

CONNECT_SECONDS = 10


def run_all(
    contenders: list[Contender], sequences: list[Sequence], results: Results, jobs: int = -1, cluster: str | None = None
) -> list[str]:
    """Make and store the runs that `results` lacks. Returns a line for each that could not be made."""
    distinct = {repr(one.identity()): one for one in reversed(contenders)}.values()
    pairs = [(one, targets) for targets in by_recording(sequences) for one in reversed(distinct)]
    missing = [(one, targets) for one, targets in pairs if not all(results.load(one, each) for each in targets)]
    if len(missing) < len(pairs):
        print(f"reusing {len(pairs) - len(missing)} of {len(pairs)} runs from {results.folder}", file=sys.stderr)
    if not missing:
        return []
    failures = []
    frames = sum(sequence.length for _, targets in missing for sequence in targets)
    workers = min(joblib.effective_n_jobs(jobs), len(missing))
    with _backend(workers, cluster), frame_progress(frames) as progress:
        on_frame = progress.update if workers == 1 and cluster is None else None  # other processes report whole runs
        tasks = (joblib.delayed(_attempt)(place, *pair, on_frame) for place, pair in enumerate(missing))
        for place, outcome in joblib.Parallel(return_as="generator_unordered", batch_size=1)(tasks):
            contender, targets = missing[place]
            if isinstance(outcome, str):
                failures.append(f"{contender.name} on {targets[0].recording or targets[0].name}: {outcome}")
            else:
                for sequence, finished in zip(targets, outcome):
                    results.save(contender, sequence, finished)
            progress.update(0 if on_frame else sum(sequence.length for sequence in targets))
    return sorted(failures)


def _attempt(
    place: int, contender: Contender, targets: list[Sequence], on_frame: Callable[[int], object] | None
) -> tuple[int, list[Run] | str]:
    """One bad sequence must not end hours of work on the others."""
    try:
        return place, run(contender, targets, on_frame)
    except (InputError, TrackerError, OSError) as error:
        return place, str(error)


@contextmanager
def _backend(workers: int, cluster: str | None) -> Iterator[None]:
    if cluster is None:
        with joblib.parallel_config(n_jobs=workers):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask; install this package with its [cluster] extra") from None
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {cluster}: {error}") from None
    with client:
        if not client.nthreads():
            raise InputError(f"the Dask cluster at {cluster} has no workers")
        with joblib.parallel_config("dask", n_jobs=-1):
            yield
