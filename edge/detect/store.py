"""Models on disk: named arrays with a format version, never pickle."""

import zipfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.errors import FlamewatchError

SHIPPED = Path(__file__).parent / "models"
FORMAT = 1

Model = TypeVar("Model")


def save_arrays(path: Path, compress: bool = True, /, **arrays: ArrayLike) -> None:
    """Written beside the target and renamed, so that an interrupted training leaves no half model."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial.npz")
    (np.savez_compressed if compress else np.savez)(partial, allow_pickle=False, format=FORMAT, **arrays)
    partial.replace(path)


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path) as stored:
            arrays = dict(stored)
        version = int(arrays.pop("format"))
    except OSError as error:
        raise _unreadable(path, error) from error
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise FlamewatchError(f"{path}: damaged, or not a Flamewatch model") from error
    if version != FORMAT:
        raise FlamewatchError(f"{path}: model format {version} needs a newer Flamewatch")
    return arrays


def shared(load: Callable[[Path], Model], path: Path) -> Model:
    """A model holds no state, so every detector in the process uses one copy until its file changes."""
    try:
        return cast(Model, _load_once(load, path, path.stat().st_mtime_ns))
    except OSError as error:
        raise _unreadable(path, error) from error


@lru_cache(maxsize=64)
def _load_once(load: Callable[[Path], object], path: Path, _changed: int) -> object:
    return load(path)


def _unreadable(path: Path, error: OSError) -> FlamewatchError:
    return FlamewatchError(f"{path}: cannot read the model: {error.strerror}")
