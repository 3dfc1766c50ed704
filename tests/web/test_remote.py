"""What the room believes of a unit, on simulated time."""

import json
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.errors import FlamewatchError
from edge.model.events import event_from
from edge.model.state import QUIET, Heartbeat
from edge.room.messages import read_event, read_heartbeat
from edge.room.remote_unit import RemoteUnit

EPOCH = datetime(2027, 1, 1, tzinfo=UTC)


class Unit:
    def __init__(self):
        self.state = QUIET

    def event(self, type, t, **data):
        about = {"id": f"e{t}", "type": type, "time": EPOCH + timedelta(seconds=t), "unit": "u"}
        event = event_from(about | {"incident": 1, "incident_id": "e0"} | data)
        self.state = self.state.after(event)
        return read_event("u", json.dumps(event.envelope()).encode())

    def beat(self, t, backlog=0):
        about = {"id": "h", "type": "heartbeat", "time": EPOCH + timedelta(seconds=t), "unit": "u"}
        beat = Heartbeat(**about, **dict(self.state), backlog={"mqtt": backlog}, health={"temperature": None})
        return read_heartbeat("u", json.dumps(beat.envelope(interval=10)).encode())


def test_event_types_and_fields_of_a_later_version_are_passed_over():
    later = {"type": "smoke.alarm", "timestamp": "2027-01-01T00:00:00Z", "data": {"id": "a"}}
    assert read_event("u", json.dumps(later).encode()) is None
    unit = Unit()
    message = unit.event("fire.alarm", 0).envelope(smoke={"density": 1})
    assert read_event("u", json.dumps(message).encode()).incident == 1
    beat = unit.beat(1).envelope(state="smoke", paused=[{"scope": "site"}], cameras=7)
    assert read_heartbeat("u", json.dumps(beat).encode()).state == "fire"


def test_a_silent_unit_is_lost_within_30_s_even_if_the_broker_says_nothing():
    remote = RemoteUnit("u")
    remote.take_heartbeat(Unit().beat(0), False, 0)
    assert not remote.tick(21) and remote.to_json()["state"] == "watching"
    assert remote.tick(29) and remote.to_json()["state"] == "lost"


def test_a_retained_state_neither_revives_a_unit_nor_hides_its_last_alarm():
    unit, remote = Unit(), RemoteUnit("u")
    calm = unit.beat(0)
    remote.take_event(unit.event("fire.alarm", 5))
    remote.take_availability(False, 100)
    remote.take_heartbeat(calm, True, 100)
    assert remote.lost and remote.to_json()["state"] == "fire"


def test_a_late_acknowledgement_does_not_silence_a_newer_alarm():
    unit, remote = Unit(), RemoteUnit("u")
    events = [
        unit.event(type, t) for t, type in ((0, "fire.alarm"), (10, "fire.acknowledged"), (20, "fire.alarm"))
    ]
    remote.take_heartbeat(unit.beat(30, backlog=3), False, 30)
    for event in events:
        remote.take_event(event)
        assert remote.state.incident("e0").state == "alarm"


def test_events_that_never_come_are_made_good_once_the_backlog_is_empty():
    unit, remote = Unit(), RemoteUnit("u")

    def missed(t, backlog=0):
        remote.take_heartbeat(unit.beat(t, backlog), False, t)
        return [event.type for event in remote.missed(t)]

    unit.event("fire.alarm", 0)
    unit.event("fire.acknowledged", 1, by="Ada")
    assert missed(2) == missed(12, backlog=2) == []
    assert missed(22) == ["fire.alarm", "fire.acknowledged"] and missed(32) == []
    unit.event("fire.reset", 33)
    assert missed(42) == [] and missed(52) == ["fire.reset"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4),
)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(
    st.dictionaries(
        st.sampled_from(["id", "incident", "incident_id", "box", "zone", "reasons", "by"]), VALUES
    )
)
def test_an_event_is_refused_or_else_safe_to_show(changes):
    data = {"id": "a", "incident": 1, "incident_id": "a"} | changes
    payload = json.dumps({"type": "fire.alarm", "timestamp": "2027-01-01T00:00:00Z", "data": data})
    try:
        event = read_event("u", payload.encode())
    except FlamewatchError:
        assert changes.keys() & {"id", "incident", "incident_id"}
    else:
        remote = RemoteUnit("u")
        remote.take_event(event)
        (incident,) = remote.state.incidents
        json.dumps(incident.to_json(), allow_nan=False)
        assert all(isinstance(reason, str) for reason in incident.data.reasons or ())
