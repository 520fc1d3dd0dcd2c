"""What a tracker needs of a filter. Detection never changes a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

from ..frame import Frame
from ..geometry import Box
from ..result import ResponseMap


@dataclass(frozen=True)
class Detection:
    box: Box
    peak: float
    response: ResponseMap
    sample: Any
    """What the filter saw; only the filter that made it, and its snapshots, can read it."""
    size_sample: Any = None
