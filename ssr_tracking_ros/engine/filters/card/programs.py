"""Each thing that a filter asks of the card, as one graph. Tracks with the same patch geometry share them."""

from __future__ import annotations

import functools
import threading
from collections.abc import Sequence

import torch
from torch import Tensor

from ...features.graphs import Graphed
from ..core import CONTEXT_ITERATIONS
from ..sampling import Sampler
from ..spectra import SWEEP_TAPER
from .features import Extractor, centred
from .planes import Planes
from .solver import Mixture, Solution, conjugate_gradient, inserted, solved

BATCH_SIZES = (1, 2, 4, 8, 16)
"""A batch is padded to one of these, so that every graph is recorded before the second frame."""
TAPERS = (1.0, SWEEP_TAPER)

_made: dict[object, Programs] = {}
_making = threading.Lock()


def programs_for(sampler: Sampler, iterations: int, device: str) -> Programs:
    shapes = tuple(projection.shape for projection in sampler.projections)
    key = sampler.features.blocks, sampler.features.backbone, sampler.side, shapes, iterations, device
    with _making:
        if key not in _made:
            _made[key] = Programs(sampler, iterations, device)
        return _made[key]


class Programs:
    def __init__(self, sampler: Sampler, iterations: int, device: str) -> None:
        self.planes = Planes(sampler.layout, TAPERS, device)
        self._extract, self._iterations = Extractor(sampler.features, sampler.side, device), iterations
        self._cells = sampler.layout.cells
        self.observe = {taper: Graphed(functools.partial(self._observe, taper), device) for taper in TAPERS}
        self.score, self.add, self.solve, self.context = (
            Graphed(function, device) for function in (self._score, self._add, self._solve, self._context)
        )
        self.rehearsed: set[bool] = set()
        """The colour modes for which every graph has been recorded."""

    def _observe(self, taper: float, patches: Tensor, projections: Tensor, coefficients: Tensor) -> Sequence[Tensor]:
        """Each patch has its own filter, and its blocks' projections along the diagonal of one matrix."""
        maps, row, column = [], 0, 0
        for plain, kept in zip(self._extract(patches), self.planes.channels, strict=True):
            projection = projections[:, row : row + kept, column : column + plain.shape[1]]
            maps.append((projection @ plain.flatten(2)).unflatten(2, plain.shape[2:]))
            row, column = row + kept, column + plain.shape[1]
        spectra = self.planes.transform(maps, taper)
        return torch.cat([block.flatten(1) for block in maps], 1), spectra, *self._score(spectra, coefficients)

    def _score(self, spectra: Tensor, coefficients: Tensor) -> Sequence[Tensor]:
        return (self.planes.stored((spectra * coefficients).sum(-3)),)

    def _add(self, samples: Tensor, weights: Tensor, spectrum: Tensor, offset_and_rate: Tensor) -> Sequence[Tensor]:
        sample = self.planes.shifted(spectrum, offset_and_rate[:2])
        return inserted(self.planes, samples, weights, sample, offset_and_rate[2])

    def _solve(self, energy: Tensor, label: Tensor, squared: Tensor, *state: Tensor) -> Sequence[Tensor]:
        mixture, last = Mixture(*state[:4]), Solution(*state[4:])
        solution, energy = solved(self.planes, self._iterations, mixture, last, energy, label, squared)
        return energy, *solution

    def _context(
        self, maps: Tensor, offset: Tensor, label: Tensor, squared: Tensor, current: Tensor, *masks: Tensor
    ) -> Sequence[Tensor]:
        planes = self.planes
        blocks = maps.split([count * cells**2 for count, cells in zip(planes.channels, self._cells)])
        blanked = [centred(block.view(-1, *mask.shape)) * mask for block, mask in zip(blocks, masks, strict=True)]
        sample = planes.shifted(planes.transform(blanked), offset)
        coefficients = conjugate_gradient(
            planes,
            lambda trial: sample.conj() * (sample * trial).sum(0) + planes.penalty(squared, trial),
            sample.conj() * label,
            sample.abs().square() + squared.sum(),
            Solution.at_rest(0 * sample),
            CONTEXT_ITERATIONS,
        ).coefficients
        return self._score(current, coefficients / planes.at_origin((sample * coefficients).sum(0)).clamp(min=1e-6))
