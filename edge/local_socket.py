"""The address of a Unix socket in the state directory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST_ADDRESS = 100  # bytes


@contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """A socket's path must be short, so a deep folder is named by its descriptor."""
    if len(bytes(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
