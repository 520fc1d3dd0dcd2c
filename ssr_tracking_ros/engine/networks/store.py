"""Finds a network's exported files: in the folder that `weights` names, or in the user's cache."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import hashlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import SettingError, TrackerError

MANIFEST, REFUSAL = "manifest.json", "refusal.json"
_UNUSED_SECONDS = 90 * 86400
"""Another installation may share the cache, so only its age shows that an entry is stale."""


@dataclass(frozen=True)
class Export:
    name: str
    """Of its folder."""
    version: int
    """Raised when files that users have exported no longer fit the code that runs them."""
    exporter: str
    """A module with `export(folder, weights_file, *arguments)`, which writes the files and returns facts about them."""
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Exported:
    folder: Path
    facts: dict[str, Any]


class NotExportedError(SettingError):
    def __init__(self, message: str, export: Export | None = None) -> None:
        super().__init__(message)
        self.export = export


def find(export: Export, weights: str, files: Collection[str] | None = None) -> Exported:
    """With `files`, or all of them, checked. Unless `weights` is a folder, they are exported on first use."""
    source = Path(os.path.expanduser(weights))
    if weights and os.path.isdir(source):
        return _checked(source if source.name == export.name else source / export.name, export, files)
    if weights and not os.path.isfile(source):
        raise SettingError(
            f"weights names {weights!r}, which is not a file or a folder: give a folder written by ssr-tracking "
            "export, or the network's model.safetensors, or leave it empty to download that"
        )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ssr_tracking_ros").absolute()
    name = f"{export.name}-{_key(export, source if weights else None)}"
    with contextlib.suppress(OSError):
        os.utime(cache / name)
    try:
        return _checked(cache / name, export, files)
    except NotExportedError:
        pass
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock = (cache / ".lock").open("w")
    except OSError:  # a read-only robot
        cache = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, cache, ignore_errors=True)
        lock = (cache / ".lock").open("w")
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            return _checked(cache / name, export, files)  # another process held the lock
        except NotExportedError:
            _write(export, weights and str(source.absolute()), cache / name)
            for entry in cache.glob("*-" + "[0-9a-f]" * 12):
                if time.time() - entry.lstat().st_mtime > _UNUSED_SECONDS:
                    shutil.rmtree(entry, ignore_errors=True)
    return _checked(cache / name, export, files)


def digest(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
    return found.hexdigest()


def _key(export: Export, weights: Path | None) -> str:
    """Changes with the weights and with the exporter's code."""
    spec = importlib.util.find_spec(export.exporter)
    assert spec and spec.origin
    code = sorted(Path(spec.origin).parent.glob("*.py")) if spec.submodule_search_locations else [Path(spec.origin)]
    sources = [digest(file) for file in [*code, weights] if file]
    return hashlib.sha256(json.dumps([export.version, export.arguments, sources]).encode()).hexdigest()[:12]


def _write(export: Export, weights: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        request = json.dumps([export.exporter, export.version, weights, export.arguments, scratch])
        # The child finds the libraries that this process finds, and none in the working folder that it does not.
        start = f"import sys; sys.path[:] = sys.argv[2:]; from {__package__}.child import main; main(sys.argv[1])"
        status = subprocess.run([sys.executable, "-c", start, request, *map(str, sys.path)]).returncode
        if Path(scratch, REFUSAL).exists():
            of_setting, message = json.loads(Path(scratch, REFUSAL).read_text())
            raise (SettingError if of_setting else TrackerError)(message)
        if status:
            raise TrackerError(
                f"exporting {export.name} to {folder.parent} ended with status {status}: check the free disk and "
                "memory, or run ssr-tracking export on another machine and set weights to its folder"
            )
        shutil.rmtree(folder, ignore_errors=True)
        Path(scratch, "files").rename(folder)


def _checked(folder: Path, export: Export, files: Collection[str] | None) -> Exported:
    def refusal(fault: str) -> NotExportedError:
        advice = "run ssr-tracking export PRESET FOLDER --force for this preset, and set weights to FOLDER"
        return NotExportedError(f"{fault}: {advice}", export)

    if not os.path.isdir(folder):
        others = ", ".join(sorted(each.parent.name for each in folder.parent.glob(f"*/{MANIFEST}")))
        raise refusal(f"{folder.parent} does not hold {export.name}" + (f", only {others}" if others else ""))
    file = folder / MANIFEST
    try:
        manifest = json.loads(file.read_bytes())
        if manifest["version"] == export.version:
            exported, digests = Exported(folder, manifest["facts"]), manifest["sha256"]
            for name in files or digests:
                file = folder / name
                if digest(file) != digests[name]:
                    raise ValueError
            return exported
    except OSError as error:
        raise refusal(f"cannot read {file} ({error.strerror})") from error
    except (ValueError, KeyError, TypeError):
        raise refusal(f"{file} is damaged") from None
    raise refusal(f"{folder} was exported by another version of this package")
