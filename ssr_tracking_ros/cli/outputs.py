"""The files that `track` writes, chosen by suffix."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ..drawing import draw_tracks
from ..engine.result import Result
from ..engine.target import Target
from ..media.annotations import Writer, coco_file, mot_file, track_numbers
from ..media.errors import InputError
from ..media.folder import IMAGE_SUFFIXES
from ..media.frames import Frame, Source
from ..media.sources import source_path
from ..media.staging import staged
from ..media.table import TrackTable
from ..media.video_writer import CODECS, VideoWriter

PICTURES = (".png", ".svg", ".pdf")
BAGS = (".mcap", "")
LABELS = (".txt", ".json")
SUFFIXES = (".csv", *LABELS, *CODECS, *PICTURES, *BAGS)


def check_outputs(paths: Sequence[Path], source: Path, force: bool, suffixes: Sequence[str] = SUFFIXES) -> None:
    """Refuse, before any work, an output that is of no known kind or would destroy something."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("the same output is given twice")
    for path in paths:
        folder = path.resolve().parent
        if path.suffix.lower() not in suffixes or path.name in ("", "-", ".."):
            raise InputError(f"cannot write {path}: use {', '.join(filter(None, SUFFIXES))}, or no suffix for a bag")
        if source.exists() and _touches(path, source_path(source)):
            raise InputError(f"{path} would replace or become part of the source; write it elsewhere")
        if path.suffix.lower() == ".mcap" and (folder / "metadata.yaml").exists():
            raise InputError(f"{path} would replace or become part of the bag {folder}; write it elsewhere")
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write {path}: {folder} is not a folder that you can write to")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists; choose another name, or replace it with --force")
        if os.path.lexists(path) and not (path.is_file() if path.suffix else _is_our_bag(path)):
            raise InputError(f"{path} is not something that this command wrote; it will not be replaced")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only; it will not be replaced")


def _is_our_bag(path: Path) -> bool:
    return path.is_dir() and set(os.listdir(path)) <= {"metadata.yaml", f"{path.name}.mcap"}


def _touches(path: Path, source: Path) -> bool:
    """Whether it is the source, holds it, or would be read as part of it. A table may sit beside the frames."""
    parts = (".mcap", *IMAGE_SUFFIXES)
    if source.resolve() in (path.resolve().parent, path.parent.resolve()) and path.suffix.lower() in parts:
        return True
    if not path.exists():
        return False
    linked = [file for file in source.iterdir() if file.suffix.lower() in parts] if source.is_dir() else []
    return any(
        path.samefile(file) or path.resolve() in file.resolve().parents
        for file in filter(Path.exists, [source, *linked])
    )


def open_outputs(
    stack: ExitStack,
    paths: Sequence[Path],
    source: Source,
    ids: Sequence[str],
    trackers: Mapping[str, Target],
    title: str,
) -> list[Writer]:
    """A writer for each path, or the table on standard output.

    Closing the stack finishes the files and puts them in place. After an error it puts none there.
    """
    writers: list[Writer] = [] if paths else [TrackTable(sys.stdout).write]
    numbers = track_numbers(ids)
    renamed = ", ".join(f"{name} is {number}" for name, number in numbers.items() if name != str(number))
    if renamed and any(path.suffix.lower() in LABELS for path in paths):
        print(f"MOT and COCO number their tracks: {renamed}", file=sys.stderr)
    for path in stack.enter_context(staged(paths)):
        suffix = path.suffix.lower()
        if suffix == ".csv":
            writers.append(TrackTable(stack.enter_context(path.open("w", encoding="utf-8", newline=""))).write)
        elif suffix in LABELS:
            file = mot_file(path, numbers) if suffix == ".txt" else coco_file(path, numbers, source)
            writers.append(stack.enter_context(file))
        elif suffix in CODECS:
            writers.append(_annotating(stack.enter_context(closing(VideoWriter(path, source.rate)))))
        elif suffix in PICTURES:
            writers.append(stack.enter_context(_picturing(path, trackers, f"{title} on {Path(source.name).name}")))
        else:
            from .bag_output import track_bag

            writers.append(stack.enter_context(track_bag(path)))
    return writers


def _annotating(video: VideoWriter) -> Writer:
    """The last picture stands in for frames that were skipped, so that the others keep their places."""
    last: Frame | None = None

    def write(frame: Frame, results: Mapping[str, Result]) -> None:
        nonlocal last
        if last is not None:
            steps = frame.number - last.number
            for step in range(1, steps):
                video.write(last.image, last.stamp + (frame.stamp - last.stamp) * step // steps)
        last = frame._replace(image=draw_tracks(frame.image, results))
        video.write(last.image, last.stamp)

    return write


@contextmanager
def _picturing(path: Path, trackers: Mapping[str, Target], title: str) -> Iterator[Writer]:
    from ..evaluation.history import History
    from ..evaluation.run_picture import save_run_picture

    history = History()
    yield history.add
    save_run_picture(path, history, trackers, title)
