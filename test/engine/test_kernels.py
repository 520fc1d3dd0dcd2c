"""Each compiled kernel against plain NumPy, and on inputs that would lead it out of bounds.

HOG, colour names and the solvers are also in test_features.py and test_solvers.py.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

from ssr_tracking_ros.engine import kernels
from ssr_tracking_ros.engine.filters.gram import RunningGram
from ssr_tracking_ros.engine.filters.spectra import Layout
from ssr_tracking_ros.engine.filters.weights import Penalty, weight_map
from ssr_tracking_ros.engine.frame import NO_GAIN
from ssr_tracking_ros.engine.kernels import colours, equations, gradients, mixtures, peaks, resampling, spectra, vectors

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


@pytest.mark.parametrize("length", LENGTHS)
def test_products(length):
    rows, vector = noise(11, length), noise(length)
    weights = noise(3, 11).astype(float) * (noise(3, 11, seed=1) > -0.5)
    close(vectors.dot(rows, rows[::-1]), (rows * rows[::-1]).sum())
    close(vectors.row_dots(rows, vector), rows @ vector)
    close(vectors.row_dots(rows[:0], vector), [])
    close(vectors.mix_rows(weights, rows), weights @ rows)


@pytest.mark.parametrize("length", LENGTHS)
def test_elementwise_kernels(length):
    a, b = noise(3, length) + 5, noise(3, length, seed=1)
    centred = a[0] - a[0].mean()
    close(vectors.blended(a, b, 0.2), 0.8 * a + 0.2 * b)
    close(vectors.windowed(a, b), (a - a.mean()) * b)
    close(vectors.standardised(a[0]), centred / (np.linalg.norm(centred) + 1e-3))
    values = (1000 * (a + 1j * b)).astype(np.complex64)
    close(spectra.whitened(values, b), np.exp(1j * np.angle(values)) * b, 1e-3)


def plain_patch(image, region, shape):
    def matrix(start, length, count, limit):
        gap = max(1, int(length / count / 2 + 0.5))
        positions = start + (np.arange(count) + 0.5) * length / count - 0.5
        low = np.floor(positions - (gap - 1) / 2).astype(int)
        share = ((positions - low) / gap)[:, None]
        return (1 - share) * np.eye(limit)[low.clip(0, limit - 1)] + share * np.eye(limit)[
            (low + gap).clip(0, limit - 1)
        ]

    x, y, width, height = region
    down, across = matrix(y, height, shape[0], image.shape[0]), matrix(x, width, shape[1], image.shape[1])
    return down @ image.transpose(2, 0, 1) @ across.T


@pytest.mark.parametrize(("depth", "channels", "read"), [(3, 3, [0, 1, 2]), (3, 1, [1]), (1, 1, [0]), (1, 3, [0] * 3)])
def test_resampling(depth, channels, read):
    image, out = pixels(60, 83, depth), np.empty((4, channels, 9, 21), np.float32)
    regions = np.array([[10.3, 7.7, 9, 5], [3.1, 2.2, 77, 55], [-40.6, -30.3, 190, 130], [70.2, 55.1, 21, 9]])
    resampling.resample(image, np.column_stack([regions, np.zeros(4)]), NO_GAIN, out)
    close(out, [plain_patch(image, region, (9, 21))[read] for region in regions])


@given(st.floats(-4, 4), st.floats(-10, 70), st.floats(-10, 50))
def test_a_turned_patch_with_gains_is_scipy_s(angle, x, y):
    image, out, gains = pixels(60, 83, 3), np.empty((1, 3, 9, 21), np.float32), np.float32([0.5, 1, 2])
    resampling.resample(image, np.array([[x, y, 30, 16, angle]]), gains, out)
    across, down = np.meshgrid(*((np.arange(n) + 0.5) * side / n - side / 2 for n, side in ((21, 30), (9, 16))))
    places = complex(x + 14.5, y + 7.5) + (across + 1j * down) * np.exp(-1j * angle)
    planes = image.transpose(2, 0, 1) * gains[:, None, None].astype(float)
    expected = [ndimage.map_coordinates(plane, (places.imag, places.real), order=1, mode="nearest") for plane in planes]
    assert out[0] == pytest.approx(np.minimum(expected, 255), abs=0.05)


@settings(deadline=None)
@given(st.tuples(*[st.floats() | st.floats(-50, 50)] * 5), st.sampled_from([1, 3]), st.integers(1, 20))
def test_any_region_reads_only_the_image(region, depth, side):
    surroundings = np.full((48, 16, depth), 255, np.uint8)
    image, out = surroundings[16:32], np.empty((1, depth, side, side), np.float32)
    image[:] = 7
    resampling.resample(image, np.array([region]), NO_GAIN, out)
    assert (out == 7).all()


@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (2, 3, 2, 2), (1, 1, 1, 9), (1, 3, 9, 2)])
def test_a_patch_without_inner_pixels_has_no_gradients(shape):
    assert not gradients.hog_batch(100 * noise(*shape), 1).any()


def test_patches_in_a_batch_do_not_affect_each_other():
    patches = pixels(3, 3, 12, 20).astype(np.float32)
    close(gradients.hog_batch(patches, 4), [gradients.hog_batch(patch[None], 4)[0] for patch in patches])


@pytest.mark.parametrize(("channels", "levels"), [(1, 256), (1, 32), (3, 16)])
def test_colour_bins(channels, levels):
    patch = pixels(channels, 12, 18).astype(np.float32)
    patch[:, 0, :2] = 0, 255
    bins = np.ravel_multi_index(patch.astype(int) * levels // 256, (levels,) * channels)
    table, masks = noise(levels**channels, 5), np.maximum(noise(2, bins.size), 0)
    close(colours.back_projection(patch, levels, table[:, 0].copy()), table[bins, 0])
    counts = [np.bincount(bins.ravel(), mask, len(table)) for mask in masks]
    close(colours.weighted_histograms(patch, levels, masks), counts)
    for half in (1, 2, 3):
        means = table[bins].reshape(12 // half, half, 18 // half, half, 5).mean((1, 3)).transpose(2, 0, 1)
        close(colours.pooled_rows(patch.repeat(2, 1).repeat(2, 2), table, levels, 2 * half), means)


@pytest.mark.parametrize(("value", "index"), [(255, -1), (256, -1), (np.inf, -1), (-3, 0), (np.nan, 0)])
def test_a_value_out_of_range_falls_in_an_end_bin(value, index):
    patch, table = np.full((3, 4, 40), value, np.float32), noise(16**3, 1)
    assert (colours.back_projection(patch, 16, table[:, 0]) == table[index, 0]).all()
    close(colours.pooled_rows(patch, table, 16, 4), np.full((1, 1, 10), table[index, 0]))
    assert colours.weighted_histograms(patch, 16, np.ones((1, 160), np.float32))[0, index] == 160


def test_histograms_blend_and_compare():
    held, seen = noise(2, 37) ** 2, noise(2, 37, seed=1) ** 2
    blended, chances = colours.blend_histograms(held, seen, 0.25)
    close(blended, 0.75 * held + 0.25 * seen)
    close(chances, blended[0] / (blended.sum(0) + 1e-4))
    close(colours.bhattacharyya(held[0], seen[0]), np.sqrt(held[0] * seen[0]).sum())


def test_an_unseen_colour_never_becomes_denormal():
    tiny = np.finfo(np.float32).tiny
    assert colours.blend_histograms(np.full((2, 9), tiny), np.zeros((2, 9), np.float32), 0.5)[0].min() > tiny


def test_the_best_rectangle_is_the_one_that_was_drawn():
    values, inside = 0.1 + 0.02 * noise(40, 40), np.zeros((40, 40), bool)
    inside[13:35, 6:27] = True
    values[inside] += 0.7
    edges, contrast = colours.best_rectangle(values, 0.4)
    close(edges * 20, [6, 13, 27, 35])
    close(contrast, values[inside].mean() - values[~inside].mean())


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
    close(channels_of(spectra.shifted(sample, STARTS, WAVES, 0.13, -0.41)), x * turn)


def test_cosine_and_sine_products_combine_to_a_fourier_transform():
    maps, out = noise(3, 13, 13), np.zeros((2, LAYOUT.size), np.float32)
    angles = 2 * np.pi * np.outer(np.arange(7), np.arange(13)) / 13
    basis = np.vstack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    spectra.combine(basis @ maps @ basis.T, WAVES, STARTS[2], out)
    close(channels_of(out)[2:], np.fft.fft2(maps)[:, WAVES[1], WAVES[0]])
    assert not out[:, : STARTS[2]].any()


def test_a_response_is_its_fourier_series():
    score, x, y = noise(*WAVES.shape), 0.21, -0.37
    terms = 2 * (([1, 1j] @ score) * np.exp(2j * np.pi * ([x, y] @ WAVES))).real
    expected = terms[0] / np.sqrt(2) + terms[1:].sum()
    along_x, along_y = (np.append(np.cos(angle), np.sin(angle)) for angle in 2 * np.pi * np.outer([x, y], range(7)))
    close(peaks.response_at(score, WAVES, x, y), expected)
    close(along_y @ peaks.separate(score, WAVES) @ along_x, expected)
    assert peaks.climb(score, WAVES, x, y)[2] > expected - 1e-4


@pytest.mark.parametrize("offset", [0, 1.3, -2.6, 40])
def test_the_scale_filter_s_transforms(offset):
    a, b, analysis, samples = noise(6, 75), noise(6, 75, seed=1), noise(4, 9).astype(float), noise(9)
    close(spectra.cross_power(a, b), ((a[:3] - 1j * a[3:]) * (b[:3] + 1j * b[3:])).sum(1))
    close(spectra.slid(analysis, offset) @ samples, analysis @ np.interp(np.arange(9) + offset, range(9), samples))


def test_both_memories_apply_the_weighted_products_of_their_samples():
    samples, vector, weights = noise(3, 2, LAYOUT.size), noise(2, LAYOUT.size), np.array([0.7, 0, 0.3])
    xs = [channels_of(sample) for sample in samples]
    expected = sum(weight * x.conj() * (x * channels_of(vector)).sum(0) for weight, x in zip(weights, xs))
    close(channels_of(mixtures.normal(samples, weights, vector, STARTS)), expected)
    gram = RunningGram(LAYOUT)
    for sample, rate in zip(samples, (1, 0, 0.3)):
        equations.blend_gram(gram.products, gram.pairs, STARTS, sample, rate)
    close(channels_of(equations.gram_product(gram.products, gram.pairs, STARTS, vector)), expected)


def test_a_mixture_s_products_follow_its_merges():
    samples, weights, gram = np.zeros((5, 2, 33), np.float32), np.zeros(5), np.zeros((5, 5))
    for seed in range(9):
        mixtures.insert(samples, weights, gram, noise(2, 33, seed=seed), 0.1 if seed else 1)
    held = samples[weights > 0].reshape(4, -1)
    close(gram[weights > 0][:, weights > 0], held @ held.T)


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
    close(channels_of(Penalty(LAYOUT, coefficients)(spectrum)), expected * (channels_of(spectrum) != 0))


SPECTRUM, SCORE, GRAM = noise(2, LAYOUT.size), noise(*WAVES.shape), RunningGram(LAYOUT)
_, PLACES, OFFSETS = Penalty(LAYOUT, weight_map((0.3, 0.3), 0.1, 0.5)).planes[0]
STENCIL = PLACES, OFFSETS, noise(len(OFFSETS)), 1.0


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        (vectors.dot, (noise(4), noise(5))),
        (vectors.dot, (noise(4), np.zeros(4))),
        (vectors.row_dots, (noise(2, 4), noise(5))),
        (vectors.mix_rows, (np.ones((2, 3)), noise(2, 9))),
        (vectors.blended, (noise(4), noise(5), 0.5)),
        (vectors.windowed, (noise(2, 4), noise(4, 2))),
        (resampling.resample, (pixels(9, 9, 2), np.ones((1, 5)), NO_GAIN, noise(1, 3, 4, 4))),
        (resampling.resample, (pixels(9, 9, 3), np.ones((1, 5)), NO_GAIN, noise(2, 3, 4, 4))),
        (resampling.resample, (pixels(0, 9, 3), np.ones((1, 5)), NO_GAIN, noise(1, 3, 4, 4))),
        (gradients.hog_batch, (noise(1, 3, 3, 8), 4)),
        (gradients.hog_batch, (noise(1, 3, 8, 8), 0)),
        (colours.pooled_rows, (noise(3, 8, 8), noise(256, 5), 256, 4)),
        (colours.pooled_rows, (noise(1, 9, 9), noise(256, 5), 256, 3)),
        (colours.back_projection, (noise(3, 8, 8), 16, noise(32))),
        (colours.weighted_histograms, (noise(3, 8, 8), 16, noise(2, 63))),
        (colours.blend_histograms, (noise(2, 32), noise(2, 4096), 0.1)),
        (colours.bhattacharyya, (noise(32), noise(4096))),
        (colours.best_rectangle, (noise(40, 30), 0.4)),
        (spectra.combine, (noise(3, 14, 14), WAVES, STARTS[3], SPECTRUM)),
        (spectra.combine, (noise(1, 16, 16), WAVES, 0, SPECTRUM)),
        (spectra.shifted, (SPECTRUM, STARTS, WAVES[:, :41].copy(), 0, 0)),
        (spectra.score, (SPECTRUM, SCORE, STARTS)),
        (spectra.score, (SPECTRUM, SPECTRUM, STARTS + 1)),
        (spectra.correlate, (SPECTRUM, noise(2, 41), STARTS)),
        (spectra.whitened, (np.ones((2, 3), complex), noise(2, 3))),
        (spectra.cross_power, (noise(4, 8), noise(4, 9))),
        (peaks.separate, (SCORE, WAVES[:, ::-1].copy())),
        (peaks.climb, (noise(2, 41), WAVES, 0, 0)),
        (peaks.apce, (noise(0),)),
        (mixtures.insert, (noise(3, 2, 8), np.zeros(3), np.zeros((3, 3)), noise(2, 9), 0.1)),
        (mixtures.normal, (noise(3, 2, LAYOUT.size), np.zeros(4), SPECTRUM, STARTS)),
        (equations.gram_product, (GRAM.products, 2 * GRAM.pairs, STARTS, SPECTRUM)),
        (equations.penalise, (SPECTRUM, STARTS, *STENCIL, SPECTRUM.copy())),
        (equations.sweep, (GRAM.products, GRAM.pairs, STARTS, *STENCIL, SPECTRUM, SPECTRUM.copy(), 0, 3)),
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
