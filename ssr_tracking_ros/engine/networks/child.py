"""The process in which an exporter runs, so that its libraries and their memory do not stay in the tracker's."""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path

from .store import MANIFEST, digest


def main() -> None:
    exporter, version, path, weights, arguments = json.loads(sys.argv[1])
    folder = Path(path)
    folder.mkdir()
    facts = importlib.import_module(exporter).export(folder, weights, *arguments)
    files = {file.name: digest(file) for file in sorted(folder.iterdir())}
    (folder / MANIFEST).write_text(json.dumps({"version": version, "facts": facts, "sha256": files}, indent=2))


if __name__ == "__main__":
    main()
