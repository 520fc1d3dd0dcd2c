"""A labelled sequence, and a user's own."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..media.errors import InputError
from ..media.frames import Frame, Source
from .labels import read_labels


@dataclass(frozen=True)
class Sequence:
    name: str
    source: Source
    boxes: np.ndarray
    """(labelled frames, 4), zero-based; NaN where the target is absent. The first is never absent."""
    frames: np.ndarray
    """The source's number for each labelled frame, rising."""
    footage: str
    """Changes when the footage does."""
    attributes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        name: str,
        source: Source,
        path: Path | None,
        boxes: np.ndarray,
        attributes: tuple[str, ...] = (),
        frames: np.ndarray | None = None,
    ) -> Sequence:
        """Starts at the first frame that shows the target. `path` is the file or folder of the footage."""
        present = np.isfinite(boxes).all(1)
        if not present.any():
            raise InputError(f"{name}: the target is absent from every frame")
        first = int(present.argmax())
        frames = np.arange(len(boxes)) if frames is None else frames
        return cls(name, source, boxes[first:], frames[first:], _signature(source, path), attributes)

    @property
    def length(self) -> int:
        """Frames from the first label to the last, labelled or not."""
        return int(self.frames[-1] - self.frames[0]) + 1

    def identity(self) -> list[object]:
        """Everything about it that decides a tracker's boxes. Later labels do not, so they can be corrected."""
        return [self.name, self.footage, self.boxes[0].tolist(), int(self.frames[0]), int(self.frames[-1])]

    def stream(self) -> Iterator[Frame]:
        """Every frame from the first label to the last. A missing one is an error, since scores would be off."""
        wanted = int(self.frames[0])
        for frame in self.source.frames():
            if frame.number > wanted:
                break
            if frame.number == wanted:
                yield frame
                if wanted == self.frames[-1]:
                    return
                wanted += 1
        raise InputError(f"frame {wanted} of {self.source.name} cannot be read")


def _signature(source: Source, path: Path | None) -> str:
    """From file names and sizes, which survive a copy, and the topic and rate."""
    files: list[Path | os.DirEntry[str]] = []
    if path is not None:
        files += os.scandir(path) if path.is_dir() else [path]
    sizes = sorted((file.name, file.stat().st_size) for file in files if not file.name.endswith((".txt", ".csv")))
    return hashlib.sha256(repr((sizes, getattr(source, "topic", ""), source.rate)).encode()).hexdigest()[:16]


def labelled_recording(name: str, source: Source, path: Path | None, label_file: Path) -> Sequence:
    """Any recording with a label file in our own convention: pixels and frames counted from zero."""
    if source.is_live:
        raise InputError(f"{source.name} is live; record it first, and label the recording")
    boxes, frames = read_labels(label_file)
    needed = len(boxes) if frames is None else int(frames[-1]) + 1
    count = needed if source.count == needed else sum(1 for _ in source.packets())  # a video's own count may be off
    if frames is None and count != needed:
        raise InputError(
            f"{label_file} has {needed} boxes, but {source.name} has {count} frames; "
            "write nan,nan,nan,nan where the target is absent, or add a header and a frame column"
        )
    if count < needed:
        raise InputError(f"{label_file} labels frame {needed - 1}, but those of {source.name} are 0 to {count - 1}")
    if np.nanmax(boxes) <= 1:
        raise InputError(f"{label_file} seems to give shares of the image; boxes must be in pixels")
    return Sequence.of(name, source, path, boxes, frames=frames)
