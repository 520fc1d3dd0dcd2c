"""Spectra, penalties, memories and solvers against dense, spatial-domain versions of the same maths."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssr_tracking_ros.engine.filters.factorisation import Factorisation, principal_components
from ssr_tracking_ros.engine.filters.gauss_seidel import GaussSeidelModel
from ssr_tracking_ros.engine.filters.gram import RunningGram
from ssr_tracking_ros.engine.filters.localisation import grid_offsets
from ssr_tracking_ros.engine.filters.mixture import SampleMixture
from ssr_tracking_ros.engine.filters.model import Model
from ssr_tracking_ros.engine.filters.spectra import Layout, interpolation_spectrum
from ssr_tracking_ros.engine.filters.weights import Penalty, rendered, weight_map
from ssr_tracking_ros.engine.kernels.peaks import Response

SHAPES = [(2, 7), (2, 4)]
LAYOUT = Layout(SHAPES, (0.5, 0.5))
WEIGHTS = weight_map((0.3, 0.45), 0.01, 0.05)
GRID = 32
POINTS = np.arange(GRID) / GRID - 0.5


def random_sample(seed):
    random = np.random.default_rng(seed)
    return LAYOUT.transform([random.normal(size=(c, n, n)).astype(np.float32) for c, n in SHAPES])


def function_of(spectrum, constant=2**0.5):
    """One channel of a filter, label or score on a fine grid; a sample's `constant` is 1."""
    x, y = LAYOUT.frequencies[:, : spectrum.shape[1]]
    waves = np.exp(2j * np.pi * (y[:, None, None] * POINTS[:, None] + x[:, None, None] * POINTS))
    return constant * spectrum[0, 0] + 2 * np.tensordot(spectrum[0, 1:] + 1j * spectrum[1, 1:], waves[1:], 1).real


def channels_of(spectrum, constant=2**0.5):
    return [function_of(spectrum[:, a:b], constant) for a, b in zip(LAYOUT.starts, LAYOUT.starts[1:])]


def convolution(sample, coefficients):
    total = sum(
        np.fft.fft2(x) * np.fft.fft2(np.fft.ifftshift(f))
        for x, f in zip(channels_of(sample, 1), channels_of(coefficients))
    )
    return np.fft.ifft2(total).real / GRID**2


def dense_solution(samples, weights, label):
    """SSR Eq. 5 as one least-squares problem over points of the patch."""
    columns = []
    for unit in np.eye(2 * LAYOUT.size).reshape(-1, 2, LAYOUT.size):
        fits = [weight**0.5 * convolution(sample, unit) for sample, weight in zip(samples, weights)]
        columns.append(np.ravel([*fits, *(rendered(WEIGHTS, GRID) * f for f in channels_of(unit))]))
    wanted = np.zeros(len(columns[0]))
    wanted[: len(samples) * GRID**2] = np.ravel([weight**0.5 * function_of(label) for weight in weights])
    return np.linalg.lstsq(np.transpose(columns), wanted, rcond=None)[0].reshape(2, -1)


@pytest.fixture(scope="module")
def problem():
    samples, label = [random_sample(seed) for seed in range(3)], LAYOUT.label(0.12)
    return samples, label, dense_solution(samples, (0.49, 0.21, 0.3), label)


@pytest.mark.parametrize(
    ("model", "memory", "iterations"),
    [(Model, SampleMixture, 150), (Model, RunningGram, 150), (GaussSeidelModel, RunningGram, 400)],
)
def test_each_solver_reaches_the_dense_solution(problem, model, memory, iterations):
    samples, label, expected = problem
    solver = model(LAYOUT, label, Penalty(LAYOUT, WEIGHTS), memory(LAYOUT), samples[0])
    for sample in samples[1:]:
        solver.solve(3)  # so that the last solve is warm-started
        solver.add(sample, 0.3)
    solver.solve(iterations)
    assert np.abs(solver.coefficients - expected).max() < 1e-3 * np.abs(expected).max()


def test_the_transform_is_that_of_the_cubic_interpolant():
    def cubic(t, a=-0.75):
        t = np.abs(t)
        return np.where(t < 1, (a + 2) * t**3 - (a + 3) * t**2 + 1, (t < 2) * a * (t**3 - 5 * t**2 + 8 * t - 4))

    t = np.linspace(-2, 2, 4001)
    omega = np.array([0, 0.4, 1.5, 3.0])
    assert interpolation_spectrum(omega) == pytest.approx(np.cos(np.outer(omega, t)) @ cubic(t) / 1000, abs=1e-5)

    cells = np.random.default_rng(0).normal(size=(1, 7, 7)).astype(np.float32)
    fine = (np.arange(700) + 0.5) / 700 - 0.5
    spread = cubic(7 * ((fine[:, None] - grid_offsets(7) + 0.5) % 1 - 0.5)) * np.hanning(9)[1:-1]
    interpolant, layout = spread @ cells[0] @ spread.T, Layout([(1, 7)], [0.5])
    expected = [
        np.exp(-2j * np.pi * y * fine) @ interpolant @ np.exp(-2j * np.pi * x * fine) / 700**2
        for x, y in layout.frequencies.T
    ]
    real, imaginary = layout.transform([cells])
    assert real + 1j * imaginary == pytest.approx(np.array(expected), abs=1e-4)


@settings(max_examples=30)
@given(st.floats(-0.4, 0.4), st.floats(-0.4, 0.4))
def test_a_peak_is_found_between_grid_points(x, y):
    layout = Layout([(1, 33)], [0.5])
    score = layout.shifted(layout.label(0.05), (-x, -y))
    assert Response(score, layout.rings).peak() == pytest.approx((x, y, 1), abs=1e-4)


def test_the_weight_maps_are_opposite_and_sparse():
    target, context = (weight_map((0.25, 0.25), 1e-4, 1e-2, inverted) for inverted in (False, True))
    assert (np.count_nonzero(target), np.count_nonzero(context)) == (9, 5)
    target, context = rendered(target, 64), rendered(context, 64)
    assert target.min() == pytest.approx(1e-4) == context.min()
    assert target[32, 32] < 0.05 * target[0, 0]
    assert context.argmax() == 32 * 64 + 32


def test_the_filter_s_energy_lands_where_the_weights_are_low():
    layout = Layout([(3, 31)], [0.5])
    sample = layout.transform([np.random.default_rng(0).normal(size=(3, 31, 31)).astype(np.float32)])
    penalty = Penalty(layout, weight_map((0.25, 0.25), 1e-4, 1e-2))
    model = Model(layout, layout.label(0.03), penalty, SampleMixture(layout), sample)
    model.solve(100)
    energy = Response(model.coefficients[:, : layout.starts[1]].copy(), layout.rings).values ** 2
    assert energy[10:21, 10:21].sum() > 0.9 * energy.sum()


def test_a_gauss_newton_step_solves_the_linearised_problem():
    maps = [np.random.default_rng(3).normal(size=(4, n, n)).astype(np.float32) for _, n in SHAPES]
    raw, label = Layout([(4, n) for _, n in SHAPES], (0.5, 0.5)), LAYOUT.label(0.12)
    problem = Factorisation(raw.blocks(raw.transform(maps)), LAYOUT, label, Penalty(LAYOUT, WEIGHTS))
    projections = np.array([principal_components(features, 2) for features in maps])
    start = dense_solution([problem.sample(projections)], [1], label).astype(np.float32)

    def residuals(unknowns):
        trial, changes = unknowns[: start.size].reshape(start.shape), unknowns[start.size :].reshape(projections.shape)
        fit = convolution(problem.sample(projections), trial) + convolution(problem.sample(changes), start)
        penalties = [rendered(WEIGHTS, GRID) * channel for channel in channels_of(trial)]
        return np.append(np.ravel([fit - function_of(label), *penalties]) / GRID, 1e-7**0.5 * (projections + changes))

    def loss(coefficients, changed):
        return (residuals(np.append(coefficients, changed - projections)) ** 2).sum()

    units = np.eye(start.size + projections.size)
    offset = residuals(0 * units[0])
    best = residuals(np.linalg.lstsq(np.transpose([residuals(u) - offset for u in units]), -offset, rcond=None)[0])
    assert (best**2).sum() < 0.8 * loss(start, projections)
    assert loss(*problem.improve(start, projections, 300)) == pytest.approx((best**2).sum(), rel=0.01)


@settings(max_examples=20)
@given(st.lists(st.integers(0, 50), min_size=1, max_size=9))
def test_merging_keeps_the_mixture_s_mean_and_bound(seeds):
    mixture, mean = SampleMixture(LAYOUT, 5), random_sample(99)
    mixture.add(mean, 1.0)
    for seed in seeds:
        mixture.add(random_sample(seed), 0.1)
        mean = 0.9 * mean + 0.1 * random_sample(seed)
    assert np.count_nonzero(mixture.weights) <= 5
    assert np.tensordot(mixture.weights * mixture.units, mixture.samples, 1) == pytest.approx(
        mean, abs=1e-4 * float(np.abs(mean).max())
    )


def test_the_mixture_merges_its_closest_pair():
    mixture, (a, b, c) = SampleMixture(LAYOUT, 3), map(random_sample, range(3))
    for sample, rate in ((a, 1.0), (b, 0.2), (c, 0.2), (1.01 * b, 0.2)):
        mixture.add(sample, rate)
    assert sorted(mixture.weights) == pytest.approx([0, 0.16, 0.128 + 0.2, 0.512])


def test_a_copy_of_a_mixture_shares_its_samples_and_keeps_them():
    mixture = SampleMixture(LAYOUT, 3)
    for seed in range(5):
        mixture.add(random_sample(seed), 0.2 if seed else 1.0)
    twin, held = mixture.copy(), np.array(mixture.samples)
    assert all(ours is theirs for ours, theirs in zip(mixture.samples, twin.samples))
    for seed in range(5, 12):
        mixture.add(random_sample(seed), 0.2)
    assert np.array_equal(twin.samples, held) and not np.array_equal(mixture.samples, held)
