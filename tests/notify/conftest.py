import pytest

from hw_sim.mosquitto import MOSQUITTO, Mosquitto
from hw_sim.receiver import Receiver
from tests.notify.rig import Rig, Subscriber


@pytest.fixture
def room(cleanup):
    return cleanup.enter_context(Receiver())


@pytest.fixture
def unit(tmp_path, cleanup, monkeypatch):
    monkeypatch.setattr("edge.unit.service.TICK_S", 0.05)
    monkeypatch.setattr("edge.incident.troubles.CLEAR_AFTER_S", 1e-6)

    def start(*channels, state_dir=tmp_path / "state", **options):
        rig = Rig(state_dir, *channels, **options)
        cleanup.callback(rig.stop)
        return rig

    return start


@pytest.fixture
def mosquitto(tmp_path, cleanup):
    if not MOSQUITTO:
        pytest.skip("needs mosquitto")

    return lambda *lines: cleanup.enter_context(Mosquitto(tmp_path, *lines))


@pytest.fixture
def subscribe(cleanup):
    def start(broker, name="room"):
        subscriber = Subscriber(broker, name)
        cleanup.callback(subscriber.stop)
        return subscriber

    return start


@pytest.fixture
def impatient(monkeypatch):
    """Troubles and retries come in a fraction of their usual seconds."""
    monkeypatch.setattr("edge.notify.outbox.TROUBLE_AFTER", 0.2)
    monkeypatch.setattr("edge.notify.outbox.LONGEST_RETRY", 0.1)
    monkeypatch.setattr("edge.notify.outbox.LONGEST_ALARM_RETRY", 0.1)
    monkeypatch.setattr("edge.notify.worker.HEARTBEAT_RETRY", 0.1)
    monkeypatch.setattr("edge.store.writer.RETRY_S", 0.1)
    monkeypatch.setattr("edge.store.writer._IDLE_S", 0.1)
    monkeypatch.setattr("edge.unit.service.STOP_S", 1.0)
