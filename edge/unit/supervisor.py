"""Every worker's thread: restarted when it dies, reported when it stalls."""

import logging
import math
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Protocol, runtime_checkable

from edge.model.trouble import ReportTrouble

STALLED_S = 20.0
RESTART_S = 1.0
RECOVERED_S = 5.0

log = logging.getLogger(__name__)


class Worker(Protocol):
    @property
    def beat(self) -> float:
        """When it last made progress, on time.monotonic()."""

    def run(self, stop: threading.Event) -> None: ...


@runtime_checkable
class _Sleeper(Protocol):
    def wake(self) -> None:
        """Notice the stop now."""


class _WorkerThread(threading.Thread):
    def __init__(self, name: str, worker: Worker) -> None:
        super().__init__(name=name, daemon=True)  # one stuck in a driver must not keep the process alive
        self.worker = worker
        self.stop = threading.Event()
        self._began = time.monotonic()
        self._crash = ""
        self._crashed_at = -math.inf

    def run(self) -> None:
        while True:  # at least once, since a worker does its last duties as it is stopped
            try:
                self.worker.run(self.stop)
            except Exception as error:
                if time.monotonic() - self._crashed_at > RECOVERED_S:
                    log.exception("the %s worker crashed", self.name)
                self._crash, self._crashed_at = type(error).__name__, time.monotonic()
            if self.stop.wait(RESTART_S):
                return

    def stalled(self, t: float) -> bool:
        return t - max(self.worker.beat, self._began) > STALLED_S

    def problem(self, t: float) -> str | None:
        if t - self._crashed_at < RECOVERED_S:
            return f"The {self.name} worker crashed ({self._crash}) and is being restarted"
        return f"The {self.name} worker has stopped making progress" if self.stalled(t) else None


class Supervisor:
    def __init__(self, report: ReportTrouble) -> None:
        self._report = report
        self._threads: dict[str, _WorkerThread] = {}

    @property
    def running(self) -> bool:
        return bool(self._threads)

    def start(self, workers: Mapping[str, Worker]) -> None:
        """Those that are not yet running."""
        for name in workers.keys() - self._threads.keys():
            thread = _WorkerThread(name, workers[name])
            thread.start()
            self._threads[name] = thread

    def stop(self, names: Iterable[str], timeout: float) -> None:
        threads = [self._threads.pop(name) for name in list(names) if name in self._threads]
        for thread in threads:
            thread.stop.set()
            if isinstance(thread.worker, _Sleeper):
                thread.worker.wake()
            self._report(f"worker.{thread.name}", None)
        deadline = time.monotonic() + timeout
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def inspect(self, t: float) -> set[str]:
        """Report each worker's state, and return those that have stalled."""
        threads = self._threads.copy()
        for name, thread in threads.items():
            self._report(f"worker.{name}", thread.problem(t))
        return {name for name, thread in threads.items() if thread.stalled(t)}
