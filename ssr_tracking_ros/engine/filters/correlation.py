"""A spatially regularised correlation filter for one target."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..compiled import dot
from ..features.blocks import Features, colour_features, hog_features
from ..features.variants import variants
from ..frame import Frame
from ..geometry import Box, bounded_size
from ..result import ResponseMap
from .core import Core, HostCore, Sample
from .factorisation import Factorisation
from .interface import Detection
from .localisation import climb, grid_offsets, response_at, response_values
from .mixture import SampleMixture
from .model import Memory, Model
from .sampling import Sampler
from .scale import SCALE, TEMPLATE_PIXELS, ScaleFilter
from .settings import FilterSettings
from .spectra import SWEEP_TAPER, Layout
from .weights import Penalty, weight_map

_FLOOR = 1e-4
"""The weight maps' least value: mu in SSR Eq. 4."""
_GAUSS_NEWTON_ITERATIONS = 15
_SIZE_GAIN = 0.7
"""How much of the step to the best of several sizes is taken; their peaks differ by little more than noise."""
_CONTEXT_HOLE = 1.5


@dataclass(frozen=True)
class Design:
    """What makes a filter SRDCF, C-COT or ECO. The defaults are ECO-HC."""

    features: Features = hog_features(6, kept=10) + colour_features(4, kept=3)
    memory: Callable[[Layout], Memory] = SampleMixture
    model: type[Model] = Model
    gauss_newton_steps: int = 3
    """Of the factorised convolution, on the first frame."""
    first_iterations: int = 5
    varied: float = 0.0
    """The share of the first memory that goes to mirrored, blurred and turned copies of the first patch."""
    scales: int = 1
    """How many sizes the filter itself tries."""
    scale_step: float = 1.02
    size_damping: float = 0.0
    """Sizes are ranked by their peak over this power of their response's norm. Zooming in raises all of a deep
    response, so by the peak alone the box would shrink."""
    scale_pixels: int = TEMPLATE_PIXELS
    """The size of the scale filter's template; 0 for no scale filter."""


class CorrelationFilter:
    """Implements `interface.Filter`, where its methods are described."""

    def __init__(self, frame: Frame, box: Box, design: Design, settings: FilterSettings) -> None:
        self._design, self._settings = design, settings
        self._sampler = Sampler(frame, box, design.features, settings)
        self._layout = self._sampler.layout
        self._core = _moved(frame, first_core(frame, box, self._sampler, design, settings))
        self._sizer = ScaleFilter(frame, box, SCALE, design.scale_pixels) if design.scale_pixels else None

    def snapshot(self) -> CorrelationFilter:
        twin = copy.copy(self)
        twin._core, twin._sizer = self._core.copy(), copy.copy(self._sizer)
        return twin

    def expect(self, frame: Frame, box: Box, thorough: bool = True) -> None:
        self._core.expect(frame, self._sampler.region(box))

    def detect(self, frame: Frame, box: Box, thorough: bool = True) -> Detection:
        return self._best_place(self._core.observe(frame, [self._sampler.region(box)])[0], box)

    def sweep(self, frame: Frame, boxes: Sequence[Box]) -> list[Detection]:
        samples = self._core.observe(frame, [self._sampler.region(box) for box in boxes], SWEEP_TAPER)
        return [self._best_place(sample, box) for sample, box in zip(samples, boxes, strict=True)]

    def locate(self, detection: Detection, bias: np.ndarray) -> Detection:
        return self._climb(detection, detection.response.values + bias)

    def rescore(self, detection: Detection) -> Detection:
        scored = self._unplaced(
            dataclasses.replace(detection.sample, score=self._core.score(detection.sample)), detection.box
        )
        peak = climb(scored.sample.score, self._layout.frequencies, *_offset(detection))[2]
        return dataclasses.replace(scored, peak=peak)

    def resize(self, frame: Frame, detection: Detection, thorough: bool = True) -> Detection:
        if thorough and self._design.scales > 1:
            detection = self._best_size(frame, detection)
        box = detection.box
        if self._sizer is None:
            return detection
        factors, sizes = self._sizer.fit(frame, box)
        sample = dataclasses.replace(detection.sample, sizes=sizes)
        return dataclasses.replace(detection, box=bounded_size(box, factors[0], frame.shape), sample=sample)

    def remember(self, detection: Detection) -> None:
        sample: Sample = detection.sample
        self._core.add(sample, _offset(detection), self._settings.learning_rate)
        if self._sizer and sample.sizes:
            self._sizer.learn(sample.sizes)

    def learn_target(self) -> None:
        self._core.solve()

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        hole = previous.box.scaled(_CONTEXT_HOLE)
        score = self._core.context_score(previous.sample, _offset(previous), hole, current.sample)
        return self._best_place(dataclasses.replace(current.sample, score=score), previous.box)

    def value_at(self, detection: Detection) -> float:
        """The detection's response at its box, which need not be a peak."""
        return response_at(detection.sample.score, self._layout.frequencies, *_offset(detection))

    def plus(self, detection: Detection, coarser: Detection, weight: float) -> Detection:
        """With the response of another filter to the same region added."""
        score = detection.sample.score.copy()
        other = coarser.sample.score[:, : score.shape[1]]
        score[:, : other.shape[1]] += weight * other
        return self._unplaced(dataclasses.replace(detection.sample, score=score), detection.box)

    def _best_size(self, frame: Frame, detection: Detection) -> Detection:
        """Follow the same peak at other sizes, from the same centre, or the window would favour the second look."""
        box, reach = detection.box, self._design.scales // 2
        steps = [self._design.scale_step**step for step in range(-reach, reach + 1) if step]
        boxes = [bounded_size(box, step, frame.shape) for step in steps]
        regions = [self._sampler.region(Box.around(detection.response.region.centre, one.size)) for one in boxes]
        found = [detection]
        for sized, sample in zip(boxes, self._core.observe(frame, regions), strict=True):
            peak = climb(sample.score, self._layout.frequencies, *_place_in(sample.region, sized))
            found.append(_placed(self._unplaced(sample, sized), *peak))
        power = self._design.size_damping / 2
        best = max(found, key=lambda one: one.peak / (dot(one.sample.score, one.sample.score) + 1e-12) ** power)
        return dataclasses.replace(best, box=best.box.scaled((box.width / best.box.width) ** (1 - _SIZE_GAIN)))

    def _unplaced(self, sample: Sample, box: Box) -> Detection:
        values = response_values(sample.score, self._layout.frequencies, 2 * self._layout.radius + 1)
        return Detection(box, 0.0, ResponseMap(values, sample.region), sample)

    def _best_place(self, sample: Sample, box: Box) -> Detection:
        unplaced = self._unplaced(sample, box)
        return self._climb(unplaced, unplaced.response.values)

    def _climb(self, detection: Detection, ranking: np.ndarray) -> Detection:
        grid = grid_offsets(len(ranking))
        row, column = divmod(int(ranking.argmax()), len(ranking))
        return _placed(detection, *climb(detection.sample.score, self._layout.frequencies, grid[column], grid[row]))


def first_core(frame: Frame, box: Box, sampler: Sampler, design: Design, settings: FilterSettings) -> HostCore:
    """Learn the projections and the filter from the first frame."""
    layout = sampler.layout
    label = layout.label(settings.label_width * math.sqrt(math.prod(sampler.target_share)))
    penalty, context_penalty = (
        Penalty(layout, weight_map(sampler.target_share, _FLOOR, settings.edge_penalty, context))
        for context in (False, True)
    )
    problem, coefficients = Factorisation(sampler.first, layout, label, penalty), layout.zeros()
    for _ in range(design.gauss_newton_steps):
        coefficients, sampler.projections = problem.improve(coefficients, sampler.projections, _GAUSS_NEWTON_ITERATIONS)
    model = design.model(layout, label, penalty, design.memory(layout), problem.sample(sampler.projections))
    model.coefficients = coefficients
    if design.varied:
        patches = variants(sampler.patch(frame, sampler.region(box)))
        share = design.varied / len(patches)
        for count, patch in enumerate(patches, 1):
            model.memory.add(layout.transform(sampler.maps(patch)), share / (1 - design.varied + count * share))
    model.solve(design.first_iterations)
    return HostCore(sampler, model, context_penalty, settings.solver_iterations)


def _moved(frame: Frame, host: HostCore) -> Core:
    """To the device that runs its backbone."""
    backbone = host.sampler.features.backbone
    if backbone is None or backbone.device == "cpu":
        return host
    from .card.core import CardCore

    return CardCore(frame, host, backbone.device)


def _offset(detection: Detection) -> tuple[float, float]:
    return _place_in(detection.response.region, detection.box)


def _place_in(region: Box, box: Box) -> tuple[float, float]:
    """In the region's sides from its centre."""
    (x, y), (middle_x, middle_y) = box.centre, region.centre
    return (x - middle_x) / region.width, (y - middle_y) / region.height


def _placed(detection: Detection, x: float, y: float, peak: float) -> Detection:
    """The inverse of `_offset`."""
    region = detection.response.region
    centre = region.x + (x + 0.5) * region.width, region.y + (y + 0.5) * region.height
    return Detection(Box.around(centre, detection.box.size), peak, detection.response, detection.sample)
