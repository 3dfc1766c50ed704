import pytest

from hw_sim.mosquitto import MOSQUITTO
from tests.notify import chaos


@pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")
def test_a_thousand_events_survive_kills_and_failing_peers(tmp_path):
    struck = chaos.run(tmp_path, seed=1, count=1000, kills=4)
    assert all(struck[fault] for fault in ("kill -9", "broker restart", "hang", "drop", "429", "500", "503"))
