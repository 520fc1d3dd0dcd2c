"""Superpixels and their Haar-like features, against sums taken pixel by pixel."""

import numpy as np
import pytest

from ssr_tracking_ros.engine.features.superpixels import RECTANGLE_WEIGHTS, RECTANGLES, haar_features, superpixels


def test_templates_have_two_to_four_rectangles():
    assert set((RECTANGLE_WEIGHTS > 0).sum(1)) <= {2, 3, 4}


def test_features_are_weighted_means_of_rectangles():
    image = np.random.default_rng(1).random((24, 30, 3), np.float32)
    rows, columns = np.indices(image.shape[:2])
    labels = rows // 12 * 3 + columns // 10
    features = haar_features(image, labels).reshape(6, len(RECTANGLES), 3) * np.sqrt(len(RECTANGLES))
    for label, found in enumerate(features):
        places = np.argwhere(labels == label)[:, ::-1] + 0.5
        for template, weights, value in zip(RECTANGLES, RECTANGLE_WEIGHTS, found):
            corners = (places.mean(0) + places.std(0) * template).astype(int)
            means = [image[top : bottom + 1, left : right + 1].mean((0, 1)) for (left, top), (right, bottom) in corners]
            np.testing.assert_allclose(value, weights @ means, atol=1e-5)


@pytest.mark.parametrize("channels", [1, 3])
def test_superpixels_follow_an_edge_and_black_is_one_from_white(channels):
    rows, columns = np.indices((44, 44))
    white = np.hypot(rows - 20, columns - 23) < 13
    found = superpixels(np.array([white * 255] * channels, np.float32))
    shares = np.bincount(found.labels.ravel(), white.ravel()) / np.bincount(found.labels.ravel())
    assert set(shares) == {0, 1} and 40 < len(shares) == len(found.features)
    corner, middle = found.features[found.labels[[0, 20], [0, 23]]]
    assert np.linalg.norm(middle - corner) == pytest.approx(1, abs=0.01)


def test_a_flat_patch_has_equal_features():
    features = superpixels(np.full((3, 44, 44), 90, np.float32)).features
    assert np.ptp(features, axis=0).max() < 1e-6
