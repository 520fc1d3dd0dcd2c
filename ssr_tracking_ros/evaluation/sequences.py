"""A labelled sequence, and a user's own."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType

import numpy as np

from .. import media
from ..media.errors import InputError
from ..media.folder import ImageFiles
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
    attributes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        name: str,
        source: Source,
        boxes: np.ndarray,
        attributes: tuple[str, ...] = (),
        frames: np.ndarray | None = None,
    ) -> Sequence:
        """Starts at the first frame that shows the target."""
        present = np.isfinite(boxes).all(1)
        if not present.any():
            raise InputError(f"{name}: the target is absent from every frame")
        first = int(present.argmax())
        frames = np.arange(len(boxes)) if frames is None else frames
        return cls(name, source, boxes[first:], frames[first:], attributes)

    @property
    def length(self) -> int:
        """Frames from the first label to the last, labelled or not."""
        return int(self.frames[-1] - self.frames[0]) + 1

    @cached_property
    def _footage(self) -> str:
        """Changes when the frames may: with the files' contents, the code that reads them, the topic or the rate."""
        source, files = self.source, self.source.files()
        try:
            contents = [package_digest(media), *map(file_digest, files)] if files else []
        except OSError as error:  # the run will fail, and report it
            contents = [str(error)]
        return hashlib.sha256(repr((contents, getattr(source, "topic", ""), source.rate)).encode()).hexdigest()[:16]

    def identity(self) -> list[object]:
        """Everything about it that decides a tracker's boxes. Later labels do not, so they can be corrected."""
        return [self.name, self._footage, self.boxes[0].tolist(), int(self.frames[0]), int(self.frames[-1])]

    def stream(self) -> Iterator[Frame]:
        """The frames from the first label to the last, both of which must be readable.

        Damage between them is passed over in a recording. In a folder it is an error, since the file can be replaced.
        """
        wanted, last = int(self.frames[0]), int(self.frames[-1])
        for frame in self.source.frames():
            may_skip = wanted > self.frames[0] and not isinstance(self.source, ImageFiles)
            if frame.number > (last if may_skip else wanted):
                break
            if frame.number >= wanted:
                yield frame
                if frame.number == last:
                    return
                wanted = frame.number + 1
        raise InputError(f"frame {wanted} of {self.source.name} cannot be read")


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


@cache
def package_digest(package: ModuleType) -> str:
    """Of its code and its data, such as fitted weights, but not of what is compiled from them."""
    files = sorted(Path(package.__path__[0]).rglob("*"))
    sources = [file for file in files if file.is_file() and file.suffix != ".so" and file.parent.name != "__pycache__"]
    return hashlib.sha256("".join(map(file_digest, sources)).encode()).hexdigest()[:16]


def labelled_recording(name: str, source: Source, label_file: Path) -> Sequence:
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
    return Sequence.of(name, source, boxes, frames=frames)
