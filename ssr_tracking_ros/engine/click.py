"""From a clicked pixel to a box, by the image alone."""

from __future__ import annotations

import cv2
import numpy as np

from .geometry import Box, Point


def guess_box(pixels: np.ndarray, point: Point) -> Box:
    """Around what GrabCut separates from the surroundings of the point, in a checked image."""
    side = min(pixels.shape[:2]) // 2
    patch = cv2.resize(cv2.getRectSubPix(np.array(pixels), (side, side), point), (64, 64), None, 0, 0, cv2.INTER_AREA)
    patch = patch if patch.ndim == 3 else cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR)
    labels = np.full((64, 64), cv2.GC_BGD, np.uint8)
    labels[2:-2, 2:-2], labels[24:40, 24:40], labels[29:35, 29:35] = cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD
    cv2.setRNGSeed(0)
    cv2.grabCut(patch, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(labels & 1)
    return Box(*(stats[parts[32, 32], :4] * side / 64).tolist()).moved((point[0] - side / 2, point[1] - side / 2))
