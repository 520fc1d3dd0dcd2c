"""How hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile with Numba: cached on disk, vectorised freely, and without the GIL.

    Numba vectorises a loop over `range(n)` on 1-D slices, but not one whose index might be negative,
    which is why the kernels slice first and index after.
    """
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))
