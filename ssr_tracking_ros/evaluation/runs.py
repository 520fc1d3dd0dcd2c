"""One tracker's pass over one sequence, and the folder that keeps such runs."""

from __future__ import annotations

import csv
import hashlib
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..engine.geometry import Box
from ..engine.result import Status
from ..media.errors import InputError
from ..media.frames import Frame
from ..media.staging import SCRATCH_PREFIX, write_whole
from .contenders import Contender
from .scores import Score, score
from .sequences import Sequence

FORMAT = 1
"""Of the results folder. Later versions add files and columns, and raise this only if one changes its meaning."""
_MARKER = "ssr-tracking-results.json"


@dataclass(frozen=True)
class Run:
    """A row for each frame from the sequence's first label to its last."""

    boxes: np.ndarray
    """NaN for a frame that could not be read."""
    statuses: np.ndarray
    seconds: np.ndarray
    """The tracker's own time, without decoding. The first row's is its set-up."""

    @property
    def was_read(self) -> np.ndarray:
        return np.isfinite(self.boxes[:, 0])

    def score(self, sequence: Sequence) -> Score:
        rows = sequence.frames - sequence.frames[0]
        scored = self.was_read[rows]
        return score(self.boxes[rows[scored]], self.statuses[rows[scored]] == Status.TRACKING, sequence.boxes[scored])


def run(contender: Contender, sequence: Sequence, on_frame: Callable[[], object] | None = None) -> Run:
    decoded, places = 0.0, []

    def timed(frames: Iterable[Frame]) -> Iterator[Frame]:
        nonlocal decoded
        for frame in frames:
            if on_frame:
                on_frame()
            places.append(frame.number - sequence.frames[0])
            decoded = time.perf_counter()
            yield frame

    frames = timed(sequence.stream())
    answers = contender.follow(next(frames), Box(*sequence.boxes[0].tolist()), frames)
    rows = [(Box(*[np.nan] * 4), Status.LOST, 0.0)] * sequence.length
    for count, (box, status) in enumerate(answers):
        rows[places[count]] = (box, status, time.perf_counter() - decoded)
    return Run(*map(np.array, zip(*rows)))


def _file_name(name: str, identity: object) -> str:
    """Readable, safe on any file system, and different whenever the identity is."""
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)[:60]}-{digest}"


class Results:
    """A folder of finished runs. A run is reused only if tracker, settings, engine and sequence are unchanged."""

    def __init__(self, folder: Path) -> None:
        self.folder, marker = folder, folder / _MARKER
        if not marker.exists():
            if folder.exists() and any(not each.name.startswith(SCRATCH_PREFIX) for each in folder.iterdir()):
                raise InputError(f"{folder} holds other files; give a new folder for the results")
            folder.mkdir(parents=True, exist_ok=True)
            write_whole({marker: json.dumps({"format": FORMAT}) + "\n"})
        try:
            newer = json.loads(marker.read_bytes())["format"] > FORMAT
        except (KeyError, TypeError, ValueError):
            raise InputError(f'{marker} is damaged; it should read {{"format": {FORMAT}}}') from None
        if newer:
            raise InputError(f"{folder} was written by a later version; give a new folder for the results")

    def _path(self, contender: Contender, sequence: Sequence) -> Path:
        identity = contender.identity()
        tracker = _file_name(str(identity["tracker"]), identity)
        return self.folder / "runs" / tracker / f"{_file_name(sequence.name, sequence.identity())}.csv"

    def load(self, contender: Contender, sequence: Sequence) -> Run | None:
        """The stored run, or None if there is no whole one."""
        try:
            with self._path(contender, sequence).open(encoding="utf-8-sig", newline="") as file:
                rows = [
                    ([float(row[side]) for side in Box._fields], Status[row["status"]], float(row["seconds"]))
                    for row in csv.DictReader(file)
                ]
        except (FileNotFoundError, KeyError, TypeError, ValueError, csv.Error):
            return None
        return Run(*map(np.array, zip(*rows))) if len(rows) == sequence.length else None

    def save(self, contender: Contender, sequence: Sequence, finished: Run) -> None:
        path = self._path(contender, sequence)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = ["frame,x,y,width,height,status,seconds\n"]
        rows = zip(finished.boxes.tolist(), finished.statuses, finished.seconds)
        for number, (box, status, seconds) in enumerate(rows, int(sequence.frames[0])):
            lines.append(f"{number},{','.join(map(repr, box))},{Status(status).name},{seconds:.6f}\n")
        settings = json.dumps(contender.identity(), indent=2) + "\n"
        write_whole({path.parent / "tracker.json": settings, path: "".join(lines)})
