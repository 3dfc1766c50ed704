"""Scans sources side by side, in processes forked from one that has already loaded the detector.

A decoder that crashes on a bad file then takes only that source with it.
"""

import multiprocessing
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from edge.capture.source import is_url, redact
from edge.errors import FlamewatchError
from edge.scan.reports import Failure, Report, Summary
from edge.scan.scanner import Job, Scanner

MOST_STREAMS = 64

_FORK = multiprocessing.get_context("fork")


class ScanProcess:
    def __init__(self, scanner: Scanner, jobs: Sequence[Job], others: Sequence["ScanProcess"]) -> None:
        self.pipe, far_end = _FORK.Pipe()
        self.job = 0
        inherited = [worker.pipe for worker in (self, *others)]
        self.process = _FORK.Process(target=_serve, args=(scanner, jobs, far_end, inherited), daemon=True)
        self.process.start()
        far_end.close()

    def begin(self, job: int) -> None:
        self.job = job
        self.pipe.send(job)

    def end(self) -> None:
        self.pipe.close()
        self.process.kill()
        self.process.join()


def _serve(scanner: Scanner, jobs: Sequence[Job], pipe: Connection, inherited: Sequence[Connection]) -> None:
    for other in inherited:  # or this process would not notice its parent's death
        other.close()
    with suppress(EOFError, ConnectionError):
        while True:
            for report in scanner.scan(jobs[pipe.recv()]):
                pipe.send(report)


def scan_all(scanner: Scanner, jobs: Sequence[Job], at_once: int) -> Iterator[tuple[int, Report]]:
    """Each report with the index of its job. Streams may never end, so each has a process of its own."""
    streams = [index for index, job in enumerate(jobs) if is_live(job.source)]
    files = deque(index for index, job in enumerate(jobs) if not is_live(job.source))
    if len(streams) > MOST_STREAMS:
        raise FlamewatchError(f"{len(streams)} streams are too many; the limit is {MOST_STREAMS} at once")
    workers: list[ScanProcess] = []

    def hire(job: int) -> None:
        workers.append(ScanProcess(scanner, jobs, workers))
        workers[-1].begin(job)

    try:
        for job in streams + [files.popleft() for _ in range(min(at_once, len(files)))]:
            hire(job)
        while workers:
            ready = wait([worker.pipe for worker in workers], timeout=0.2)
            for worker in list(workers):
                if scanner.stopping:
                    worker.process.terminate()  # it inherited the handler that stops its scanner
                if worker.pipe not in ready:
                    continue
                report, alive = _receive(worker, jobs[worker.job])
                yield worker.job, report
                if isinstance(report, Summary | Failure):
                    more = files and not scanner.stopping and worker.job not in streams
                    if more and alive:
                        worker.begin(files.popleft())
                        continue
                    workers.remove(worker)
                    worker.end()
                    if more:
                        hire(files.popleft())
    finally:
        for worker in workers:
            worker.end()


def is_live(source: str) -> bool:
    return is_url(source) or source.startswith("/dev/video")


def _receive(worker: ScanProcess, job: Job) -> tuple[Report, bool]:
    try:
        return worker.pipe.recv(), True
    except (EOFError, ConnectionError):
        worker.process.join()
        cause = f"exit code {worker.process.exitcode}"
        return Failure(f"{redact(job.source)}: the process that read it crashed ({cause})"), False
