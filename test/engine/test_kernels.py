"""Each compiled kernel against plain NumPy, and on inputs that would lead it out of bounds.

HOG, colour names and the solvers are also in test_features.py and test_solvers.py.
"""

import copy
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage
from worlds import texture

from ssr_tracking_ros.engine import kernels
from ssr_tracking_ros.engine.features.blocks import centred, colour_features, hog_features
from ssr_tracking_ros.engine.filters.gram import RunningGram
from ssr_tracking_ros.engine.filters.localisation import grid_offsets
from ssr_tracking_ros.engine.filters.mixture import SampleMixture
from ssr_tracking_ros.engine.filters.sampling import Sampler
from ssr_tracking_ros.engine.filters.settings import FilterSettings
from ssr_tracking_ros.engine.filters.spectra import Layout, rings
from ssr_tracking_ros.engine.filters.weights import Penalty, weight_map
from ssr_tracking_ros.engine.frame import AS_IS, ImageView
from ssr_tracking_ros.engine.geometry import Box, distance, overlap
from ssr_tracking_ros.engine.kernels import (
    arrays,
    colours,
    equations,
    flow,
    foreground,
    gradients,
    mixtures,
    peaks,
    registration,
    sampling,
    scales,
    solver,
    spectra,
    vectors,
)
from ssr_tracking_ros.engine.kernels.resampling import Pixels
from ssr_tracking_ros.engine.registration import _correlator, grid

LAYOUT = Layout([(2, 9), (3, 13)], (0.5, 0.5))
STARTS, WAVES = LAYOUT.starts, LAYOUT.frequencies
LENGTHS = [1, 7, 64, 203]
"""Shorter than a vector register, a whole number of them, and with some left over."""


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def pixels(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def close(found, expected, tolerance=1e-5):
    assert np.shape(found) == np.shape(expected)
    assert_allclose(found, expected, rtol=0, atol=tolerance * max(1, np.abs(expected).max(initial=0)))


@given(st.integers(0, 9), st.integers(0, 40), st.integers(0, 110))
def test_matrix_products(rows, depth, columns):
    a, b = noise(rows, depth), noise(depth, columns, seed=1)
    close(arrays.matrix_product(a, b), a @ b)


@pytest.mark.parametrize("length", LENGTHS)
def test_vectors(length):
    rows, vector = noise(11, length), noise(length)
    products, centred = rows[:9] @ vector, vector - vector.mean()
    close(vectors.dot(rows, rows[::-1].copy()), (rows * rows[::-1]).sum())
    close(vectors.along(rows[0], vector), products[0] / (np.linalg.norm(rows[0]) + 1e-3))
    close(vectors.best_row(list(rows[:9]), vector), (products.argmax(), products.max()))
    assert vectors.best_row([], vector) == vectors.best_row([-vector], vector) == (-1, 0)
    close(vectors.blended(rows[0], vector, 0.2), 0.8 * rows[0] + 0.2 * vector)
    close(vectors.plus_scaled(rows[0], vector, 3), rows[0] + 3 * vector)
    close(vectors.standardised(vector + 5), centred / (np.linalg.norm(centred) + 1e-3))
    close(vectors.deviation(rows + 5), rows.std())


def test_a_sum_of_ramps():
    cues, ramps = np.array([0.5, -2, 7]), np.array([[0, 0, 2, 4], [1, 0, 1, 10], [2, 0, 1, 100], [0, 0.25, 1, -1]])
    assert vectors.sum_of_ramps(cues, ramps) == 1 + 0 + 100 - 0.25


BOXES = st.builds(Box, st.floats(-50, 150), st.floats(-50, 150), st.floats(1, 90), st.floats(1, 90))


@given(BOXES, BOXES)
def test_boxes(a, b):
    image = Box(0, 0, 120, 80)
    inside = overlap(a, image) * (a.area + image.area) / (1 + overlap(a, image))
    close(a.overlap(b), overlap(a, b))
    close((a.clipped((80, 120, 3)).area, a.share_in_view((80, 120)) * a.area), (inside, inside))
    close(distance(a, b), np.hypot(*np.subtract(a.centre, b.centre)) / np.sqrt(b.area))
    close(a.centred_within(b).centre, np.clip(a.centre, b[:2], np.add(b[:2], b.size)))
    close(a.scaled(3).moved(b.size), Box.around(np.add(a.centre, b.size), a.zoomed(3).size))
    close(a.enclosing(np.pi / 2), Box.around(a.centre, a.size[::-1]))
    for twin in (pickle.loads(pickle.dumps(a)), copy.deepcopy(a), a._replace(x=a.x), a.moved((0, 0))):
        assert type(twin) is Box and twin == tuple(a) and hash(twin) == hash(a)


def plain_patch(image, region, shape):
    def matrix(start, length, count, limit):
        gap = max(1, int(length / count / 2 + 0.5))
        positions = start + (np.arange(count) + 0.5) * length / count - 0.5
        low = np.floor(positions - (gap - 1) / 2).astype(int).clip(0, limit - 1 - gap)
        share = ((positions - low) / gap).clip(0, 1)[:, None]
        return (1 - share) * np.eye(limit)[low] + share * np.eye(limit)[low + gap]

    x, y, width, height = region
    down, across = matrix(y, height, shape[0], image.shape[0]), matrix(x, width, shape[1], image.shape[1])
    return down @ image.transpose(2, 0, 1) @ across.T


@pytest.mark.parametrize("shape", [(9, 21), (50, 37), (2, 600), (3, 3)])
@pytest.mark.parametrize(("depth", "channels", "read"), [(3, 3, [0, 1, 2]), (3, 1, [1]), (1, 1, [0]), (1, 3, [0] * 3)])
def test_resampling(depth, channels, read, shape):
    image = pixels(60, 83, depth)
    for region in ([10.3, 7.7, 9, 5], [3.1, 2.2, 77, 55], [-40.61, -30.33, 190, 130], [70.2, 55.1, 21, 9]):
        patch = Pixels(image, AS_IS, 2).patch(np.divide(region, 2), 0, channels, *shape)
        close(patch, plain_patch(image, region, shape)[read], 1e-4)


@given(st.floats(-4, 4), st.floats(-10, 70), st.floats(-10, 50))
def test_a_turned_patch_with_a_tone_is_scipy_s(angle, x, y):
    image, tone = pixels(60, 83, 3), np.float32([[0.5, 1, 2], [30, 0, -90]])
    patch = Pixels(image, tone, 1).patch((x, y, 30, 16), angle, 3, 9, 21)
    across, down = np.meshgrid(*((np.arange(n) + 0.5) * side / n - side / 2 for n, side in ((21, 30), (9, 16))))
    places = complex(x + 14.5, y + 7.5) + (across + 1j * down) * np.exp(-1j * angle)
    planes = (image * tone[0] + tone[1]).transpose(2, 0, 1).astype(float)
    expected = [ndimage.map_coordinates(plane, (places.imag, places.real), order=1, mode="nearest") for plane in planes]
    assert patch == pytest.approx(np.clip(expected, 0, 255), abs=0.05)


@settings(deadline=None)
@given(st.tuples(*[st.floats() | st.floats(-50, 50)] * 5), st.sampled_from([1, 3]), st.integers(1, 20))
def test_any_region_reads_only_the_image(region, depth, side):
    surroundings = np.full((48, 16, depth), 255, np.uint8)
    image = surroundings[16:32]
    image[:] = 7
    assert (Pixels(image, AS_IS, 1).patch(region[:4], region[4], depth, side, side) == 7).all()


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 2, 2), (1, 1, 9), (3, 9, 2)])
def test_a_patch_without_inner_pixels_has_no_gradients(shape):
    assert not gradients.hog(100 * noise(*shape), 1).any()


@pytest.mark.parametrize(("channels", "levels"), [(1, 256), (1, 32), (3, 16)])
def test_colour_bins(channels, levels):
    image = pixels(12, 18, channels)
    image[0, :2] = [0], [255]
    patch = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
    bins = np.ravel_multi_index(patch.astype(int) * levels // 256, (levels,) * channels)
    table, source = noise(levels**channels, 5), Pixels(image, AS_IS, 1)
    close(
        colours.back_projection(source, (0, 0, 18, 12), 0, channels, 12, 18, table[:, :1].copy(), levels),
        table[bins, 0],
    )
    own, other = shares = noise(2, levels**channels) ** 2
    common = np.bincount(bins.ravel(), minlength=len(own)) / bins.size
    close(
        colours.rare_projection(source, (0, 0, 18, 12), channels, 12, 18, shares, levels, 16),
        (own / (own + other + 16 * common + 1e-4))[bins],
    )
    for half in (1, 2, 3):
        means = table[bins].reshape(12 // half, half, 18 // half, half, 5).mean((1, 3)).transpose(2, 0, 1)
        close(colours.pooled_rows(patch.repeat(2, 1).repeat(2, 2), table, levels, 2 * half), means)


@pytest.mark.parametrize(("value", "index"), [(255, -1), (256, -1), (np.inf, -1), (-3, 0), (np.nan, 0)])
def test_a_value_out_of_range_falls_in_an_end_bin(value, index):
    patch, table = np.full((3, 4, 40), value, np.float32), noise(16**3, 4)
    close(colours.pooled_rows(patch, table, 16, 4), np.tile(table[index, :, None, None], 10))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 30), st.integers(0, 30))
def test_window_means_are_scipy_s(rows, columns, wide, high):
    values = noise(rows, columns)
    expected = ndimage.uniform_filter(values, (2 * high + 1, 2 * wide + 1), mode="mirror")
    close(colours.window_means(values, wide, high), expected)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_palette_holds_each_stripe_s_share_of_the_weights(channels):
    patch, weights = np.ascontiguousarray(pixels(8, 6, channels).transpose(2, 0, 1), np.float32), noise(8, 6) ** 2
    patch[:, 0, :3] = 0, 255, np.nan
    close((colours.palette(patch, weights) ** 2).sum(1), weights.reshape(4, -1).sum(1) / weights.sum())


def test_a_palette_follows_the_order_of_colours_and_changes_gently_with_their_shade():
    def of(top, bottom):
        patch = np.repeat(np.float32([top, bottom]).T, 32, 1).reshape(3, 8, 8)
        return colours.palette(patch, np.ones((8, 8), np.float32)).ravel()

    red, blue = np.array([40, 40, 200]), np.array([200, 60, 40])
    assert of(red, blue) @ of(blue, red) == 0
    assert (
        min(of(gain * red, gain * blue) @ of(1.03 * gain * red, gain * blue) for gain in np.arange(0.5, 1.2, 0.01))
        > 0.95
    )


def test_an_unseen_colour_never_becomes_denormal():
    tiny = np.finfo(np.float32).tiny
    seen = foreground.Glimpse(IMAGE, (0, 0, 9, 9), 0, 3, 8)
    assert seen.blend(np.full((2, 2048), tiny), np.zeros((2, 1600), np.float32), 0.5)[0].min() > tiny


def channels_of(spectrum):
    """Complex (channels, frequencies), with zeros beyond a coarse channel's end."""
    parts = np.split(spectrum[0] + 1j * spectrum[1], STARTS[1:-1])
    return np.array([np.pad(part, (0, WAVES.shape[1] - len(part))) for part in parts])


def test_products_of_spectra():
    sample, other, score = noise(2, LAYOUT.size), noise(2, LAYOUT.size, seed=1), noise(*WAVES.shape)
    x, f = channels_of(sample), channels_of(other)
    close([1, 1j] @ spectra.score(sample, other, STARTS), (x * f).sum(0))
    close(channels_of(spectra.correlate(sample, score, STARTS)), x.conj() * ([1, 1j] @ score))
    turn = np.exp(2j * np.pi * ([0.13, -0.41] @ WAVES))
    close(channels_of(spectra.shifted(sample, STARTS, LAYOUT.rings, 0.13, -0.41)), x * turn)


def test_cosine_and_sine_products_combine_to_a_fourier_transform():
    maps, out = noise(3, 13, 13), np.zeros((2, LAYOUT.size), np.float32)
    angles = 2 * np.pi * np.outer(np.arange(7), np.arange(13)) / 13
    basis = np.vstack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    sampling.transform(maps, (basis, basis.T.copy(), LAYOUT.rings), STARTS[2], out)
    close(channels_of(out)[2:], np.fft.fft2(maps)[:, WAVES[1], WAVES[0]])
    assert not out[:, : STARTS[2]].any()


@pytest.mark.parametrize("centred", [False, True])
def test_projection(centred):
    maps, projection = noise(5, 7, 7) + 3, noise(2, 5)
    plain = maps - centred * maps.mean((1, 2), keepdims=True)
    plain *= np.sqrt(1.5 / (plain**2).mean())
    close(sampling.projected(maps, None, centred, 1.5), plain)
    close(sampling.projected(maps, projection, centred, 1.5), np.tensordot(projection, plain, 1))


def test_a_response_is_its_fourier_series():
    def series(x, y):
        terms = 2 * (([1, 1j] @ score) * np.exp(2j * np.pi * ([x, y] @ WAVES))).real
        return terms[0] / np.sqrt(2) + terms[1:].sum()

    score, offsets, bias = noise(*WAVES.shape), grid_offsets(13), np.zeros((13, 13), np.float32)
    response, values = peaks.Response(score, LAYOUT.rings), np.array([[series(x, y) for x in offsets] for y in offsets])
    close(response.at(0.21, -0.37), series(0.21, -0.37))
    close(response.values, values)
    close(response.spread(), (values.min(), values.max(), np.ptp(values) ** 2 / np.mean((values - values.min()) ** 2)))
    x, y, peak = response.peak()
    assert peak == pytest.approx(series(x, y)) and peak > values.max() - 1e-4
    bias[3, 8] = 1000
    assert response.peak(bias) == response.peak(3 * 13 + 8) == response.climb(offsets[8], offsets[3])


@given(st.floats(-4, 4))
def test_a_turned_map_is_scipy_s(angle):
    values = noise(13, 13)
    expected = ndimage.rotate(values, np.degrees(angle), reshape=False, order=1, mode="grid-constant")
    close(peaks.turned(values, angle), expected)


def test_local_maxima():
    values = noise(13, 17)
    places = np.flatnonzero((values == ndimage.maximum_filter(values, 3)) & (values > 1))
    assert peaks.local_maxima(values, 1, 99) == places[np.argsort(-values.flat[places])].tolist()
    assert peaks.local_maxima(values, 1, 1) == [values.argmax()]


@pytest.mark.parametrize("offset", [0, 1.3, -2.6, 40])
def test_the_scale_filter_s_pyramid(offset):
    image, box = Pixels(pixels(60, 83, 3), AS_IS, 1), Box(20, 15, 30, 22)
    steps, analysis, synthesis = 1 + 0.1 * noise(9, 3).astype(float), noise(6, 9), noise(6, 33)
    analysis[:, ::8] = 0
    pyramid = scales.Pyramid(steps, analysis, synthesis, 12, 20)
    template, energy = noise(*pyramid.blank()[0].shape), noise(3) ** 2
    features, point = pyramid.fit(image, box, 0.2, template, energy, 0.5)
    patches = [image.patch(Box.around(box.centre, step[:2] * box.size), 0.2 + step[2], 1, 12, 20) for step in steps]
    expected = np.array([gradients.hog(patch, 4).ravel() for patch in patches])
    expected[0 if point > 0 else -1] = 0
    close(features, expected)
    spectrum = analysis @ features
    products = ((template[:3] - 1j * template[3:]) * (spectrum[:3] + 1j * spectrum[3:])).sum(1) / (energy + 0.5)
    response = np.append(products.real, products.imag) @ synthesis
    assert point == response.argmax() - 16 != 0
    spectrum = analysis @ np.transpose([np.interp(np.arange(9) + offset, range(9), column) for column in features.T])
    learned = pyramid.learn(features, offset, template, energy, 0.25)
    close(learned[0], 0.75 * template + 0.25 * spectrum)
    close(learned[1], 0.75 * energy + 0.25 * (spectrum**2).reshape(2, 3, -1).sum((0, 2)))


def test_both_memories_apply_the_weighted_products_of_their_samples():
    samples, vector, weights = noise(3, 2, LAYOUT.size), noise(2, LAYOUT.size), np.array([0.7, 0, 0.3])
    xs, label = [channels_of(sample) for sample in samples], LAYOUT.label(0.1)
    expected = sum(weight * x.conj() * (x * channels_of(vector)).sum(0) for weight, x in zip(weights, xs))
    for memory in (SampleMixture(LAYOUT), RunningGram(LAYOUT)):
        for sample, rate in zip(samples, (1, 0, 0.3)):
            memory.add(sample, rate)
        close(channels_of(memory.equations(label)[0](vector)), expected, 1e-4)


def test_conjugate_gradient_ends_in_as_many_steps_as_unknowns_and_carries_on_with_momentum():
    root, right_side = noise(6, 6), noise(6)
    matrix = root @ root.T + np.eye(6, dtype=np.float32)
    problem = solver.Function(matrix.dot, 6), solver.Term(), right_side, matrix.diagonal().copy()
    halfway, momentum = solver.conjugate_gradient(*problem, 0 * right_side, 3)
    close(solver.conjugate_gradient(*problem, halfway, 3, momentum)[0], np.linalg.solve(matrix, right_side), 1e-4)
    with pytest.raises(ZeroDivisionError):
        solver.conjugate_gradient(solver.Function(lambda _: 1 / 0, 6), *problem[1:], halfway, 3)


def test_the_preconditioner_s_energies():
    energy, sample = noise(LAYOUT.size) ** 2, noise(2, LAYOUT.size)
    close(solver.blend_energy(energy, sample, 0.25), 0.75 * energy + 0.25 * (sample**2).sum(0))
    expected = np.concatenate([2 * block + 3 * block.mean(0) + 4 for block in LAYOUT.blocks(energy)], axis=None)
    close(solver.smoothed(energy, LAYOUT.block_starts, 2, 3, 4), expected)


def test_a_mixture_s_products_follow_its_merges():
    samples, (units, weights), gram = [np.zeros((2, 33), np.int16)] * 5, np.zeros((2, 5)), np.zeros((5, 5))
    for seed in range(9):
        mixtures.insert(samples, units, weights, gram, noise(2, 33, seed=seed), 0.1 if seed else 1)
    held = (np.reshape(samples, (5, -1)) * units[:, None])[weights > 0]
    close(gram[weights > 0][:, weights > 0], held @ held.T, 1e-4)


@pytest.mark.parametrize("colour", [False, True])
def test_a_sample_in_one_call_is_that_of_its_stages(colour):
    frame, box = ImageView(texture(3, (90, 120)), (90, 120), colour).turned(0.3), Box(40, 30, 25, 20)
    sampler = Sampler(frame, box, centred(hog_features(6, kept=10)) + colour_features(4, energy=2), FilterSettings())
    region = sampler.region(box.moved((3, 2)))
    (maps, spectrum), expected = (
        sampler.sample(frame, region, 0.3, sampler.tables),
        sampler.maps(sampler.patch(frame, region)),
    )
    for found, wanted in zip(maps, expected, strict=True):
        close(found, wanted)
    close(spectrum, sampler.layout.transform(expected, 0.3))


def test_the_penalty_multiplies_by_the_squared_weight_map():
    def spatial(channel):
        grid = np.zeros((64, 64), complex)
        grid[WAVES[1], WAVES[0]] = channel
        grid[0, 0] = channel[0].real / np.sqrt(2)
        return 2 * np.fft.ifft2(grid).real

    coefficients, spectrum = weight_map((0.3, 0.45), 0.1, 0.5), noise(2, LAYOUT.size)
    spectrum[1, STARTS[:-1]] = 0  # a real function's constant term is real
    waves = np.cos(2 * np.pi * np.outer(np.arange(64) / 64, np.arange(-4, 5)))
    squared = (waves @ coefficients @ waves.T) ** 2
    expected = np.fft.fft2([squared * spatial(channel) for channel in channels_of(spectrum)])[:, WAVES[1], WAVES[0]]
    expected[:, 0] /= np.sqrt(2)
    close(channels_of(Penalty(LAYOUT, coefficients).term(spectrum)), expected * (channels_of(spectrum) != 0))


def picture(shape=(72, 96)):
    return np.ascontiguousarray(texture(3, shape, 4)[..., 1], np.float32)


@pytest.mark.parametrize("shape", [(72, 96), (45, 27)])
def test_phase_correlation_is_numpy_s(shape):
    before = picture(shape)
    now, correlator = np.roll(before, (-3, 5), (0, 1)) + 9 * noise(*shape), _correlator(shape)
    window = np.sqrt(np.outer(*map(np.hanning, shape)))
    a, b = (
        spectrum / (abs(spectrum) + 1) for spectrum in np.fft.fft2([(p - p.mean()) * window for p in (now, before)])
    )
    low_pass = np.exp(-2 * np.pi**2 * np.add.outer(*(np.fft.fftfreq(side) ** 2 for side in shape)))
    low_pass *= np.outer(*(abs(np.fft.fftfreq(side) * side).round() < side // 3 for side in shape))
    surface = np.fft.ifft2(a * b.conj() * low_pass / low_pass.mean()).real
    expected = 5, shape[0] - 3, *surface[(-3, -3, -3, -4, -2), (5, 4, 6, 5, 5)]
    close(correlator.peak(correlator.phases(now), correlator.phases(before)), expected)


@given(st.floats(-120, 120), st.floats(-90, 90))
def test_a_slid_picture_is_scipy_s(x, y):
    plane = pixels(20, 37).astype(np.float32)
    moved = registration.slid(plane, x, y)
    close(moved, ndimage.shift(plane, (y, x), order=1, mode="nearest"))
    close(registration.disagreement(plane, moved, 40), np.minimum(abs(plane - moved), 40).mean())


@pytest.mark.parametrize("shape", [(72, 96), (5, 7)])
def test_edges_are_opencv_s(shape):
    plane = pixels(*shape).astype(np.float32)
    band = cv2.GaussianBlur(plane, (5, 5), 0.8) - cv2.blur(plane, (9, 9))
    assert registration.edges(plane) == pytest.approx(abs(band * 30 / (band.std() + 0.1) + 128).clip(0, 255), abs=0.51)


def test_chroma():
    planes = pixels(3, 40, 50).astype(np.float32)
    close(registration.chroma(planes), abs(planes - planes[1])[:, ::3, ::3].sum(0).mean())


def test_the_light_between_two_pictures():
    before, points, gains = pixels(3, 40, 50).astype(np.float32), grid((40, 50), 3), np.float32([0.6, 1, 1.1])
    after = np.roll(before, (2, -9), (1, 2)) * gains[:, None, None] + 20
    x, y = points[points[:, 0] >= 9].astype(int).T
    pairs = np.array([before[:, y, x], after[:, y + 2, x - 9]])
    old = pairs[0][:, ((pairs > 4) & (pairs < 250)).all((0, 1))]

    def light(flat, least):
        return registration.light_between(before, after, points, 1, -9 + 2j, flat, least)

    levels, rises, lift, tilt, apart, unexplained = light(0.01, old.shape[1])
    dark, bright = np.percentile(old, (25, 75), axis=1)
    assert (*levels, apart) == pytest.approx((*(dark + bright) / 2, np.mean(bright - dark)), abs=4)
    assert rises == pytest.approx((gains - 1) * levels + 20, abs=0.3)
    assert (lift, tilt, unexplained) == pytest.approx((20, 20 * apart / np.mean(levels), 0), abs=0.3)
    assert light(1e5, 1)[2] == pytest.approx(0, abs=0.01)
    assert light(15, old.shape[1] + 1) is None


@pytest.mark.parametrize(("window", "halvings"), [(11, 1), (7, 2), (13, 0)])
def test_optical_flow_is_opencv_s(window, halvings):
    before = picture().astype(np.uint8)
    before[:30, :30] = 90
    after = cv2.warpAffine(before, cv2.getRotationMatrix2D((40, 30), 2, 1.02), (96, 72))
    points = np.vstack([grid((72, 96), 6), np.float32([[-40, 9], [1, 60], [500, 500]])])
    limits = {"criteria": (3, 6, 0.05), "minEigThreshold": 2e-3}
    expected, status, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, None, winSize=(window, window), maxLevel=halvings, **limits
    )
    ends, found = flow.optical_flow(np.float32(before), np.float32(after), points, window, halvings, 6, 0.05, 2.048)
    assert 0.5 < found.mean() < 1 and found.tolist() == (status.ravel() > 0).tolist()
    assert np.percentile(abs(ends - expected)[found], 95) < 0.01


@given(st.floats(width=32), st.floats(width=32))
def test_flow_from_any_point_is_not_followed_or_ends_near_the_picture(x, y):
    ends, found = flow.optical_flow(picture(), 255 - picture(), np.float32([[x, y]]), 13, 2, 6, 0.05, 0)
    assert not found[0] or abs(ends - (48, 36)).max() < 56


def test_a_consensus_is_the_least_squares_fit_to_its_inliers():
    starts = grid((72, 96)).view(np.complex64).ravel()
    ends, found = starts * (1.02 + 0.1j) + (3 - 2j) + 0.02 * noise(48), np.arange(48) >= 4
    ends[:16] += 5 + 20 * noise(16) ** 2
    pairs = [np.complex64(points).view(np.float32).reshape(-1, 2) for points in (starts, ends)]
    close(flow.consensus(*pairs, found, 0.5, 40), (*np.polyfit(starts[16:], ends[16:], 1), 32, 44))
    assert flow.consensus(*pairs, found & False, 0.5, 40) == (1, 0, 0, 0)


SPECTRUM, SCORE, GRAM = noise(2, LAYOUT.size), noise(*WAVES.shape), RunningGram(LAYOUT)
PENALTY, DATA = Penalty(LAYOUT, weight_map((0.3, 0.3), 0.1, 0.5)).term, GRAM.equations(SCORE)[0]
IMAGE, RESPONSE = Pixels(pixels(9, 9, 3), AS_IS, 1), peaks.Response(SCORE, LAYOUT.rings)
PYRAMID = scales.Pyramid(np.ones((9, 3)), noise(6, 9), noise(6, 33), 8, 8)
SLOT = SPECTRUM.astype(np.int16)


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        (arrays.matrix_product, (noise(2, 3), noise(2, 3))),
        (vectors.dot, (noise(4), noise(5))),
        (vectors.dot, (noise(4), np.zeros(4))),
        (vectors.dot, (noise(4), noise(8)[::2])),
        (vectors.dot, (noise(4), noise(4).astype(">f4"))),
        (vectors.along, (noise(4), noise(2, 2))),
        (vectors.dot, (noise(4), [0.0] * 4)),
        (vectors.dot, (noise(4), np.frombuffer(bytes(17), np.float32, offset=1))),
        (vectors.best_row, ([noise(4), noise(3)], noise(4))),
        (vectors.best_row, ([noise(4)] * 65, noise(4))),
        (vectors.blended, (noise(4), noise(5), 0.5)),
        (vectors.sum_of_ramps, (np.ones(1), np.ones((1, 4)))),
        (Pixels, (pixels(9, 9, 2), AS_IS, 1)),
        (Pixels, (pixels(0, 9, 3), AS_IS, 1)),
        (IMAGE.patch, ((0, 0, 1, 1), 0, 2, 4, 4)),
        (IMAGE.patch, ((0, 0, 1, 1), 0, 3, 4, 0)),
        (gradients.hog, (noise(3, 3, 8), 4)),
        (gradients.hog, (noise(3, 8, 8), 0)),
        (colours.pooled_rows, (noise(3, 8, 8), noise(256, 5), 256, 4)),
        (colours.pooled_rows, (noise(1, 9, 9), noise(256, 5), 256, 3)),
        (colours.pooled_rows, (noise(1, 8, 8), noise(256, 3), 256, 4)),
        (colours.back_projection, (IMAGE, (0, 0, 9, 9), 0, 3, 8, 8, noise(32, 1), 8)),
        (colours.rare_projection, (IMAGE, (0, 0, 9, 9), 3, 8, 8, noise(2, 32), 8, 1)),
        (colours.palette, (noise(3, 8, 8), noise(8, 7))),
        (colours.palette, (noise(3, 6, 8), noise(6, 8))),
        (colours.window_means, (noise(4, 4), -1, 1)),
        (sampling.projected, (noise(3, 4, 4), noise(2, 4), True, 1)),
        (sampling.transform, (noise(3, 13, 13), (noise(14, 13), noise(13, 14), rings(6)), STARTS[3], SPECTRUM)),
        (sampling.transform, (noise(1, 15, 15), (noise(16, 15), noise(15, 16), rings(6)), 0, SPECTRUM)),
        (sampling.sample, (IMAGE, (0, 0, 9, 9), 0, 3, 24, [], [], 9)),
        (spectra.shifted, (SPECTRUM, STARTS, rings(4), 0, 0)),
        (spectra.score, (SPECTRUM, SCORE, STARTS)),
        (spectra.score, (SPECTRUM, SPECTRUM, STARTS + 1)),
        (spectra.correlate, (SPECTRUM, noise(2, 41), STARTS)),
        (peaks.Rings, (-WAVES,)),
        (peaks.Response, (noise(2, 41), rings(6))),
        (RESPONSE.peak, (noise(12, 12),)),
        (PYRAMID.fit, (IMAGE, (0, 0, 9, 9), 0, noise(6, 9), noise(3), 1)),
        (PYRAMID.learn, (noise(9, 9), 0, *PYRAMID.blank(), 1)),
        (mixtures.insert, ([SLOT] * 3, *np.zeros((2, 3)), np.zeros((3, 3)), noise(2, 9), 0.1)),
        (mixtures.insert, ([SLOT] * 3, *np.broadcast_to(np.zeros(3), (2, 3)), np.zeros((3, 3)), SPECTRUM, 0.1)),
        (mixtures.SampleTerm, ([SLOT] * 3, *np.zeros((2, 4)), STARTS, SCORE)),
        (equations.GramTerm, (GRAM.products, 2 * GRAM.pairs, STARTS)),
        (equations.PenaltyTerm, ([(STARTS, STARTS, STARTS)], noise(len(STARTS)), 1, LAYOUT.size)),
        (equations.gauss_seidel, (DATA, PENALTY, SCORE, SPECTRUM, 1)),
        (PENALTY, (SCORE,)),
        (solver.conjugate_gradient, (DATA, PENALTY, None, SCORE, SCORE, 1)),
        (solver.conjugate_gradient, (DATA, PENALTY, SCORE, SPECTRUM, SPECTRUM, 1)),
        (_correlator((16, 16)).phases, (noise(16, 18),)),
        (_correlator((16, 16)).peak, (noise(16, 16), noise(16, 16))),
        (registration.light_between, (noise(3, 4, 4), noise(3, 4, 5), noise(2, 2), 1, 0, 15, 1)),
        (flow.optical_flow, (noise(20, 20), noise(20, 20), noise(2, 2), 14, 1, 6, 0.05, 1)),
        (flow.consensus, (noise(3, 2), noise(3, 2), np.ones(4, bool), 0.5, 9)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_arrays_that_do_not_fit_are_refused(kernel, arguments):
    with pytest.raises(ValueError):
        kernel(*arguments)


def test_loading_the_kernels_leaves_denormals_alone():
    assert (np.array([np.finfo(np.float32).tiny]) / 4).view(np.uint32)[0] > 0


def test_kernels_built_from_other_sources_are_refused(tmp_path):
    def imported():
        return subprocess.run([sys.executable, "-c", "import kernels"], cwd=tmp_path, capture_output=True, text=True)

    shutil.copytree(Path(kernels.__file__).parent, tmp_path / "kernels")
    assert imported().returncode == 0
    with open(tmp_path / "kernels" / "loops.pxd", "a") as shared:
        shared.write("# changed\n")
    assert "Build the package again" in imported().stderr
