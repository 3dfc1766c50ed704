"""The one way hot loops are compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys
from numpy.typing import NDArray

P = ParamSpec("P")
R = TypeVar("R")


class _CheckedFile(IndexDataCacheFile):
    """Damaged machine code can unpickle well and then crash the process, so it goes under zlib's checksum."""

    def _save_data(self, name: str, data: object) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), 1))  # type: ignore[no-untyped-call]

    def _load_data(self, name: str) -> object:
        return pickle.loads(zlib.decompress(super()._load_data(name)))  # type: ignore[no-untyped-call]


class _OptionalCache(FunctionCache):
    """With `cache=True` a full disk or a damaged file would stop the unit. It should only start slowly."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFile(self._cache_path, self._impl.filename_base, stamp)  # type: ignore[no-untyped-call]

    def load_overload(self, signature: object, context: object) -> object:
        # numba would first import its whole compiler, which a cached kernel does not need.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):  # saving reads the index first
            super().save_overload(signature, compiled)  # type: ignore[no-untyped-call]


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with numba: cached on disk, releasing the GIL, and without checks that stop vectorising."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written to
        compiled._cache = _OptionalCache(function)
    return cast(Callable[P, R], compiled)


def read_only(array: NDArray[Any], dtype: type | None = None) -> NDArray[Any]:
    """A view. numba would compile once for sources that may be written to, and again for the others."""
    view = array.view(dtype or array.dtype)
    view.setflags(write=False)
    return view


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a piece of a kernel that must melt into its caller's loop."""
    return cast(Callable[P, R], numba.njit(forceinline=True, error_model="numpy")(function))
