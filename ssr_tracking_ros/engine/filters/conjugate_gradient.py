"""Preconditioned conjugate gradient, for problems that change a little between solves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..kernels.vectors import dot

Operator = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Momentum:
    """Where the last solve was heading."""

    direction: np.ndarray
    residual: np.ndarray
    rho: float


def conjugate_gradient(
    operator: Operator,
    right_side: np.ndarray,
    diagonal: np.ndarray,
    start: np.ndarray,
    iterations: int,
    momentum: Momentum | None = None,
    retention: float = 1.0,
) -> tuple[np.ndarray, Momentum | None]:
    """Improve `start` as a solution of operator(x) = right_side, with Polak-Ribiere steps.

    `diagonal` is the preconditioner. `retention` of an earlier solve's `momentum` carries over.
    """
    solution, residual = start, right_side - operator(start)
    for _ in range(iterations):
        direction = residual / diagonal
        rho = dot(residual, direction)
        if rho < 1e-30:
            break
        if momentum is not None:
            beta = retention * (rho - dot(momentum.residual, direction)) / momentum.rho
            direction += max(beta, 0.0) * momentum.direction
        image = operator(direction)
        curvature = dot(direction, image)
        if curvature <= 0:
            break
        step = dot(direction, residual) / curvature
        momentum, retention = Momentum(direction, residual, rho), 1.0
        solution, residual = solution + step * direction, residual - step * image
    return solution, momentum
