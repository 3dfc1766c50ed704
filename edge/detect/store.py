"""Models on disk: named arrays with a format version, never pickle."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.errors import FlamewatchError

SHIPPED = Path(__file__).parent / "models"
FORMAT = 1


def save_arrays(path: Path, **arrays: ArrayLike) -> None:
    """Written beside the target and renamed, so that an interrupted training leaves no half model."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial.npz")
    np.savez_compressed(partial, allow_pickle=False, format=FORMAT, **arrays)
    partial.replace(path)


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path) as stored:
            arrays = dict(stored)
        version = int(arrays.pop("format"))
    except OSError as error:
        raise FlamewatchError(f"{path}: cannot read the model: {error.strerror}") from error
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise FlamewatchError(f"{path}: damaged, or not a Flamewatch model") from error
    if version != FORMAT:
        raise FlamewatchError(f"{path}: model format {version} needs a newer Flamewatch")
    return arrays
