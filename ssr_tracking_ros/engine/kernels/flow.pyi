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

def likeness(
    before: np.ndarray, after: np.ndarray, starts: np.ndarray, ends: np.ndarray, window: int, noise: float
) -> np.ndarray:
    """For each point, v / (v + 2 e): v is the variance of its first window plus `noise`, and e that of the difference
    between its two windows. It is 0 if either lies outside the pictures."""

def consensus(
    starts: np.ndarray, ends: np.ndarray, found: np.ndarray, tolerance: float, trials: int
) -> tuple[complex, complex, int, int]:
    """By RANSAC over the `found` points: the scale and shift of x + iy, how many agree, and how many were found."""
