"""The progress bar of every long command."""

from __future__ import annotations

import sys

from tqdm import tqdm


def frame_progress(total: int | None, shown: bool = True) -> tqdm:
    """On standard error; slower where that is a log and not a terminal."""
    interval = 0.1 if sys.stderr.isatty() else 3.0
    return tqdm(total=total, unit="frame", mininterval=interval, smoothing=0.05, disable=not shown)
