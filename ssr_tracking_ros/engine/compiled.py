"""How hot loops are compiled, and the products that must not go to BLAS, which would wake its threads for them."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile with Numba: cached on disk, vectorised freely, and without the GIL.

    Numba vectorises a loop over `range(n)` on 1-D slices, but not one whose index might be negative,
    which is why the kernels slice first and index after.
    """
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


@kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Of two contiguous float32 arrays."""
    x, y = a.ravel(), b.ravel()
    total = np.float32(0)
    for i in range(len(x)):
        total += x[i] * y[i]
    return float(total)


@kernel
def row_dots(rows: np.ndarray, vector: np.ndarray) -> np.ndarray:
    out = np.empty(len(rows))
    for i in range(len(rows)):
        out[i] = dot(rows[i], vector)
    return out


@kernel
def mix_rows(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`weights @ rows` in float32, for a few long rows."""
    out = np.zeros((len(weights), rows.shape[1]), np.float32)
    for j in range(len(rows)):
        row = rows[j]
        for i in range(len(weights)):
            weight, total = np.float32(weights[i, j]), out[i]
            for k in range(len(row) if weight else 0):
                total[k] += weight * row[k]
    return out
