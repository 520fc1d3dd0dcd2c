"""A spatially regularised correlation filter for one target."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..features.blocks import Features, colour_features, hog_features
from ..frame import Frame
from ..geometry import Box, bounded_size
from ..result import ResponseMap
from .conjugate_gradient import conjugate_gradient
from .factorisation import Factorisation
from .interface import Detection
from .localisation import climb, grid_offsets, response_at, response_values
from .mixture import SampleMixture
from .model import Memory, Model
from .sampling import Sampler, without
from .scale import SCALE, ScaleFilter
from .settings import FilterSettings
from .spectra import Layout
from .weights import Penalty, weight_map

_FLOOR = 1e-4
"""The weight maps' least value: mu in SSR Eq. 4."""
_GAUSS_NEWTON_ITERATIONS = 15
_SIZE_GAIN = 0.7
"""How much of the step to the best of several sizes is taken; their peaks differ by little more than noise."""
_SWEEP_TAPER = 0.3
_CONTEXT_ITERATIONS = 3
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
    scales: int = 1
    """How many sizes the filter itself tries."""
    scale_step: float = 1.02
    scale_filter: bool = True


@dataclass(frozen=True)
class Sample:
    maps: list[np.ndarray]
    spectrum: np.ndarray
    score: np.ndarray
    sizes: tuple[np.ndarray, float] | None = None
    """The scale filter's sample, once the size was estimated."""


class CorrelationFilter:
    """Implements `interface.Filter`, where its methods are described."""

    def __init__(self, frame: Frame, box: Box, design: Design, settings: FilterSettings) -> None:
        self._design, self._settings = design, settings
        self._sampler = sampler = Sampler(frame, box, design.features, settings)
        self._layout = layout = sampler.layout
        label = layout.label(settings.label_width * math.sqrt(math.prod(sampler.target_share)))
        penalty, self._context_penalty = (
            Penalty(layout, weight_map(sampler.target_share, _FLOOR, settings.edge_penalty, context))
            for context in (False, True)
        )
        problem, coefficients = Factorisation(sampler.first, layout, label, penalty), layout.zeros()
        for _ in range(design.gauss_newton_steps):
            coefficients, sampler.projections = problem.improve(
                coefficients, sampler.projections, _GAUSS_NEWTON_ITERATIONS
            )
        self._model = design.model(layout, label, penalty, design.memory(layout), problem.sample(sampler.projections))
        self._model.coefficients = coefficients
        self._model.solve(design.first_iterations)
        self._sizer = ScaleFilter(frame, box, SCALE) if design.scale_filter else None

    def snapshot(self) -> CorrelationFilter:
        twin = copy.copy(self)
        twin._model, twin._sizer = self._model.copy(), copy.copy(self._sizer)
        return twin

    def detect(self, frame: Frame, box: Box, sweeping: bool = False) -> Detection:
        region = self._sampler.region(box)
        maps = self._sampler.maps(frame, region)
        spectrum = self._layout.transform(maps, _SWEEP_TAPER if sweeping else 1.0)
        unplaced = self._respond(maps, spectrum, self._model.coefficients, region, box)
        return self._climb(unplaced, unplaced.response.values)

    def locate(self, detection: Detection, bias: np.ndarray) -> Detection:
        return self._climb(detection, detection.response.values + bias)

    def rescore(self, detection: Detection) -> Detection:
        sample, region = detection.sample, detection.response.region
        scored = self._respond(sample.maps, sample.spectrum, self._model.coefficients, region, detection.box)
        peak = climb(scored.sample.score, self._layout.frequencies, *_offset(detection))[2]
        return dataclasses.replace(scored, peak=peak)

    def resize(self, frame: Frame, detection: Detection, thorough: bool = True) -> Detection:
        box, reach = detection.box, self._design.scales // 2
        if thorough and reach:
            steps = [self._design.scale_step**step for step in range(-reach, reach + 1) if step]
            others = [self._at_size(frame, detection, bounded_size(box, step, frame.shape)) for step in steps]
            best = max([detection, *others], key=lambda found: found.peak)
            box = best.box.scaled((box.width / best.box.width) ** (1 - _SIZE_GAIN))
            detection = dataclasses.replace(best, box=box)
        if self._sizer is None:
            return detection
        factors, sizes = self._sizer.fit(frame, box)
        sample = dataclasses.replace(detection.sample, sizes=sizes)
        return dataclasses.replace(detection, box=bounded_size(box, factors[0], frame.shape), sample=sample)

    def remember(self, detection: Detection) -> None:
        sample: Sample = detection.sample
        self._model.add(self._layout.shifted(sample.spectrum, _offset(detection)), self._settings.learning_rate)
        if self._sizer and sample.sizes:
            self._sizer.learn(sample.sizes)

    def learn_target(self) -> None:
        self._model.solve(self._settings.solver_iterations)

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        layout, penalty = self._layout, self._context_penalty
        maps = without(previous.sample.maps, previous.response.region, previous.box.scaled(_CONTEXT_HOLE))
        sample = layout.shifted(layout.transform(maps), _offset(previous))
        coefficients, _ = conjugate_gradient(
            lambda trial: layout.correlate(sample, layout.score(sample, trial)) + penalty(trial),
            layout.correlate(sample, self._model.label),
            (sample * sample).sum(0) + penalty.diagonal,
            layout.zeros(),
            _CONTEXT_ITERATIONS,
        )
        # Scaled so that an unchanged context peaks at 1.
        coefficients /= max(response_at(layout.score(sample, coefficients), layout.frequencies, 0.0, 0.0), 1e-6)
        now = current.sample
        unplaced = self._respond(now.maps, now.spectrum, coefficients, current.response.region, previous.box)
        return self._climb(unplaced, unplaced.response.values)

    def value_at(self, detection: Detection) -> float:
        """The detection's response at its box, which need not be a peak."""
        return response_at(detection.sample.score, self._layout.frequencies, *_offset(detection))

    def plus(self, detection: Detection, coarser: Detection, weight: float) -> Detection:
        """With the response of another filter to the same region added."""
        waves, score = self._layout.frequencies, detection.sample.score.copy()
        other = coarser.sample.score[:, : score.shape[1]]
        score[:, : other.shape[1]] += weight * other
        response = ResponseMap(response_values(score, waves, len(detection.response.values)), detection.response.region)
        return dataclasses.replace(
            detection, response=response, sample=dataclasses.replace(detection.sample, score=score)
        )

    def _at_size(self, frame: Frame, detection: Detection, box: Box) -> Detection:
        """The same peak at another size, from the same centre, or the window would favour the second look."""
        found = self.detect(frame, Box.around(detection.response.region.centre, box.size))
        start = _offset(dataclasses.replace(found, box=box))
        return _placed(found, *climb(found.sample.score, self._layout.frequencies, *start))

    def _respond(
        self, maps: list[np.ndarray], spectrum: np.ndarray, coefficients: np.ndarray, region: Box, box: Box
    ) -> Detection:
        layout = self._layout
        score = layout.score(spectrum, coefficients)
        values = response_values(score, layout.frequencies, 2 * layout.radius + 1)
        return Detection(box, 0.0, ResponseMap(values, region), Sample(maps, spectrum, score))

    def _climb(self, detection: Detection, ranking: np.ndarray) -> Detection:
        grid = grid_offsets(len(ranking))
        row, column = divmod(int(ranking.argmax()), len(ranking))
        return _placed(detection, *climb(detection.sample.score, self._layout.frequencies, grid[column], grid[row]))


def _offset(detection: Detection) -> tuple[float, float]:
    """Where the box is in its region, in the region's sides from its centre."""
    region = detection.response.region
    (x, y), (middle_x, middle_y) = detection.box.centre, region.centre
    return (x - middle_x) / region.width, (y - middle_y) / region.height


def _placed(detection: Detection, x: float, y: float, peak: float) -> Detection:
    """The inverse of `_offset`."""
    region = detection.response.region
    centre = region.x + (x + 0.5) * region.width, region.y + (y + 0.5) * region.height
    return Detection(Box.around(centre, detection.box.size), peak, detection.response, detection.sample)
