"""The feature sets that filters are built on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .colour import colour_names
from .hog import hog


class Features(Protocol):
    @property
    def stride(self) -> int:
        """A patch's side must be a multiple of this."""

    @property
    def kept_channels(self) -> tuple[int, ...]:
        """How many channels of each map a filter should keep."""

    def __call__(self, patch: np.ndarray) -> list[np.ndarray]:
        """The patch's feature maps."""


@dataclass(frozen=True)
class HogAndColour:
    hog_cell: int = 6
    colour_cell: int = 4
    kept_channels: tuple[int, ...] = (10, 3)

    @property
    def stride(self) -> int:
        return math.lcm(self.hog_cell, self.colour_cell)

    def __call__(self, patch: np.ndarray) -> list[np.ndarray]:
        return [hog(patch, self.hog_cell), colour_names(patch, self.colour_cell)]
