"""The mid-level cue of the weighted multiple-instance paper: SLIC superpixels, each described by Haar-like features."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.segmentation import slic

_SPACING = 5
"""Pixels between the seeds of superpixels."""
_COMPACTNESS = 0.15
_ITERATIONS = 3
_TEMPLATES, _MOST_RECTANGLES = 3, 4
_LAB_UNIT = np.array([100, 50, 50], np.float32)
"""Lightness counts half as much as colour, because shadows change it."""


@dataclass(frozen=True)
class Superpixels:
    labels: np.ndarray
    """(rows, columns): the superpixel that each pixel belongs to, from 0 with none left out."""
    features: np.ndarray
    """(superpixels, features): the paper's f_i. Black and white are 1 apart."""


def _random_templates() -> tuple[np.ndarray, np.ndarray]:
    """Two to four rectangles for each template, and their weights, which are 0 for those left out.

    The rectangles are (templates, rectangles, near and far corner, x and y), from -1 to 1 across a superpixel.
    """
    random = np.random.default_rng(0)
    shape = _TEMPLATES, _MOST_RECTANGLES
    used = np.arange(_MOST_RECTANGLES) < random.integers(2, _MOST_RECTANGLES + 1, (_TEMPLATES, 1))
    weights = used * (1 - random.random(shape))
    return np.sort(random.uniform(-1, 1, (*shape, 2, 2)), axis=2), weights / weights.sum(1, keepdims=True)


RECTANGLES, RECTANGLE_WEIGHTS = _random_templates()


def superpixels(patch: np.ndarray) -> Superpixels:
    """Segment and describe a BGR or grey patch."""
    bgr = np.broadcast_to(patch, (3, *patch.shape[1:])).transpose(1, 2, 0)
    lab = cv2.cvtColor(np.ascontiguousarray(bgr / np.float32(255)), cv2.COLOR_BGR2Lab) / _LAB_UNIT
    count = lab.shape[0] * lab.shape[1] // _SPACING**2
    unit = (lab - lab.min()) / (np.ptp(lab) or 1)  # as scikit-image does itself, but not in Ubuntu 22.04's version
    found = slic(unit, count, _COMPACTNESS, _ITERATIONS, convert2lab=False, enforce_connectivity=False, start_label=0)
    labels = (np.cumsum(np.bincount(found.ravel()) > 0) - 1)[found]
    return Superpixels(labels, haar_features(lab, labels))


def haar_features(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each superpixel, template and channel of a (rows, columns, channels) image: a weighted sum of rectangles.

    The templates are stretched over each superpixel, to one standard deviation from its centroid. A rectangle counts
    by the mean of the pixels that it touches, so that a superpixel's size does not change its features.
    """
    members = labels.ravel()
    areas = np.bincount(members)

    def means(values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(members, axis) / areas for axis in values], -1)[:, None, None, None]

    places = np.indices(labels.shape)[::-1].reshape(2, -1) + 0.5
    centroids = means(places)
    corners = centroids + np.sqrt(np.maximum(means(places**2) - centroids**2, 0)) * RECTANGLES
    pixels = np.clip(corners.astype(int), 0, np.array(labels.shape[::-1]) - 1)
    (left, top), (right, bottom) = np.moveaxis(pixels[..., 0, :], -1, 0), np.moveaxis(pixels[..., 1, :] + 1, -1, 0)
    table = cv2.integral(image, sdepth=cv2.CV_64F)
    sums = table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
    features = np.einsum("strc,str->stc", sums, RECTANGLE_WEIGHTS / ((right - left) * (bottom - top)))
    return features.reshape(len(areas), -1) / np.sqrt(_TEMPLATES)
