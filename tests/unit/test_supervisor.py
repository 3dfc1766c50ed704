import threading
import time

from edge.unit.supervisor import Supervisor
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
    monkeypatch.setattr("edge.unit.supervisor.RESTART_S", 0.01)
    troubles, worker, began = {}, Worker(crashes=2), time.monotonic()
    supervisor = Supervisor(troubles.__setitem__)
    supervisor.start({"analysis": worker})
    until(worker.working.is_set)
    supervisor.inspect(began)
    assert "crashed (RuntimeError)" in troubles["worker.analysis"]
    assert "hunter2" not in troubles["worker.analysis"]
    worker.beat = time.monotonic() + 10
    supervisor.inspect(worker.beat)
    assert troubles["worker.analysis"] is None
    supervisor.stop(["analysis", "ptz"], 5)


def test_a_stalled_worker_is_a_trouble():
    troubles, analysis, ptz = {}, Worker(), Worker()
    supervisor = Supervisor(troubles.__setitem__)
    supervisor.start({"analysis": analysis, "ptz": ptz})
    analysis.beat = later = time.monotonic() + 25
    assert supervisor.inspect(later) == {"ptz"}
    assert [key for key, message in troubles.items() if message] == ["worker.ptz"]
    assert supervisor.inspect(later + 25) == {"analysis", "ptz"}
    supervisor.stop(["analysis", "ptz"], 5)
