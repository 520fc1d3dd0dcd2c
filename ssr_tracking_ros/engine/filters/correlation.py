"""A spatially regularised correlation filter for one target."""

from __future__ import annotations

import copy
import dataclasses
import math

import numpy as np

from ..features.blocks import Features
from ..frame import Frame
from ..geometry import Box
from ..result import ResponseMap
from . import scale
from .conjugate_gradient import dot
from .factorisation import Factorisation, principal_components, project
from .interface import Detection
from .localisation import climb, grid_offsets, response_values
from .mixture import SampleMixture
from .model import Model
from .settings import FilterSettings
from .spectra import Layout
from .weights import Penalty, weight_map

_FLOOR = 1e-4
_GN = 10
_GNI = 15
_CAP = 30
_ASPECT = 0.0
_SQUARE = 0.0
_EARLY = 0

class CorrelationFilter:
    def __init__(self, frame: Frame, box: Box, features: Features, settings: FilterSettings) -> None:
        self._features, self._settings = features, settings
        side = max(settings.search_factor * math.sqrt(box.area), 1.3 * max(box.size))
        self._reach = side / box.width, side / box.height
        self._reach = tuple(r ** (1 - _SQUARE) * settings.search_factor ** _SQUARE for r in self._reach)
        wanted = min(max(side, settings.min_patch_side), settings.max_patch_side)
        self._side = round(wanted / features.stride) * features.stride
        maps = [m * _gain(m) for m in self._maps(frame, self._region(box))]
        self._projections = [principal_components(m, n) for m, n in zip(maps, features.kept_channels, strict=True)]
        self.layout = layout = Layout([(len(p), m.shape[-1]) for p, m in zip(self._projections, maps, strict=True)])
        label = layout.label(settings.label_width * math.sqrt(box.area) / side)
        share = [1 / reach for reach in self._reach]
        penalty = Penalty(layout, weight_map(share, _FLOOR, settings.edge_penalty))
        raw = Layout([m.shape[:2] for m in maps])
        problem = Factorisation(raw.blocks(raw.transform(maps)), layout, label, penalty)
        diagonal = Model(layout, label, penalty, SampleMixture(layout, 1), problem.sample(self._projections)).preconditioner()
        coefficients = layout.zeros()
        for _ in range(_GN):
            coefficients, self._projections = problem.improve(coefficients, self._projections, diagonal, _GNI)
        self._model = Model(layout, label, penalty, SampleMixture(layout, _CAP), problem.sample(self._projections))
        self._model.coefficients = coefficients
        self._model.solve(5 if _GN else 50)
        self._sizers = [scale.ScaleFilter(frame, box, scale.SCALE)] + ([scale.ScaleFilter(frame, box, scale.ASPECT)] if _ASPECT else [])
        self._n = 0

    def _region(self, box: Box) -> Box:
        return Box.around(box.centre, (box.width * self._reach[0], box.height * self._reach[1]))

    def _maps(self, frame: Frame, region: Box) -> list[np.ndarray]:
        return self._features(frame.patch(region, (self._side, self._side)))

    def detect(self, frame: Frame, box: Box) -> Detection:
        region, layout = self._region(box), self.layout
        maps = self._maps(frame, region)
        sample = layout.transform([project(m, p * _gain(m)) for m, p in zip(maps, self._projections, strict=True)])
        score = layout.score(sample, self._model.coefficients)
        side = 2 * layout.radius + 1
        values = response_values(score, layout.frequencies, side)
        row, column = divmod(int(values.argmax()), side)
        x, y, peak = climb(score, layout.frequencies, grid_offsets(side)[column], grid_offsets(side)[row])
        found = Box(box.x + x * region.width, box.y + y * region.height, box.width, box.height)
        return Detection(found, peak, ResponseMap(values, region), sample)

    def resize(self, frame: Frame, detection: Detection) -> Detection:
        box, samples = detection.box, []
        for sizer, gain in zip(self._sizers, (1, _ASPECT)):
            factors, sample = sizer.fit(frame, box)
            size = factors ** gain * box.size
            if min(size) > 4 and size[0] < frame.shape[1] * 1.2 and size[1] < frame.shape[0] * 1.2:
                box = Box.around(box.centre, size)
            samples.append(sample)
        return dataclasses.replace(detection, box=box, size_sample=samples)

    def learn_target(self, detection: Detection) -> None:
        region = detection.response.region
        offset = np.subtract(detection.box.centre, region.centre) / region.size
        self._n += 1
        self._model.add(self.layout.shifted(detection.sample, offset), max(self._settings.learning_rate, _EARLY / (self._n + 10)))
        for sizer, sample in zip(self._sizers, detection.size_sample):
            sizer.learn(sample)
        if self._n < 10 or self._n % self._settings.update_interval == 0:
            self._model.solve(self._settings.solver_iterations)


def _gain(features: np.ndarray) -> float:
    """What brings a feature map to a mean square of 1."""
    return 1 / math.sqrt(dot(features, features) / features.size + 1e-6)
