"""Outputs that are whole or untouched: written beside their targets, and renamed when all are complete."""

from __future__ import annotations

import errno
import fcntl
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .errors import InputError

SCRATCH_PREFIX = ".ssr-partial-"
_LOCK = ".lock"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged(paths: Sequence[Path], replace: bool = False) -> Iterator[list[Path]]:
    """Where to write each file or folder. They take their places if the block ends well, and else are removed.

    Without `replace`, a file that appears at one of the paths in the meantime is kept.
    """
    targets = [path.resolve() for path in paths]
    replaceable = [replace or target.exists() for target in targets]
    with ExitStack() as stack:
        try:
            drafts = [stack.enter_context(scratch(target.parent)) / path.name for path, target in zip(paths, targets)]
            yield drafts
            for file in (file for draft in drafts for file in (draft.iterdir() if draft.is_dir() else [draft])):
                with file.open("rb") as written:
                    os.fsync(written.fileno())  # some file systems report a full disk only now
        except OSError as error:
            if error.errno not in _NO_ROOM or not paths:
                raise
            names = ", ".join(map(str, paths))
            raise InputError(f"cannot write {names}: {os.strerror(error.errno)}; nothing was replaced") from None
        clashes = []
        for draft, target, may_replace in zip(drafts, targets, replaceable):
            place = target if may_replace else unused_name(target)
            _move(draft, place)
            clashes += [f"{target} appeared during the run, so this run's is {place}"] * (place != target)
    if clashes:
        raise InputError("; ".join(clashes))


def write_whole(texts: Mapping[Path, str]) -> None:
    """Write or replace text files, all or none."""
    with staged(list(texts), replace=True) as drafts:
        for draft, text in zip(drafts, texts.values()):
            draft.write_text(text, encoding="utf-8", errors="replace", newline="")


def unused_name(path: Path, *other_suffixes: str) -> Path:
    """The path, or the first of NAME-2, NAME-3 … that is free with its own suffix and the others."""
    names = itertools.chain([path], (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2)))
    return next(name for name in names if not any(map(os.path.lexists, [name, *map(name.with_suffix, other_suffixes)])))


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A hidden folder, locked while it is in use. Those that killed processes left in `parent` are removed."""
    for left in parent.glob(f"{SCRATCH_PREFIX}*/{_LOCK}"):
        with suppress(OSError), left.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(left.parent)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=parent) as name, open(f"{name}/new", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.rename(lock.name, f"{name}/{_LOCK}")  # so that it is never seen unlocked
        yield Path(name)


def _move(draft: Path, target: Path) -> None:
    if draft.is_dir() and target.is_dir():
        for file in draft.iterdir():
            _move(file, target / file.name)
        return
    with suppress(OSError):  # a new file, or a file system without permissions
        shutil.copymode(target, draft)
    draft.replace(target)
