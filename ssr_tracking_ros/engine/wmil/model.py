"""The residual network of one target: how it finds the target, and how it is trained on its memory."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..features.cnn import Backbone
from ..features.superpixels import Superpixels
from ..features.variants import variants
from ..frame import ImageView
from ..geometry import Box
from ..result import ResponseMap
from .appearance import Appearance
from .inputs import PATCH_SIDE, Encoder, Input
from .instances import TARGET_MASK, instance_scores, instance_weights, sample_weights, surroundings
from .memory import Memory
from .network import ResidualFilter
from .objective import Bags, Objective
from .settings import WmilSettings

_KERNEL_SIZES = (1.1, 1.6)
"""For each level, over the box's size."""
_DRAWN = 2
"""A batch is the first frame and this many others."""
_FIRST_SHARE = 0.15
"""The first frame's part in an update's loss."""
_WARM_STEPS, _WARM_RATE, _RATE = 20, 0.8, 0.4
_NEARNESS = 3.0
"""Of two peaks, one that is d sides of the search region from its centre counts exp(-this * d²)."""
_CLOSE = np.linspace(-0.75, 0.75, 25)
"""Cells from the highest one, at which the response is read again to place its peak."""


@dataclass(frozen=True)
class Peak:
    box: Box
    peak: float
    """About 1 for the target as it was learned."""
    response: ResponseMap
    inputs: list[Input]


@dataclass(frozen=True)
class Sample:
    inputs: list[Input]
    place: np.ndarray
    """The target's centre, in sides of the search region from that region's."""
    view: Superpixels


class Model:
    def __init__(self, frame: ImageView, box: Box, backbone: Backbone, settings: WmilSettings) -> None:
        self._settings, self._random = settings, np.random.default_rng(0)
        self._size = np.divide(box.size, max(settings.search_factor * math.sqrt(box.area), 1.5 * max(box.size)))
        patch = frame.patch(self._region(box), (PATCH_SIDE, PATCH_SIDE))
        self._encoder = Encoder(backbone, patch)
        first = Sample(self._encoder(patch), np.zeros(2), surroundings(frame, box))
        self._memory = Memory(first)
        # Only the deep level learns from the variants, which would blunt the fine one.
        varied = [
            dataclasses.replace(first, inputs=[first.inputs[0], self._encoder(one)[1]]) for one in variants(patch)
        ]
        self._first_looks = [first, *varied]
        self._levels = [
            ResidualFilter(grid.support(self._size * size), level.values.shape[-1], self._random)
            for grid, size, level in zip(self._encoder.grids, _KERNEL_SIZES, first.inputs)
        ]
        self._objective = Objective(self._encoder.grids, self._size, settings.bag_weight)
        self._appearance: Appearance | None = None
        for _ in range(_WARM_STEPS):
            batch = [first, *(varied[i] for i in self._random.permutation(len(varied))[:_DRAWN])]
            self._step(batch, np.full(len(batch), 1 / len(batch)), _WARM_RATE)

    def look(self, frame: ImageView, box: Box) -> Peak:
        """The best place for a box of this size, in the search region around it."""
        region, grids = self._region(box), self._encoder.grids
        patch = frame.patch(region, (PATCH_SIDE, PATCH_SIDE))
        # In a flat patch the backbone sees only its own padding, which is the same wherever the target is.
        inputs, contrast = self._encoder(patch), min(1.0, float(patch[:, ::4, ::4].std((1, 2)).max()))
        responses = [contrast * level.forward(one).outputs.sum((0, 1)) for level, one in zip(self._levels, inputs)]

        def read(places: np.ndarray) -> np.ndarray:
            readers = (grid.reader(places) for grid in grids)
            return np.mean([down @ response @ across.T for (across, down), response in zip(readers, responses)], 0)

        cells = grids[0].places
        values, nearness = read(np.array([cells, cells])), np.exp(-_NEARNESS * cells**2)
        row, column = divmod(int(np.argmax(values * np.outer(nearness, nearness))), len(cells))
        near = cells[[column, row], None] + _CLOSE / len(cells)
        close = read(near)
        row, column = divmod(int(close.argmax()), len(_CLOSE))
        found = Box.around(region.centre + near[[0, 1], [column, row]] * region.size, box.size)
        return Peak(found, float(close.max()), ResponseMap(values, region), inputs)

    def remember(self, frame: ImageView, found: Peak, box: Box) -> None:
        """Keep what `look` saw of this frame, with `box` as the target in it."""
        region = found.response.region
        place = np.subtract(box.centre, region.centre) / region.size
        self._memory.add(Sample(found.inputs, place, surroundings(frame, box)))

    def train(self, newest_only: bool = False) -> None:
        """Update the superpixels' clusters and the weak classifiers, then the network. It needs a remembered frame."""
        samples = self._memory.samples
        views = [sample.view for sample in samples]
        if self._appearance is None:
            self._appearance = Appearance(views, TARGET_MASK)
        else:
            self._appearance.learn(views)
        scores = np.array([instance_scores(self._appearance.confidence_map(view)) for view in views])
        importance = np.zeros_like(scores) if self._settings.equal_weights else scores
        pool = np.arange(len(samples) - 1 if newest_only else 1, len(samples))
        count, chances = min(_DRAWN, len(pool)), sample_weights(importance[pool])
        shares = np.array([_FIRST_SHARE] + [(1 - _FIRST_SHARE) / count] * count)
        for step in range(self._settings.sgd_steps):
            drawn = self._random.choice(pool, count, replace=False, p=chances)
            batch = [self._first_looks[self._random.integers(len(self._first_looks))], *(samples[i] for i in drawn)]
            bags = Bags(scores[[0, *drawn]], instance_weights(importance[[0, *drawn]]))
            self._step(batch, shares, _RATE, bags, refit=step == 0)

    def _step(
        self, batch: Sequence[Sample], shares: np.ndarray, rate: float, bags: Bags | None = None, refit: bool = False
    ) -> None:
        inputs = (Input.joined(level) for level in zip(*(sample.inputs for sample in batch)))
        passes = [level.forward(one) for level, one in zip(self._levels, inputs)]
        outputs, places = [done.outputs for done in passes], np.array([sample.place for sample in batch])
        if bags and refit:
            self._objective.fit_classifier(outputs, places, bags)
        loss = self._objective(outputs, places, shares, bags)
        for level, done, slopes, curvatures in zip(self._levels, passes, loss.slopes, loss.curvatures):
            level.descend(done, slopes, curvatures, rate)

    def _region(self, box: Box) -> Box:
        return Box.around(box.centre, box.size / self._size)
