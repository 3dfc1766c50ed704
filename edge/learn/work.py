"""Runs a training step over many clips, on every core, keeping each result so that a stopped run resumes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from joblib import Parallel, delayed
from numpy.typing import NDArray
from rich.progress import track

from edge.detect.store import load_arrays, save_arrays

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Job = TypeVar("Job")


class Kept(NamedTuple):
    """One step's result for one scene, on disk."""

    scene: str
    fold: int
    path: Path


def run_all(calls: Sequence[Callable[[], None]], title: str) -> None:
    if calls:
        finished = Parallel(n_jobs=-1, return_as="generator_unordered")(delayed(call)() for call in calls)
        list(track(finished, title, len(calls)))


def gather(step: Callable[[Job], Arrays], jobs: Sequence[Job], folder: Path) -> list[Arrays]:
    return [load_arrays(path) for path in keep(step, jobs, folder)]


def keep(step: Callable[[Job], Arrays], jobs: Sequence[Job], folder: Path) -> list[Path]:
    paths = [folder / f"{index}.npz" for index in range(len(jobs))]
    missing = [
        partial(_save, step, job, path) for job, path in zip(jobs, paths, strict=True) if not path.exists()
    ]
    run_all(missing, folder.name)
    return paths


def _save(step: Callable[[Job], Arrays], job: Job, path: Path) -> None:
    save_arrays(path, False, **step(job))
