"""Keeping the unit's resident memory to what it is using."""

import ctypes
import mmap
import multiprocessing
import platform
from contextlib import suppress

import psutil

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


def release_start_up_code() -> None:
    """Let go of the libraries' pages, most of which only loaded the kernels and networks.

    They stay in the kernel's file cache, from which those still needed come back without a read.
    """
    if not _LIBC:
        return
    for area in psutil.Process().memory_maps(grouped=False):
        # What the loader has patched is no longer the same as the file, and would be lost.
        if ".so" in area.path and area.perms in ("r--p", "r-xp") and not (area.anonymous or area.swap):
            start, end = (int(address, 16) for address in area.addr.split("-"))
            _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
