"""Points are (n, 2): x and y, with integers at pixel centres."""

import numpy as np

def optical_flow(
    before: np.ndarray,
    after: np.ndarray,
    points: np.ndarray,
    window: int,
    halvings: int,
    steps: int,
    precision: float,
    least_texture: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Where the points went between two pictures of levels from 0 to 255, and which of them were followed.

    `window` is at most 13 pixels. `least_texture` is a mean squared gradient along the window's weakest direction;
    it is 1024 times OpenCV's `minEigThreshold`.
    """

def consensus(
    starts: np.ndarray, ends: np.ndarray, found: np.ndarray, tolerance: float, trials: int
) -> tuple[complex, complex, int, int]:
    """By RANSAC over the `found` points: the scale and shift of x + iy, how many agree, and how many were found."""
