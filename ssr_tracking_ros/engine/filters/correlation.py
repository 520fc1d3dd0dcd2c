"""A spatially regularised correlation filter for one target."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..features.blocks import Features, colour_features, hog_features
from ..features.foreground import Foreground, foreground_features
from ..features.variants import variants
from ..frame import ImageView
from ..geometry import Box, bounded_size, rotated
from ..kernels.peaks import Response
from ..kernels.solver import conjugate_gradient
from ..kernels.vectors import dot
from ..result import ResponseMap
from .factorisation import Factorisation
from .interface import Detection
from .mixture import SampleMixture
from .model import Memory, Model
from .sampling import Sampler, cells_outside
from .scale import SCALE, TEMPLATE_PIXELS, ScaleFilter
from .settings import FilterSettings
from .spectra import SWEEP_TAPER, Layout
from .weights import Penalty, weight_map

_FLOOR = 1e-4
"""The weight maps' least value: mu in SSR Eq. 4."""
_FACTORING_STEPS = 15
_SIZE_GAIN = 0.7
"""How much of the step to the best of several sizes is taken; their peaks differ by little more than noise."""
_CORRECTION, _CERTAIN_CORRECTION = (4.0, 0.8), (6.0, 0.97)
"""A correction's share of the memory, over the square of how far its overlap with the filter's box is from 1; and its
greatest. Many old samples outlast one new one when the background changes, even with a fifth of the weight."""
_RESIZED = 0.05
"""A correction that changes the size by more than this starts the scale filter afresh."""
_CONTEXT_HOLE = 1.5
_CONTEXT_ITERATIONS = 3


@dataclass(frozen=True)
class Design:
    """What makes a filter SRDCF, C-COT or ECO. The defaults are ECO-HC."""

    features: Features = hog_features(6, kept=10) + colour_features(4, kept=3)
    memory: Callable[[Layout], Memory] = SampleMixture
    model: type[Model] = Model
    foreground: float = 0.0
    """The energy of one more channel, the chance that a cell is the target's; 0 for none. See `guide`.
    The other features must all have `tables`."""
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
    scale_span: float = 1.0
    """The share of the box's sides that it reads. The rim is mostly background, which holds the size of a target that
    has stood still and then walks straight away."""
    measure_offsets: tuple[float, float] = 0.0, 0.0
    """How far the median log peak and log sharpness on a tracked target are below those of the default, to which the
    evidence model is fitted."""


@dataclass(slots=True)
class Sample:
    """One region of one frame."""

    region: Box
    angle: float
    maps: list[np.ndarray]
    spectrum: np.ndarray
    response: Response
    sizes: tuple[np.ndarray, float] | None = None
    """Once the size was estimated: the scale filter's features, and the area of the box that they are of."""

    def scored(self, response: Response) -> Sample:
        return Sample(self.region, self.angle, self.maps, self.spectrum, response, self.sizes)


class CorrelationFilter:
    """Implements `interface.Filter`, where its methods are described."""

    def __init__(self, frame: ImageView, box: Box, design: Design, settings: FilterSettings) -> None:
        self._design, self._settings = design, settings
        features = design.features
        if design.foreground:
            features += foreground_features(frame, box, design.foreground)
        self._sampler = Sampler(frame, box, features, settings)
        self._layout, self._tables = self._sampler.layout, self._sampler.tables
        self._label_width = settings.label_width * math.sqrt(math.prod(self._sampler.target_share))
        penalty, self._context_penalty = (
            Penalty(self._layout, weight_map(self._sampler.target_share, _FLOOR, settings.edge_penalty, context))
            for context in (False, True)
        )
        self._model = self._first_model(frame, box, penalty)
        self._sizer = self._new_sizer(frame, box) if design.scale_pixels else None

    def snapshot(self) -> CorrelationFilter:
        twin = copy.copy(self)
        twin._model, twin._sizer = self._model.copy(), copy.copy(self._sizer)
        return twin

    def detect(self, frame: ImageView, box: Box) -> Detection:
        return _best_place(self._sample(frame, box), box)

    def sweep(self, frame: ImageView, box: Box) -> Detection:
        return _best_place(self._sample(frame, box, SWEEP_TAPER), box)

    def locate(self, detection: Detection, bias: np.ndarray | int | None = None) -> Detection:
        sample: Sample = detection.sample
        x, y, peak = sample.response.peak(bias)
        return Detection(_box_at(sample, detection.box, x, y), peak, detection.response, sample, sample.angle)

    def measure(self, detection: Detection) -> tuple[float, ...]:
        low, high, apce = detection.sample.response.spread()
        share = min(max(detection.peak - low, 0.0) / (high - low + 1e-6), 1.0)  # it may be a lesser peak
        sharpness, offsets = (apce * share**2 + 1) * math.pi * self._label_width**2, self._design.measure_offsets
        return math.log(max(detection.peak, 0.02)) + offsets[0], math.log(sharpness) + offsets[1]

    def rescore(self, detection: Detection) -> Detection:
        response = self._respond(detection.sample.spectrum, self._model.coefficients)
        return _detection(detection.sample.scored(response), detection.box, response.climb(*_offset(detection))[2])

    def resize(self, frame: ImageView, detection: Detection) -> Detection:
        if self._sizer is None:
            return detection
        changes, (features, _) = self._sizer.fit(frame, detection.box)
        box = bounded_size(detection.box, math.exp(changes[0]), frame.shape)
        sample = detection.sample.scored(detection.sample.response)
        sample.sizes = features, detection.box.area
        return Detection(box, detection.peak, detection.response, sample, detection.angle)

    def remember(self, detection: Detection) -> None:
        sample: Sample = detection.sample
        self._model.add(self._layout.shifted(sample.spectrum, _offset(detection)), self._settings.learning_rate)
        if self._sizer and sample.sizes:
            features, area = sample.sizes
            self._sizer.learn((features, math.log(detection.box.area / area) / 2 / SCALE.step[0]))

    def guide(self, foreground: Foreground) -> None:
        if self._design.foreground:
            self._tables = [*self._tables[:-1], foreground.table]

    def correct(self, frame: ImageView, box: Box, is_certain: bool = False) -> Detection:
        gain, most = _CERTAIN_CORRECTION if is_certain else _CORRECTION
        own = self.resize(frame, self.detect(frame, box))
        given, rate = own.at(box), min(gain * (1 - own.box.overlap(box)) ** 2, most)
        self._model.add(given.sample.spectrum, max(rate, self._settings.learning_rate))
        self._model.solve(self._settings.solver_iterations + round(rate * _FACTORING_STEPS))
        if self._sizer and abs(own.box.width / box.width - 1) > _RESIZED:
            self._sizer = self._new_sizer(frame, box)
        return self.rescore(given)

    def learn_target(self) -> None:
        self._model.solve(self._settings.solver_iterations)

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        layout, penalty, region = self._layout, self._context_penalty, previous.sample.region
        centre = np.add(region.centre, np.multiply(_offset(previous), region.size))
        hole = Box.around(centre, previous.box.size).scaled(_CONTEXT_HOLE)
        maps = [
            (plain - plain.mean((1, 2), keepdims=True)) * cells_outside(hole, region, plain.shape[-1])
            for plain in previous.sample.maps
        ]
        sample = layout.shifted(layout.transform(maps), _offset(previous))
        memory = SampleMixture(layout, 1)
        memory.add(sample, 1.0)
        coefficients, _ = conjugate_gradient(
            memory.equations(self._model.label)[0],
            penalty.term,
            None,
            (sample * sample).sum(0) + penalty.diagonal,
            layout.zeros(),
            _CONTEXT_ITERATIONS,
        )
        # So that an unchanged context peaks at 1.
        coefficients /= max(self._respond(sample, coefficients).at(0.0, 0.0), 1e-6)
        return _best_place(current.sample.scored(self._respond(current.sample.spectrum, coefficients)), previous.box)

    def value_at(self, detection: Detection) -> float:
        """The detection's response at its box, which need not be a peak."""
        response: Response = detection.sample.response
        return response.at(*_offset(detection))

    def plus(self, detection: Detection, coarser: Detection, weight: float) -> Detection:
        """With the response of another filter to the same region added."""
        score = detection.sample.response.score.copy()
        other = coarser.sample.response.score[:, : score.shape[1]]
        score[:, : other.shape[1]] += weight * other
        return _detection(detection.sample.scored(Response(score, self._layout.rings)), detection.box, 0.0)

    def search_scales(self, frame: ImageView, detection: Detection) -> Detection:
        # Follow the same peak at other sizes, from the same centre, or the window would favour the second look.
        if self._design.scales == 1:
            return detection
        box, reach = detection.box, self._design.scales // 2
        steps = [self._design.scale_step**step for step in range(-reach, reach + 1) if step]
        boxes = [bounded_size(box, step, frame.shape) for step in steps]
        found = [detection]
        for sized in boxes:
            sample = self._sample(frame, Box.around(detection.response.region.centre, sized.size))
            x, y, peak = sample.response.climb(*_place_in(sample, sized))
            found.append(_detection(sample, _box_at(sample, sized, x, y), peak))
        power = self._design.size_damping / 2
        best = max(found, key=lambda one: one.peak / (dot(*[one.sample.response.score] * 2) + 1e-12) ** power)
        return dataclasses.replace(best, box=best.box.scaled((box.width / best.box.width) ** (1 - _SIZE_GAIN)))

    def _new_sizer(self, frame: ImageView, box: Box) -> ScaleFilter:
        return ScaleFilter(frame, box, SCALE, self._design.scale_pixels, self._design.scale_span)

    def _sample(self, frame: ImageView, box: Box, taper: float = 1.0) -> Sample:
        region = self._sampler.region(box)
        maps, spectrum = self._sampler.sample(frame, region, taper, self._tables)
        return Sample(region, frame.angle, maps, spectrum, self._respond(spectrum, self._model.coefficients))

    def _respond(self, spectrum: np.ndarray, coefficients: np.ndarray) -> Response:
        return Response(self._layout.score(spectrum, coefficients), self._layout.rings)

    def _first_model(self, frame: ImageView, box: Box, penalty: Penalty) -> Model:
        """Learn the projections and the filter from the first frame."""
        design, sampler, layout = self._design, self._sampler, self._layout
        label = layout.label(self._label_width)
        problem, coefficients = Factorisation(sampler.first, layout, label, penalty), layout.zeros()
        for _ in range(design.gauss_newton_steps):
            coefficients, sampler.projections = problem.improve(coefficients, sampler.projections, _FACTORING_STEPS)
        model = design.model(layout, label, penalty, design.memory(layout), problem.sample(sampler.projections))
        model.coefficients = coefficients
        if design.varied:
            patches = variants(sampler.patch(frame, sampler.region(box)))
            share = design.varied / len(patches)
            for count, patch in enumerate(patches, 1):
                model.memory.add(layout.transform(sampler.maps(patch)), share / (1 - design.varied + count * share))
        model.solve(design.first_iterations)
        return model


def _offset(detection: Detection) -> tuple[float, float]:
    return _place_in(detection.sample, detection.box)


def _place_in(sample: Sample, box: Box) -> tuple[float, float]:
    """Along the sample's own axes, in its sides from its centre."""
    (x, y), (middle_x, middle_y) = box.centre, sample.region.centre
    across, down = rotated(x - middle_x, y - middle_y, -sample.angle)
    return across / sample.region.width, down / sample.region.height


def _box_at(sample: Sample, sized: Box, x: float, y: float) -> Box:
    """The inverse of `_place_in`."""
    region = sample.region
    return Box.around(region.centre, sized.size).moved(rotated(x * region.width, y * region.height, sample.angle))


def _detection(sample: Sample, box: Box, peak: float) -> Detection:
    return Detection(box, peak, ResponseMap(sample.response.values, sample.region), sample, sample.angle)


def _best_place(sample: Sample, sized: Box) -> Detection:
    x, y, peak = sample.response.peak()
    return _detection(sample, _box_at(sample, sized, x, y), peak)
