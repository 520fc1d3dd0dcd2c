"""The frames that the network is trained on."""

from __future__ import annotations

from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")

CAPACITY = 20
_RECENT = 5
"""Frames younger than about this are kept equally densely."""


class Memory(Generic[T]):
    """Oldest first. It always keeps the first and the newest, and between them thins out with age."""

    def __init__(self, first: T) -> None:
        self.samples = [first]
        self._numbers = [0]

    def add(self, sample: T) -> None:
        self.samples.append(sample)
        self._numbers.append(self._numbers[-1] + 1)
        if len(self.samples) > CAPACITY:
            numbers = np.array(self._numbers)
            gaps, ages = numbers[2:] - numbers[:-2], numbers[-1] - numbers[1:-1]
            least_missed = 1 + int(np.argmin(gaps / (ages + _RECENT)))
            del self.samples[least_missed], self._numbers[least_missed]
