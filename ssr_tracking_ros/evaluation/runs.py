"""One tracker's pass over one recording, and the folder that keeps such runs."""

from __future__ import annotations

import csv
import hashlib
import json
import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..engine.geometry import Box
from ..engine.result import Status
from ..media.errors import InputError
from ..media.staging import SCRATCH_PREFIX, write_whole
from .contenders import Answer, Contender
from .masks import pack_mask
from .scores import Score, score
from .sequences import Sequence, stream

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
    """The tracker's own time, without decoding, shared among the targets. The first row's is its set-up."""
    masks: np.ndarray
    """Packed; empty without one, and where the sequence has no true masks."""

    @classmethod
    def of(cls, rows: Iterable[tuple[Iterable[float], Status, float, str]]) -> Run:
        boxes, statuses, seconds, masks = zip(*rows)
        return cls(np.array(boxes, float), np.array(statuses), np.array(seconds), np.array(masks, object))

    @property
    def was_read(self) -> np.ndarray:
        return np.isfinite(self.boxes[:, 0])

    def scored(self, sequence: Sequence) -> tuple[np.ndarray, np.ndarray]:
        """The places of the labels whose frames were read, and this run's rows for them."""
        rows = sequence.frames - sequence.frames[0]
        return np.flatnonzero(self.was_read[rows]), rows[self.was_read[rows]]

    def score(self, sequence: Sequence) -> Score:
        (labels, rows), masks = self.scored(sequence), sequence.masks
        frames, tracking = sequence.frames[labels], self.statuses[rows] == Status.TRACKING
        overlaps = map(masks.overlap, frames[1:], self.masks[rows[1:]], self.boxes[rows[1:]]) if masks else ()
        return score(self.boxes[rows], tracking, sequence.boxes[labels], sequence.visible[labels], frames, overlaps)


def run(contender: Contender, targets: list[Sequence], on_frame: Callable[[int], object] | None = None) -> list[Run]:
    """Each target is followed from its first label to its last. `on_frame` is told how many targets a frame had."""
    unread: tuple[Iterable[float], Status, float, str] = ([np.nan] * 4, Status.LOST, 0.0, "")
    tracks, rows, origin = contender.track_set(), [[unread] * one.length for one in targets], None
    for frame in stream(targets):
        origin, started = frame.stamp if origin is None else origin, time.perf_counter()
        answers: Mapping[str, Answer] = tracks.update(frame.image, frame.seconds_since(origin))
        seconds, count = (time.perf_counter() - started) / max(1, len(answers)), len(answers)
        for place, one in enumerate(targets):
            key, row = str(place), frame.number - one.frames[0]
            if row == 0:
                _check_masks(one, frame.image.shape)
                box, started, count = Box(*one.boxes[0].tolist()), time.perf_counter(), count + 1
                tracks.start(box, key)
                rows[place][0] = box, Status.TRACKING, time.perf_counter() - started, ""
            elif key not in answers:
                continue
            elif row < one.length:
                answer = answers[key]
                rows[place][row] = answer.box, answer.status, seconds, pack_mask(answer.mask if one.masks else None)
            if row >= one.length - 1:
                tracks.remove(key)
        if on_frame:
            on_frame(count)
    return list(map(Run.of, rows))


def _check_masks(sequence: Sequence, shape: tuple[int, ...]) -> None:
    if sequence.masks and (size := sequence.masks.read(sequence.frames[0]).shape) != shape[:2]:
        raise InputError(f"the masks are {size[1]}x{size[0]}, but the frames are {shape[1]}x{shape[0]}")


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
                    (
                        [float(row[side]) for side in Box._fields],
                        Status[row["status"]],
                        float(row["seconds"]),
                        row["mask"] if sequence.masks else "",
                    )
                    for row in csv.DictReader(file)
                ]
        except (FileNotFoundError, KeyError, TypeError, ValueError, csv.Error):
            return None
        return Run.of(rows) if len(rows) == sequence.length else None

    def save(self, contender: Contender, sequence: Sequence, finished: Run) -> None:
        path = self._path(contender, sequence)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = ["frame,x,y,width,height,status,seconds,mask\n"]
        rows = zip(finished.boxes.tolist(), finished.statuses, finished.seconds, finished.masks)
        for number, (box, status, seconds, mask) in enumerate(rows, int(sequence.frames[0])):
            lines.append(f"{number},{','.join(map(repr, box))},{Status(status).name},{seconds:.6f},{mask}\n")
        settings = json.dumps(contender.identity(), indent=2) + "\n"
        write_whole({path.parent / "tracker.json": settings, path: "".join(lines)})
