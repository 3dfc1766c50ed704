"""The one way hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

P = ParamSpec("P")
R = TypeVar("R")


class _OptionalCache(FunctionCache):
    """With `cache=True` a full disk would stop the unit. It should only make it start slowly."""

    def load_overload(self, signature: object, context: object) -> object:
        # numba would first import its whole compiler, which a cached kernel does not need.
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)  # type: ignore[no-untyped-call]


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with numba: cached on disk, releasing the GIL, and without checks that stop vectorising."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written to
        compiled._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    return cast(Callable[P, R], compiled)


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a piece of a kernel that must melt into its caller's loop."""
    return cast(Callable[P, R], numba.njit(forceinline=True, error_model="numpy")(function))
