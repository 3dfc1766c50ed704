"""Keeping the unit's resident memory to what it is using."""

import ctypes
import multiprocessing
import platform
from contextlib import suppress

from edge.errors import FlamewatchError

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Call it before any thread starts. With a heap each, every thread keeps the most it ever needed."""
    if _LIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def compile_apart() -> None:
    """Fill the kernels' cache from a child, since compiling leaves 100 MB behind. Call it before threads."""
    from edge.detect.detector import Detector

    def compile_kernels() -> None:
        with suppress(FlamewatchError):  # the unit's own detector will report it
            Detector().warm_up()

    child = multiprocessing.get_context("fork").Process(target=compile_kernels)
    with suppress(OSError):
        child.start()
        child.join()


def return_freed() -> None:
    """By itself, malloc gives back only the very top of its heap."""
    if _LIBC:
        _LIBC.malloc_trim(0)
