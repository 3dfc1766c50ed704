"""The one way hot loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with numba: cached on disk, releasing the GIL, and without checks that stop vectorising."""
    return cast(Callable[P, R], numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a piece of a kernel that must melt into its caller's loop."""
    return cast(Callable[P, R], numba.njit(forceinline=True, error_model="numpy")(function))
