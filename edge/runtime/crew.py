"""Worker threads: restarted when they die, reported when they stall."""

import logging
import math
import threading
import time
from collections.abc import Iterable
from typing import Protocol

from edge.events import ReportTrouble

STALLED_S = 20.0
RESTART_S = 1.0
RECOVERED_S = 5.0

log = logging.getLogger(__name__)


class Worker(Protocol):
    @property
    def beat(self) -> float:
        """When it last made progress, on time.monotonic()."""

    def run(self, stop: threading.Event) -> None: ...


class _Shift(threading.Thread):
    def __init__(self, name: str, worker: Worker, vital: bool) -> None:
        super().__init__(name=name, daemon=True)  # one stuck in a driver must not keep the process alive
        self.worker = worker
        self.vital = vital
        self.stop = threading.Event()
        self._began = time.monotonic()
        self._crash = ""
        self._crashed_at = -math.inf

    def run(self) -> None:
        while not self.stop.is_set():
            try:
                self.worker.run(self.stop)
            except Exception as error:
                if time.monotonic() - self._crashed_at > RECOVERED_S:
                    log.exception("the %s worker crashed", self.name)
                self._crash, self._crashed_at = type(error).__name__, time.monotonic()
            self.stop.wait(RESTART_S)

    def stalled(self, t: float) -> bool:
        return t - max(self.worker.beat, self._began) > STALLED_S

    def problem(self, t: float) -> str | None:
        if t - self._crashed_at < RECOVERED_S:
            return f"The {self.name} worker crashed ({self._crash}) and is being restarted; see the log"
        return f"The {self.name} worker has stopped making progress" if self.stalled(t) else None


class Crew:
    def __init__(self, report: ReportTrouble) -> None:
        self._report = report
        self._shifts: dict[str, _Shift] = {}

    def start(self, name: str, worker: Worker, vital: bool = False) -> None:
        """The unit is blind without a vital worker."""
        self._shifts[name] = _Shift(name, worker, vital)
        self._shifts[name].start()

    def stop(self, names: Iterable[str], timeout: float) -> None:
        shifts = [self._shifts.pop(name) for name in list(names) if name in self._shifts]
        for shift in shifts:
            shift.stop.set()
            self._report(f"worker.{shift.name}", None)
        deadline = time.monotonic() + timeout
        for shift in shifts:
            shift.join(max(deadline - time.monotonic(), 0))

    @property
    def names(self) -> list[str]:
        return list(self._shifts)

    def inspect(self, t: float) -> bool:
        """Report each worker's state, and say whether the vital ones are all making progress."""
        shifts = list(self._shifts.values())
        for shift in shifts:
            self._report(f"worker.{shift.name}", shift.problem(t))
        return not any(shift.vital and shift.stalled(t) for shift in shifts)
