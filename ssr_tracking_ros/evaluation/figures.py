"""What the plots share."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def plain_text(text: str) -> str:
    """A user's name for something, which Matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def tidy(axes: Axes) -> None:
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    axes.tick_params(labelsize=9)


def save(figure: Figure, file: Path | BinaryIO, suffix: str) -> None:
    """Without dates or random ids, so that the same figure gives the same bytes."""
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    with matplotlib.rc_context({"svg.hashsalt": "ssr"}):
        figure.savefig(file, format=suffix[1:], dpi=100, metadata=undated)
