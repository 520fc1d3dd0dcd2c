"""The arithmetic of a correlation filter: from regions to the spectra of their responses, and learning from them."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..frame import Frame
from ..geometry import Box
from .conjugate_gradient import conjugate_gradient
from .localisation import response_at
from .model import Model
from .sampling import Sampler, cells_outside
from .weights import Penalty

CONTEXT_ITERATIONS = 3


@dataclass(frozen=True)
class Sample:
    """One region of one frame. Only the core that made it, and its copies, can read `maps` and `spectrum`."""

    region: Box
    maps: Any
    spectrum: Any
    score: np.ndarray
    """The spectrum of the response."""
    sizes: tuple[np.ndarray, float] | None = None
    """The scale filter's sample, once the size was estimated."""


class Core(Protocol):
    """An `offset` is the target's place in a sample's region, in the region's sides from its centre."""

    def expect(self, frame: Frame, region: Box) -> None:
        """A hint that this region will be observed, which lets several targets share one batch."""

    def observe(self, frame: Frame, regions: Sequence[Box], taper: float = 1.0) -> list[Sample]:
        """See `Layout.transform` for `taper`."""

    def score(self, sample: Sample) -> np.ndarray:
        """The sample's score under the filter as it is now."""

    def add(self, sample: Sample, offset: Sequence[float], rate: float) -> None: ...

    def solve(self) -> None: ...

    def context_score(self, previous: Sample, offset: Sequence[float], hole: Box, current: Sample) -> np.ndarray:
        """Of `current`, under a filter learned from what lies around `hole` in `previous`. Unchanged, it peaks at 1."""

    def copy(self) -> Core: ...


class HostCore:
    """Implements `Core` with compiled loops, on the calling thread."""

    def __init__(self, sampler: Sampler, model: Model, context_penalty: Penalty, iterations: int) -> None:
        self.sampler, self.model, self.context_penalty, self.iterations = sampler, model, context_penalty, iterations
        self._layout = sampler.layout

    def copy(self) -> HostCore:
        twin = copy.copy(self)
        twin.model = self.model.copy()
        return twin

    def expect(self, frame: Frame, region: Box) -> None:
        """A processor gains nothing from a batch."""

    def observe(self, frame: Frame, regions: Sequence[Box], taper: float = 1.0) -> list[Sample]:
        samples = []
        for region in regions:
            maps = self.sampler.maps(self.sampler.patch(frame, region))
            spectrum = self._layout.transform(maps, taper)
            samples.append(Sample(region, maps, spectrum, self._layout.score(spectrum, self.model.coefficients)))
        return samples

    def score(self, sample: Sample) -> np.ndarray:
        return self._layout.score(sample.spectrum, self.model.coefficients)

    def add(self, sample: Sample, offset: Sequence[float], rate: float) -> None:
        self.model.add(self._layout.shifted(sample.spectrum, offset), rate)

    def solve(self) -> None:
        self.model.solve(self.iterations)

    def context_score(self, previous: Sample, offset: Sequence[float], hole: Box, current: Sample) -> np.ndarray:
        layout, penalty = self._layout, self.context_penalty
        maps = [
            (features - features.mean((1, 2), keepdims=True)) * cells_outside(hole, previous.region, features.shape[-1])
            for features in previous.maps
        ]
        sample = layout.shifted(layout.transform(maps), offset)
        coefficients, _ = conjugate_gradient(
            lambda trial: layout.correlate(sample, layout.score(sample, trial)) + penalty(trial),
            layout.correlate(sample, self.model.label),
            (sample * sample).sum(0) + penalty.diagonal,
            layout.zeros(),
            CONTEXT_ITERATIONS,
        )
        coefficients /= max(response_at(layout.score(sample, coefficients), layout.frequencies, 0.0, 0.0), 1e-6)
        return layout.score(current.spectrum, coefficients)
