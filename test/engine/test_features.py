"""The compiled resampler and features against OpenCV and plain NumPy."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import XKCD_COLORS, to_rgb
from scipy.spatial.distance import cdist, pdist
from worlds import frame_of, texture

from ssr_tracking_ros import Box
from ssr_tracking_ros.engine.features.colour import colour_names, colour_table, intensity_table
from ssr_tracking_ros.engine.kernels.gradients import hog

IMAGE = texture(5, (90, 120))


@given(st.floats(-30, 110), st.floats(-30, 80), st.floats(8, 90), st.floats(8, 60))
def test_a_patch_is_opencv_s_bilinear_warp_with_repeated_edges(x, y, width, height):
    sx, sy = width / 32, height / 24
    move = np.array([[sx, 0, x + sx / 2 - 0.5], [0, sy, y + sy / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(IMAGE.astype(np.float32), move, (32, 24), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    patch = frame_of(IMAGE).patch(Box(x, y, width, height), (24, 32))
    assert np.abs(patch.transpose(1, 2, 0) - expected).max() < 1.5  # OpenCV 4 rounds positions to 1/32 pixel


@pytest.mark.parametrize("step", [3.0, 4.5, 9.0, 20.0])
def test_shrinking_keeps_positions(step):
    ramp = np.tile(np.arange(250, dtype=np.uint8), (250, 1))
    patch = frame_of(ramp).patch(Box(20.3, 20, 10 * step, 10 * step), (10, 10))
    assert patch[0, 4] == pytest.approx(20.3 + (np.arange(10) + 0.5) * step - 0.5, abs=1e-3)


def plain_hog(patch, cell):
    _, rows, columns = patch.shape
    high, wide = rows // cell, columns // cell
    gradient = patch[:, 1:-1, 2:] - patch[:, 1:-1, :-2] + 1j * (patch[:, 2:, 1:-1] - patch[:, :-2, 1:-1])
    gradient = np.take_along_axis(gradient, np.abs(gradient).argmax(0)[None], 0)[0]
    votes = np.abs(gradient) * (np.round(np.angle(gradient, deg=True) / 20) % 18 == np.arange(18)[:, None, None])

    def shares(pixels, cells):
        position = np.clip((np.arange(1, pixels - 1) + 0.5) / cell - 0.5, 0, cells - 1)
        return np.maximum(1 - np.abs(position - np.arange(cells)[:, None]), 0)

    signed = shares(rows, high) @ votes @ shares(columns, wide).T
    unsigned = signed[:9] + signed[9:]
    energy = np.pad((unsigned**2).sum(0), 1, "edge")
    blocks = energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:] + 1
    gains = np.array([blocks[y : y + high, x : x + wide] ** -0.5 for y in (0, 1) for x in (0, 1)])[:, None]
    signed, unsigned = np.minimum(signed * gains, 0.2), np.minimum(unsigned * gains, 0.2)
    return np.concatenate([signed.sum(0) / 2, unsigned.sum(0) / 2, 0.2357 * signed.sum(1)])


@pytest.mark.parametrize(
    ("shape", "cell"), [((3, 36, 48), 6), ((1, 24, 8), 4), ((3, 23, 90), 5), ((1, 7, 9), 6), ((1, 9, 9), 1)]
)
def test_hog_agrees_with_plain_numpy(shape, cell):
    patch = np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)
    assert hog(patch, cell) == pytest.approx(plain_hog(patch, cell), abs=1e-4)


def test_a_flat_patch_has_no_edges():
    assert not hog(np.full((3, 24, 24), 90, np.float32), 4).any()


@pytest.mark.parametrize("channels", [1, 3])
def test_colour_names_are_the_mean_of_table_rows(channels):
    small = np.random.default_rng(1).integers(0, 256, (channels, 6, 8))
    rows = colour_table()[np.ravel_multi_index(small // 8, (32,) * 3)] if channels == 3 else intensity_table()[small[0]]
    expected = rows.reshape(3, 2, 4, 2, -1).mean((1, 3)).transpose(2, 0, 1)
    assert colour_names(small.repeat(2, 1).repeat(2, 2).astype(np.float32), 4) == pytest.approx(expected, abs=1e-5)


def test_shades_of_a_colour_are_closer_than_other_colours():
    def name(*bgr):
        return colour_table()[np.ravel_multi_index(np.array(bgr) // 8, (32,) * 3)]

    red, dark_red, blue, dark_blue = name(20, 20, 230), name(20, 10, 180), name(230, 60, 20), name(170, 40, 10)
    assert 2 * max(np.linalg.norm(red - dark_red), np.linalg.norm(blue - dark_blue)) < np.linalg.norm(red - blue)


def test_the_colour_table_follows_from_the_survey_that_matplotlib_publishes():
    def lab(rgb):
        return cv2.cvtColor(np.array([rgb], np.float32), cv2.COLOR_RGB2Lab)[0].astype(float)

    entries = np.arange(0, 32**3, 997)
    colours = lab((np.transpose(np.unravel_index(entries, (32,) * 3))[:, ::-1] + 0.5) / 32)
    chances = []
    for term in ["black", "blue", "brown", "grey", "green", "orange", "pink", "purple", "red", "white", "yellow"]:
        named = lab([to_rgb(code) for name, code in XKCD_COLORS.items() if name.endswith((f":{term}", f" {term}"))])
        chances.append(np.exp(-cdist(colours, named, "sqeuclidean") / 450).sum(1) / np.sqrt(len(named)))
    assert pdist(colour_table()[entries]) == pytest.approx(pdist((chances / np.sum(chances, 0)).T), abs=1e-5)
