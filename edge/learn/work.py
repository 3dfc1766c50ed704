"""Runs a training step over many clips, on every core, keeping each result so that a stopped run resumes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from joblib import Parallel, delayed
from numpy.typing import NDArray
from rich.progress import track

from edge.detect.store import load_arrays, save_arrays

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Job = TypeVar("Job")


def gather(step: Callable[[Job], Arrays], jobs: Sequence[Job], folder: Path) -> list[Arrays]:
    paths = [folder / f"{index}.npz" for index in range(len(jobs))]
    missing = [
        delayed(_keep)(step, job, path) for job, path in zip(jobs, paths, strict=True) if not path.exists()
    ]
    for _ in track(Parallel(n_jobs=-1, return_as="generator_unordered")(missing), folder.name, len(missing)):
        pass
    return [load_arrays(path) for path in paths]


def _keep(step: Callable[[Job], Arrays], job: Job, path: Path) -> None:
    save_arrays(path, **step(job))
