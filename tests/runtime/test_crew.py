import threading
import time

from edge.runtime import crew as crew_module
from edge.runtime.crew import Crew
from tests.service.waiting import until


class Worker:
    def __init__(self, crashes=0):
        self.beat = time.monotonic()
        self.crashes = crashes
        self.working = threading.Event()

    def run(self, stop):
        if self.crashes:
            self.crashes -= 1
            raise RuntimeError("rtsp://admin:hunter2@camera")
        self.working.set()
        stop.wait()


def test_a_crashed_worker_is_a_trouble_and_is_restarted(monkeypatch):
    monkeypatch.setattr(crew_module, "RESTART_S", 0.01)
    troubles, worker, began = {}, Worker(crashes=2), time.monotonic()
    crew = Crew(troubles.__setitem__)
    crew.start("analysis", worker, vital=True)
    until(worker.working.is_set)
    crew.inspect(began)
    assert "crashed (RuntimeError)" in troubles["worker.analysis"]
    assert "hunter2" not in troubles["worker.analysis"]
    worker.beat = time.monotonic() + 10
    crew.inspect(worker.beat)
    assert troubles["worker.analysis"] is None
    crew.stop(crew.names, 5)


def test_only_a_stalled_vital_worker_starves_the_watchdog():
    troubles, analysis, ptz = {}, Worker(), Worker()
    crew = Crew(troubles.__setitem__)
    crew.start("analysis", analysis, vital=True)
    crew.start("ptz", ptz)
    analysis.beat = later = time.monotonic() + 25
    assert crew.inspect(later)
    assert [key for key, message in troubles.items() if message] == ["worker.ptz"]
    assert not crew.inspect(later + 25)
    crew.stop(crew.names, 5)
