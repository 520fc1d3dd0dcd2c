"""The files that `track` writes, chosen by suffix."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ..drawing import draw_tracks
from ..engine.result import Result
from ..engine.tracker import Tracker
from ..media.errors import InputError
from ..media.frames import Frame, Source
from ..media.table import TrackTable
from ..media.video import CODECS, VideoWriter

Writer = Callable[[Frame, Mapping[str, Result]], None]
PICTURES = (".png", ".svg", ".pdf")
BAGS = (".mcap", "")
SUFFIXES = (".csv", *CODECS, *PICTURES, *BAGS)


def check_outputs(paths: Sequence[Path], source: Path, force: bool) -> None:
    """Refuse, before any work, an output that is of no known kind or would destroy something."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("the same output is given twice")
    for path in paths:
        if path.suffix.lower() not in SUFFIXES or path.name in ("", "-"):
            raise InputError(f"cannot write {path}: use {', '.join(filter(None, SUFFIXES))}, or no suffix for a bag")
        if source.exists() and _touches(path, source):
            raise InputError(f"{path} would replace or become part of the source; write it elsewhere")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise InputError(f"cannot write {path}: {path.parent} is not a folder that you can write to")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists; choose another name, or replace it with --force")
        if os.path.lexists(path) and not (path.is_file() if path.suffix else _is_our_bag(path)):
            raise InputError(f"{path} is not something that this command wrote; it will not be replaced")


def _is_our_bag(path: Path) -> bool:
    return path.is_dir() and set(os.listdir(path)) <= {"metadata.yaml", f"{path.name}.mcap"}


def _touches(path: Path, source: Path) -> bool:
    """Whether it is the source, holds it, or would be read as part of it. A table may sit beside the frames."""
    inside = source.resolve() == path.resolve().parent and path.suffix.lower() in (".png", ".mcap")
    return inside or path.resolve() in source.resolve().parents or (path.exists() and path.samefile(source))


def open_outputs(
    stack: ExitStack, paths: Sequence[Path], source: Source, trackers: Mapping[str, Tracker], title: str
) -> list[Writer]:
    """A writer for each path, or the table on standard output. Closing the stack finishes the files."""
    writers: list[Writer] = [] if paths else [TrackTable(sys.stdout).write]
    for path in paths:
        suffix = path.suffix.lower()
        if suffix == ".csv":
            writers.append(TrackTable(stack.enter_context(path.open("w", encoding="utf-8", newline=""))).write)
        elif suffix in CODECS:
            writers.append(_annotating(stack.enter_context(closing(VideoWriter(path, source.rate)))))
        elif suffix in PICTURES:
            from ..evaluation.history import History
            from ..evaluation.run_picture import save_run_picture

            history = History()
            stack.callback(save_run_picture, path, history, trackers, f"{title} on {Path(source.name).name}")
            writers.append(history.add)
        else:
            from .bag_output import TrackBag

            writers.append(stack.enter_context(closing(TrackBag(path))).write)
    return writers


def _annotating(video: VideoWriter) -> Writer:
    return lambda frame, results: video.write(draw_tracks(frame.image, results))
