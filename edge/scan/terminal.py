"""Prints lines, under a progress bar when someone is watching."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

_REDRAW_EVERY_S = 0.1


class Terminal:
    def __init__(self, sources: int) -> None:
        # Drawn from this thread alone, since workers are forked while it shows.
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not sys.stderr.isatty(),
        )
        self._all = self._bars.add_task(f"{sources} sources", total=sources, visible=sources > 1)
        self._tasks: dict[int, TaskID] = {}
        self._drawn = 0.0

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def advance(self, index: int, name: str, t: float, seconds: float | None) -> None:
        if index not in self._tasks:
            self._tasks[index] = self._bars.add_task(name[-40:], total=seconds)
        self._bars.update(self._tasks[index], completed=t)
        if time.monotonic() - self._drawn > _REDRAW_EVERY_S:
            self._drawn = time.monotonic()
            self._bars.refresh()

    def finish(self, index: int) -> None:
        self._bars.advance(self._all)
        if index in self._tasks:
            self._bars.remove_task(self._tasks.pop(index))

    def say(self, line: str, *, error: bool = False) -> None:
        file = sys.stderr if error else sys.stdout
        line = line.encode(file.encoding, "backslashreplace").decode(file.encoding)  # a name may be any bytes
        if file.isatty() and not self._bars.disable:
            self._bars.console.out(line, highlight=False)  # above the bar
        else:
            print(line, file=file, flush=True)
