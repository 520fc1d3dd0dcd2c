"""The process in which an exporter runs, so that its libraries and their memory do not stay in the tracker's."""

from __future__ import annotations

import importlib
import json
import os
import signal
from pathlib import Path

from ..errors import SettingError, TrackerError
from .store import MANIFEST, REFUSAL, digest


def limit_hub_timeout() -> None:
    """Call it before the hub's client is imported. Mirrors advise timeouts of decades, on which that overflows."""
    if seconds := os.environ.get("HF_HUB_ETAG_TIMEOUT"):
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(seconds), 86400))


def main(request: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent reports it
    limit_hub_timeout()
    exporter, version, weights, arguments, scratch = json.loads(request)
    folder, refusal = Path(scratch, "files"), Path(scratch, REFUSAL)
    folder.mkdir()
    try:
        facts = importlib.import_module(exporter).export(folder, weights, *arguments)
    except ModuleNotFoundError as error:
        message = (
            f"this preset needs {error.name} to export its network, and that is not installed: run ssr-tracking export "
            "on a machine with the [deep] extra and set weights to its folder, or install what docs/install.md lists"
        )
        refusal.write_text(json.dumps([False, message]))
    except TrackerError as error:
        refusal.write_text(json.dumps([isinstance(error, SettingError), str(error)]))
    else:
        files = {file.name: digest(file) for file in sorted(folder.iterdir())}
        (folder / MANIFEST).write_text(json.dumps({"version": version, "facts": facts, "sha256": files}, indent=2))
