"""Finds a network's exported files: in the folder that `weights` names, or in the user's cache."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import SettingError, TrackerError

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Export:
    name: str
    """Of its folder."""
    version: int
    """Raised with every change to what the exporter writes."""
    exporter: str
    """A module with `export(folder, weights, *arguments)`, which writes the files and returns facts about them."""
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Exported:
    folder: Path
    facts: dict[str, Any]


def find(export: Export, weights: str) -> Exported:
    """Checked files. Unless `weights` is a folder, they are exported on first use."""
    source = Path(weights).expanduser()
    if weights and source.is_dir():
        return _checked(source / export.name, export)
    if weights and not source.is_file():
        raise SettingError(f"weights names {weights!r}, which is not a file or a folder")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ssr_tracking_ros")
    folder = cache / f"{export.name}-v{export.version}{'-' + digest(source)[:16] if weights else ''}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            made = Path(scratch, "made")
            request = json.dumps(
                [export.exporter, export.version, str(made), weights and str(source), export.arguments]
            )
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            done = subprocess.run([sys.executable, "-m", f"{__package__}.child", request], env=environment)
            if done.returncode:
                raise TrackerError(f"could not export {export.name}")
            try:
                made.rename(folder)
            except OSError:
                if not folder.is_dir():
                    raise
    return _checked(folder, export)


def digest(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
    return found.hexdigest()


def _checked(folder: Path, export: Export) -> Exported:
    return Exported(folder, json.loads((folder / MANIFEST).read_text())["facts"])
