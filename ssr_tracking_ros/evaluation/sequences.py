"""One labelled target in one recording."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from weakref import WeakKeyDictionary

import numpy as np

from .. import media
from ..media.errors import InputError
from ..media.folder import ImageFiles
from ..media.frames import Frame, Source
from .masks import MaskFiles

_DIGESTS: WeakKeyDictionary[Source, str] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    source: Source
    boxes: np.ndarray
    """(labelled frames, 4), zero-based; NaN where the target is absent. The first is never absent."""
    frames: np.ndarray
    """The source's number for each labelled frame, rising."""
    visible: np.ndarray
    """The share of the target that shows in each labelled frame; NaN where that is not known."""
    attributes: tuple[str, ...] = ()
    masks: MaskFiles | None = None
    recording: str = ""
    """The name of a recording with several targets. They are tracked together."""
    company: str = ""
    """A digest of when and where those targets start and end."""

    @classmethod
    def of(
        cls,
        name: str,
        source: Source,
        boxes: np.ndarray,
        attributes: tuple[str, ...] = (),
        frames: np.ndarray | None = None,
        visible: np.ndarray | None = None,
    ) -> Sequence:
        """Starts at the first frame that shows the target."""
        present = np.isfinite(boxes).all(1)
        if not present.any():
            raise InputError(f"{name}: the target is absent from every frame")
        first = int(present.argmax())
        frames = np.arange(len(boxes)) if frames is None else frames
        visible = np.full(len(boxes), np.nan) if visible is None else visible
        return cls(name, source, boxes[first:], frames[first:], visible[first:], attributes)

    @property
    def length(self) -> int:
        """Frames from the first label to the last, labelled or not."""
        return int(self.frames[-1] - self.frames[0]) + 1

    @property
    def span(self) -> list[object]:
        """The first box, and the first and last frame."""
        return [self.boxes[0].tolist(), int(self.frames[0]), int(self.frames[-1])]

    def identity(self) -> list[object]:
        """Everything about it that decides a stored run. Later labels do not, so they can be corrected."""
        return [self.name, _footage(self.source), *self.span, *filter(None, [self.company, self.masks and "masks"])]

    def stream(self) -> Iterator[Frame]:
        return stream([self])


def together(targets: Mapping[str, Sequence]) -> list[Sequence]:
    """The targets of one recording, by id, as sequences named RECORDING/ID."""
    company = hashlib.sha256(repr([one.span for one in targets.values()]).encode()).hexdigest()[:16]
    return [replace(one, name=f"{one.name}/{key}", recording=one.name, company=company) for key, one in targets.items()]


def by_recording(sequences: Iterable[Sequence]) -> list[list[Sequence]]:
    """Those that are tracked together."""
    groups: dict[object, list[Sequence]] = {}
    for sequence in sequences:
        groups.setdefault(sequence.recording or sequence, []).append(sequence)
    return list(groups.values())


def stream(targets: list[Sequence]) -> Iterator[Frame]:
    """The frames from the first label to the last. Those two must be readable, and so must every target's first.

    Other damage is passed over in a recording. In a folder it is an error, since the file can be replaced.
    """
    source, last = targets[0].source, max(int(one.frames[-1]) for one in targets)
    starts = {int(one.frames[0]) for one in targets}
    needed = iter(range(min(starts), last + 1) if isinstance(source, ImageFiles) else sorted({*starts, last}))
    first = wanted = next(needed)
    for frame in source.frames():
        if frame.number > wanted:
            break
        if frame.number >= first:
            yield frame
        if frame.number == last:
            return
        if frame.number == wanted:
            wanted = next(needed)
    raise InputError(f"frame {wanted} of {source.name} cannot be read")


def _footage(source: Source) -> str:
    """Changes when the frames may: with the files' contents, the code that reads them, the topic or the rate."""
    if source not in _DIGESTS:
        try:
            contents = [package_digest(media), *map(file_digest, files)] if (files := source.files()) else []
        except OSError as error:  # the run will fail, and report it
            contents = [str(error)]
        described = repr((contents, getattr(source, "topic", ""), source.rate))
        _DIGESTS[source] = hashlib.sha256(described.encode()).hexdigest()[:16]
    return _DIGESTS[source]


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
