"""The sample mixture and conjugate gradient, as pure functions with no branch, so that each is one graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..model import FORGETTING, OWN_ENERGY, PENALTY_SHARE
from .planes import Planes


class Mixture(NamedTuple):
    """As `mixture.SampleMixture`, with the newest sample and its weight."""

    samples: Tensor
    weights: Tensor
    newest: Tensor
    rate: Tensor


class Solution(NamedTuple):
    """A filter, and where the solve that gave it was heading."""

    coefficients: Tensor
    direction: Tensor
    residual: Tensor
    rho: Tensor

    @classmethod
    def at_rest(cls, coefficients: Tensor) -> Solution:
        return cls(coefficients, 0 * coefficients, 0 * coefficients, coefficients.real.new_ones(()))


def inserted(planes: Planes, samples: Tensor, weights: Tensor, sample: Tensor, rate: Tensor) -> Mixture:
    count = len(weights)
    slots = torch.arange(count, device=weights.device)
    new = slots == weights.argmin()
    samples = torch.where(new[:, None, None, None], sample, samples)
    weights = torch.where(new, rate, weights * (1 - rate))

    rows = torch.view_as_real(samples * planes.distinct).flatten(1)
    gram = rows @ rows.T
    distances = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
    pair = distances.masked_fill(slots[:, None] >= slots, torch.inf).argmin()
    merging = weights.min() > rate * (1 - rate) ** (2 * (count - 1))
    kept = (slots == pair // count) & merging
    freed = slots == torch.where(merging, pair % count, weights.argmin())
    moved = (weights * freed).sum()
    share = kept * moved / (weights + moved).clamp(min=1e-30)
    other = samples.index_select(0, (pair % count)[None])
    weights = (weights + kept * moved) * ~freed
    return Mixture(samples + share[:, None, None, None] * (other - samples), weights / weights.sum(), sample, rate)


def solved(
    planes: Planes, iterations: int, mixture: Mixture, last: Solution, energy: Tensor, label: Tensor, squared: Tensor
) -> tuple[Solution, Tensor]:
    """As `model.Model.solve`: the improved solution, and the samples' mean `energy` brought up to date."""
    energy = energy + mixture.rate * (mixture.newest.abs().square() - energy)
    smoothed = [OWN_ENERGY * block + (1 - OWN_ENERGY) * block.mean(0) for block in energy.split(planes.channels)]
    weighted = mixture.samples.conj() * mixture.weights[:, None, None, None]

    def normal(trial: Tensor) -> Tensor:
        scores = (mixture.samples * trial).sum(1, keepdim=True)
        return (weighted * scores).sum(0) + planes.penalty(squared, trial)

    diagonal = (1 - PENALTY_SHARE) * torch.cat(smoothed) + PENALTY_SHARE * squared.sum()
    retention = (1 - mixture.rate) ** FORGETTING
    return conjugate_gradient(planes, normal, weighted.sum(0) * label, diagonal, last, iterations, retention), energy


def conjugate_gradient(
    planes: Planes,
    operator: Callable[[Tensor], Tensor],
    right_side: Tensor,
    diagonal: Tensor,
    last: Solution,
    iterations: int,
    retention: Tensor | float = 1.0,
) -> Solution:
    """As `conjugate_gradient.conjugate_gradient`. Where that one stops early, this one takes steps of no length."""
    residual = right_side - operator(last.coefficients)
    for _ in range(iterations):
        direction = residual / diagonal
        rho = planes.dot(residual, direction)
        beta = retention * (rho - planes.dot(last.residual, direction)) / last.rho
        direction = direction + beta.clamp(min=0) * last.direction
        image = operator(direction)
        curvature = planes.dot(direction, image)
        step = torch.where(curvature > 1e-30, planes.dot(direction, residual) / curvature, 0)
        last, retention = Solution(last.coefficients + step * direction, direction, residual, rho.clamp(min=1e-30)), 1.0
        residual = residual - step * image
    return last._replace(coefficients=planes.symmetric(last.coefficients))
