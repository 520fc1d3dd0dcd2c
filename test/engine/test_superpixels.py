"""Superpixels and their Haar-like features, against sums taken pixel by pixel; and their clusters.

This is all that uses scikit-image and scikit-learn. CI also runs it on Python 3.9, for Ubuntu 22.04's versions of them.
"""

import numpy as np
import pytest

from ssr_tracking_ros.engine.features.superpixels import RECTANGLE_WEIGHTS, RECTANGLES, haar_features, superpixels
from ssr_tracking_ros.engine.wmil.appearance import Appearance, spread_seeds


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


def test_superpixels_follow_an_edge_in_the_dark():
    rows, columns = np.indices((44, 44))
    disc = np.hypot(rows - 20, columns - 23) < 13
    labels = superpixels(np.array([2 + 6 * disc], np.float32)).labels.ravel()
    assert set(np.bincount(labels, disc.ravel()) / np.bincount(labels)) == {0, 1}


def test_seeds_reach_every_cluster_however_small():
    corners = np.repeat(np.eye(4), (200, 50, 3, 1), 0)
    seeds = spread_seeds(corners + np.random.default_rng(0).normal(0, 0.005, corners.shape), 4)
    assert sorted(seeds.argmax(1)) == [0, 1, 2, 3]


def test_clusters_tell_the_target_from_its_surroundings():
    inside = np.pad(np.ones((20, 20), bool), 12)
    patch = np.where(inside, np.reshape([30, 40, 220], (3, 1, 1)), 120).astype(np.float32)
    confidence = Appearance([superpixels(patch)], inside).confidence_map(superpixels(patch))
    assert confidence[inside].mean() > 0.8 and confidence[~inside].mean() < -0.8
