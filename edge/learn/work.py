"""Runs a training step over many clips, on every core, keeping each result so that a stopped run resumes."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from edge.cores import cores
from edge.detect.store import load_arrays, save_arrays

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_calls: list[Callable[[], Any]] = []  # in a worker


class Kept(NamedTuple):
    """One step's result for one scene, on disk."""

    scene: str
    fold: int
    path: Path


def spread(calls: Sequence[Callable[[], Outcome]], title: str, jobs: int | None = None) -> Iterator[Outcome]:
    """The outcomes, in order. Workers are forked, so they inherit the calls and whatever is compiled."""
    console, forking = Console(stderr=True), multiprocessing.get_context("fork")
    with ProcessPoolExecutor(jobs or cores(), forking, _adopt, (calls,)) as pool:
        outcomes = pool.map(_call, range(len(calls)))
        yield from track(
            outcomes, title, len(calls), console=console, transient=True, disable=not console.is_terminal
        )


def _adopt(calls: Sequence[Callable[[], Any]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threadpool_limits(1)
    _calls[:] = calls


def _call(index: int) -> Any:
    return _calls[index]()


def run_all(calls: Sequence[Callable[[], None]], title: str) -> None:
    if calls:
        list(spread(calls, title))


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
