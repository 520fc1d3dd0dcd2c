"""The spatial weight maps of SSR Eqs. 4 to 6, and the penalty that they put on a filter."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..kernels.equations import PenaltyTerm
from .spectra import Layout

_SPARSITY = 0.05
REACH = 4
"""A parabola's fifth Fourier coefficient is always under the sparsity threshold."""


def weight_map(target_share: Sequence[float], floor: float, edge: float, context: bool = False) -> np.ndarray:
    """The few large Fourier coefficients of a weight map, as a square kernel.

    The target's map (Eq. 4) is `floor` at the centre and `edge` at the middle of the box's sides; the
    box's width and height are `target_share` of the patch. The context's (Eq. 6) is that upside down.
    """
    k = np.arange(-REACH, REACH + 1)
    parabola = np.where(k == 0, 1 / 12, (-1.0) ** k / (2 * np.pi**2 * np.maximum(k**2, 1)))
    along_x, along_y = (4 * (edge - floor) / share**2 for share in target_share)
    coefficients = np.zeros((len(k), len(k)))
    coefficients[REACH] += along_x * parabola
    coefficients[:, REACH] += along_y * parabola
    if context:
        coefficients *= -1
        coefficients[REACH, REACH] += (along_x + along_y) / 4
    coefficients[np.abs(coefficients) < _SPARSITY * np.abs(coefficients).max()] = 0
    coefficients[REACH, REACH] += floor - rendered(coefficients, 64).min()
    return coefficients


def rendered(coefficients: np.ndarray, side: int) -> np.ndarray:
    """A weight map on a grid whose point `side // 2` is the patch's centre."""
    waves = np.cos(2 * np.pi * np.outer(np.arange(side) / side - 0.5, np.arange(-REACH, REACH + 1)))
    values: np.ndarray = waves @ coefficients @ waves.T
    return values


class Penalty:
    """The gradient of half the squared norm of (weight map times filter), as an operator on spectra.

    That is a convolution with the autocorrelation of the map's coefficients. They are real and even, so
    it can act on one real plane that holds re + im at each frequency and re - im at its opposite.
    """

    def __init__(self, layout: Layout, coefficients: np.ndarray) -> None:
        self.weights, side = coefficients, len(coefficients)
        squared = np.zeros((2 * side - 1, 2 * side - 1))
        for y, x in zip(*np.nonzero(coefficients), strict=True):
            squared[y : y + side, x : x + side] += coefficients[y, x] * coefficients
        self.diagonal = float(squared[side - 1, side - 1])
        rows, columns = np.array(np.nonzero(squared)) - (side - 1)
        ahead = (rows > 0) | ((rows == 0) & (columns > 0))
        taps = squared[rows + side - 1, columns + side - 1][ahead].astype(np.float32)  # one of each opposite pair
        planes = []  # for each block: its channels' starts, and each frequency's and tap's offset from the centre
        for starts, radius in zip(layout.block_starts, layout.radii, strict=True):
            pitch = 2 * radius + 1 + columns.max()
            x, y = layout.frequencies[:, : starts[1] - starts[0]]
            planes.append((starts, y * pitch + x, (rows * pitch + columns)[ahead]))
        self.term = PenaltyTerm(planes, taps, self.diagonal, layout.size)
