"""The installed version, which pyproject.toml sets."""

from functools import cache
from importlib import metadata


@cache
def version() -> str:
    try:
        return metadata.version("flamewatch")
    except metadata.PackageNotFoundError:  # a checkout that was never installed
        return "unknown"
