import threading
from concurrent.futures import ThreadPoolExecutor

from edge.unit.turns import Turns


def test_cameras_are_analysed_one_at_a_time_on_two_cores(monkeypatch):
    monkeypatch.setattr("edge.unit.turns.cores", lambda: 2)
    monkeypatch.setattr("edge.unit.turns._LONGEST_S", 60)
    turns, inside = Turns(), set()

    def analyse(frame):
        with turns.take():
            inside.add(frame)
            threading.Event().wait(0.001)
            alone = inside == {frame}
            inside.remove(frame)
            return alone

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(analyse, range(100)))


def test_a_hung_camera_holds_up_no_other(monkeypatch):
    monkeypatch.setattr("edge.unit.turns.cores", lambda: 2)
    turns, analysed = Turns(), threading.Event()

    def other():
        with turns.take():
            analysed.set()

    with turns.take():
        threading.Thread(target=other, daemon=True).start()
        assert analysed.wait(30)
