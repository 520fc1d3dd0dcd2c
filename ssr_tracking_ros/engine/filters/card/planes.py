"""Spectra as dense complex arrays, which a card handles in a few large steps.

A spectrum is (..., y, x), with y from -radius to radius and x from 0 to radius. Every channel has that size, and a
coarse one is zero beyond its own radius. These are the true coefficients: nothing is divided by the root of two.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..spectra import Layout, analysis
from ..weights import REACH, rendered


class Planes:
    """The constants of one `Layout`, on a device."""

    def __init__(self, layout: Layout, tapers: Sequence[float], device: str) -> None:
        self._layout, self._device = layout, device
        radius = layout.radius
        self._places = layout.frequencies[1] + radius, layout.frequencies[0]
        y, x = np.mgrid[-radius : radius + 1, : radius + 1]
        self.channels = [len(starts) - 1 for starts in layout.block_starts]
        radii = np.repeat(layout.radii, self.channels)[:, None, None]
        self._support = self.tensor(np.maximum(np.abs(y), x) <= radii)
        self._waves = self.tensor(2 * np.pi * np.stack([x, y], -1))
        self._counts = self.tensor(np.where(x == 0, 1, 2))
        self.distinct = self.tensor((x > 0) | (y >= 0))
        """1 for one coefficient of each conjugate pair."""
        self._order = torch.tensor(np.ravel_multi_index(self._places, x.shape), device=device)
        self._stored_scale = self.tensor(np.where(layout.frequencies.any(0), 1, np.sqrt(0.5)))
        self._bases = {
            taper: [self.tensor(_basis(*block, taper, radius)) for block in zip(layout.cells, layout.leads)]
            for taper in tapers
        }
        self._grid = 2 * (radius + REACH) + 1  # a filter times a squared weight map does not alias on it
        synthesis = np.exp(2j * np.pi * np.outer(np.arange(self._grid) / self._grid - 0.5, y[:, 0]))
        self._down, self._across = self.tensor(synthesis), self.tensor(synthesis[:, radius:].T)

    def tensor(self, array: np.ndarray | float) -> Tensor:
        kind = torch.complex64 if np.iscomplexobj(array) else torch.float32
        return torch.tensor(np.ascontiguousarray(array), dtype=kind, device=self._device)

    def spread(self, stored: np.ndarray, constant_gain: float = 1.0) -> Tensor:
        """A stored sample as (channels, y, x), or a stored label as (1, y, x). Filters and labels need a gain."""
        is_label = stored.shape[-1] != self._layout.size or sum(self.channels) == 1
        blocks = [stored[:, None]] if is_label else self._layout.blocks(stored)
        rows, columns = self._places
        radius, parts = self._layout.radius, []
        for real, imaginary in blocks:
            part = np.zeros((len(real), 2 * radius + 1, radius + 1), np.complex64)
            part[:, rows[: real.shape[1]], columns[: real.shape[1]]] = real + 1j * imaginary
            parts.append(part)
        out = np.concatenate(parts)
        out[:, :radius, 0] = out[:, :radius:-1, 0].conj()
        out[:, radius, 0] *= constant_gain
        return self.tensor(out)

    def stored(self, scores: Tensor) -> Tensor:
        """(..., y, x) scores as (..., 2, frequencies), the form that localisation reads."""
        ordered = scores.flatten(-2).index_select(-1, self._order) * self._stored_scale
        return torch.stack([ordered.real, ordered.imag], -2)

    def transform(self, maps: Sequence[Tensor], taper: float = 1.0) -> Tensor:
        radius = self._layout.radius
        pairs = zip(maps, self._bases[taper], strict=True)
        return torch.cat([basis @ (block.to(basis.dtype) @ basis[radius:].T) for block, basis in pairs], -3)

    def shifted(self, sample: Tensor, offset: Tensor) -> Tensor:
        return sample * torch.exp(1j * (self._waves * offset).sum(-1))

    def dot(self, a: Tensor, b: Tensor) -> Tensor:
        return ((a.conj() * b).real * self._counts).sum()

    def at_origin(self, score: Tensor) -> Tensor:
        return (score.real * self._counts).sum()

    def symmetric(self, spectrum: Tensor) -> Tensor:
        """The column x = 0 holds both twins of each pair, and rounding would let them part."""
        column = spectrum[..., :1]
        return torch.cat([(column + column.flip(-2).conj()) / 2, spectrum[..., 1:]], -1)

    def squared_weights(self, coefficients: np.ndarray) -> Tensor:
        """A weight map as `penalty` needs it. Its sum is the penalty's diagonal."""
        return self.tensor((rendered(coefficients, self._grid) / self._grid) ** 2)

    def penalty(self, squared_weights: Tensor, coefficients: Tensor) -> Tensor:
        """As `weights.Penalty`, by way of the filter's values on a grid."""
        values = (self._down @ (coefficients * self._counts) @ self._across).real * squared_weights
        return self._down.mH @ (values.to(coefficients.dtype) @ self._across.mH) * self._support


def _basis(cells: int, lead: float, taper: float, radius: int) -> np.ndarray:
    """(2 * radius + 1, cells): the transform along one axis."""
    cosines, sines = np.split(analysis(cells, lead, taper), 2)
    ahead = np.pad(cosines - 1j * sines, ((0, radius + 1 - len(cosines)), (0, 0)))
    return np.vstack([ahead[:0:-1].conj(), ahead])
