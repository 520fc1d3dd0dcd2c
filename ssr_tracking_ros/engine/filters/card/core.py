"""A filter whose features, memory and solver stay on the card. Only patches go up, and only scores come down."""

from __future__ import annotations

import copy
import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
import torch
from torch import Tensor

from ...frame import Frame
from ...geometry import Box
from ..core import HostCore, Sample
from ..mixture import SampleMixture
from ..sampling import cells_outside
from .programs import BATCH_SIZES, TAPERS, Programs, programs_for
from .solver import Mixture, Solution


class Request(NamedTuple):
    region: Box
    patch: Tensor
    projection: Tensor
    coefficients: Tensor


class CardCore:
    """Implements `core.Core`, from a host core that has learned the first frame.

    Its tensors are replaced, never written to, so a shallow copy is independent.
    """

    def __init__(self, frame: Frame, host: HostCore, device: str) -> None:
        self._sampler, self._device, model = host.sampler, device, host.model
        self._programs = programs_for(host.sampler, host.iterations, device)
        planes, memory, gain = self._programs.planes, model.memory, math.sqrt(2)
        assert isinstance(memory, SampleMixture)
        self._projection = planes.tensor(scipy.linalg.block_diag(*host.sampler.projections))
        self._label = planes.spread(model.label, gain)
        self._squared, self._context_squared = (
            planes.squared_weights(penalty.weights) for penalty in (model.penalty, host.context_penalty)
        )
        used = np.count_nonzero(memory.weights)
        samples = [planes.spread(sample) for sample in memory.samples[:used]]
        samples += [0 * samples[0]] * (len(memory.weights) - used)
        self._mixture = Mixture(torch.stack(samples), planes.tensor(memory.weights), samples[0], planes.tensor(0.0)[0])
        self._energy = samples[0].abs().square()
        self._solution = Solution.at_rest(planes.spread(model.coefficients, gain))
        if last := model.momentum:
            heading = planes.spread(last.direction, gain), planes.spread(last.residual, gain)
            self._solution = Solution(self._solution.coefficients, *heading, planes.tensor(2 * last.rho)[0])
        if frame.colour not in self._programs.rehearsed:
            self.copy()._rehearse(frame)

    def copy(self) -> CardCore:
        return copy.copy(self)

    def expect(self, frame: Frame, region: Box) -> None:
        self._queue(frame).join(self, self._request(frame, region))

    def observe(self, frame: Frame, regions: Sequence[Box], taper: float = 1.0) -> list[Sample]:
        expected = self._queue(frame).take(self)
        if expected and [expected.region] == regions and taper == 1:
            return [expected]
        return _observed(self._programs, [self._request(frame, region) for region in regions], taper)

    def score(self, sample: Sample) -> np.ndarray:
        return self._programs.score(sample.spectrum, self._solution.coefficients)[0].cpu().numpy()

    def add(self, sample: Sample, offset: Sequence[float], rate: float) -> None:
        numbers = torch.tensor([*offset, rate], dtype=torch.float32)
        self._mixture = Mixture(*self._programs.add(*self._mixture[:2], sample.spectrum, numbers))

    def solve(self) -> None:
        inputs = self._energy, self._label, self._squared, *self._mixture, *self._solution
        self._energy, *solution = self._programs.solve(*inputs)
        self._solution = Solution(*solution)

    def context_score(self, previous: Sample, offset: Sequence[float], hole: Box, current: Sample) -> np.ndarray:
        masks = [torch.from_numpy(cells_outside(hole, previous.region, cells)) for cells in self._sampler.layout.cells]
        place = torch.tensor(offset, dtype=torch.float32)
        (score,) = self._programs.context(
            previous.maps, place, self._label, self._context_squared, current.spectrum, *masks
        )
        return score.cpu().numpy()

    def _request(self, frame: Frame, region: Box) -> Request:
        patch = torch.from_numpy(self._sampler.patch(frame, region)).to(self._device, non_blocking=True)
        return Request(region, patch, self._projection, self._solution.coefficients)

    def _queue(self, frame: Frame) -> Queue:
        return frame.shared((self._programs, frame.colour), lambda: Queue(self._programs))

    def _rehearse(self, frame: Frame) -> None:
        request = self._request(frame, frame.bounds)
        for size in BATCH_SIZES:
            for taper in TAPERS:
                sample = _observed(self._programs, [request] * size, taper)[0]
        self.score(sample)
        self.add(sample, (0.0, 0.0), 0.5)
        self.solve()
        self.context_score(sample, (0.0, 0.0), frame.bounds, sample)
        self._programs.rehearsed.add(frame.colour)


class Queue:
    """The regions that several targets expect to observe in one image. The first to ask runs them all."""

    def __init__(self, programs: Programs) -> None:
        self._programs, self._lock = programs, threading.Lock()
        self._waiting: dict[CardCore, Request] = {}
        self._ready: dict[CardCore, Sample] = {}

    def join(self, core: CardCore, request: Request) -> None:
        with self._lock:
            self._waiting[core] = request

    def take(self, core: CardCore) -> Sample | None:
        with self._lock:
            if core in self._waiting:
                self._ready.update(zip(self._waiting, _observed(self._programs, list(self._waiting.values()), 1.0)))
                self._waiting.clear()
            return self._ready.pop(core, None)


def _observed(programs: Programs, requests: Sequence[Request], taper: float) -> list[Sample]:
    samples = []
    for start in range(0, len(requests), BATCH_SIZES[-1]):
        batch = list(requests[start : start + BATCH_SIZES[-1]])
        size = min(size for size in BATCH_SIZES if size >= len(batch))
        _, *columns = zip(*batch, *batch[:1] * (size - len(batch)))
        maps, spectra, scores = programs.observe[taper](*map(torch.stack, columns))
        samples += [
            Sample(request.region, *parts) for request, *parts in zip(batch, maps, spectra, scores.cpu().numpy())
        ]
    return samples
