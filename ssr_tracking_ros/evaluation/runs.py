"""One tracker's pass over one sequence, and the folder that keeps such runs."""

from __future__ import annotations

import csv
import hashlib
import json
import os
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
    statuses: np.ndarray
    seconds: np.ndarray
    """The tracker's own time, without decoding. The first row's is its set-up."""

    def score(self, sequence: Sequence) -> Score:
        rows = sequence.frames - sequence.frames[0]
        return score(self.boxes[rows], self.statuses[rows] == Status.TRACKING, sequence.boxes)


def run(contender: Contender, sequence: Sequence, on_frame: Callable[[], object] | None = None) -> Run:
    decoded = 0.0

    def timed(frames: Iterable[Frame]) -> Iterator[Frame]:
        nonlocal decoded
        for frame in frames:
            if on_frame:
                on_frame()
            decoded = time.perf_counter()
            yield frame

    frames = timed(sequence.stream())
    answers = contender.follow(next(frames), Box(*sequence.boxes[0].tolist()), frames)
    rows = [(box, status, time.perf_counter() - decoded) for box, status in answers]
    return Run(*map(np.array, zip(*rows)))


def _file_name(name: str, identity: object) -> str:
    """Readable, safe on any file system, and different whenever the identity is."""
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)[:60]}-{digest}"


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that an interruption never leaves half of it."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(text, encoding="utf-8", newline="")
    partial.replace(path)


class Results:
    """A folder of finished runs. A run is reused only if tracker, settings, engine and sequence are unchanged."""

    def __init__(self, folder: Path) -> None:
        self.folder, marker = folder, folder / _MARKER
        if not marker.exists():
            if folder.exists() and any(folder.iterdir()):
                raise InputError(f"{folder} holds other files; give a new folder for the results")
            folder.mkdir(parents=True, exist_ok=True)
            marker.write_text(json.dumps({"format": FORMAT}) + "\n")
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
        write_whole(path.parent / "tracker.json", json.dumps(contender.identity(), indent=2) + "\n")
        lines = ["frame,x,y,width,height,status,seconds\n"]
        rows = zip(finished.boxes.tolist(), finished.statuses, finished.seconds)
        for number, (box, status, seconds) in enumerate(rows, int(sequence.frames[0])):
            lines.append(f"{number},{','.join(map(repr, box))},{Status(status).name},{seconds:.6f}\n")
        write_whole(path, "".join(lines))
