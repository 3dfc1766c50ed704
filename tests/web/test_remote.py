"""What the room believes of a unit, on simulated time."""

import json
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.errors import FlamewatchError
from edge.events import Event, EventType
from edge.notify.channel import envelope
from edge.notify.situation import Situation
from edge.web.room.messages import read_event, read_heartbeat
from edge.web.room.remote import Remote

EPOCH = datetime(2027, 1, 1, tzinfo=UTC)


class Unit:
    def __init__(self):
        self.situation = Situation()

    def event(self, type, t, **data):
        event = self.situation.take(
            Event(f"e{t}", EventType(type), EPOCH + timedelta(seconds=t), "u", 1, data)
        )
        return read_event("u", json.dumps(envelope(event)).encode())

    def beat(self, t, backlog=0):
        data = self.situation.to_json() | {"backlog": {"mqtt": backlog}, "health": {"temperature": None}}
        beat = Event("h", EventType.HEARTBEAT, EPOCH + timedelta(seconds=t), "u", data=data)
        return read_heartbeat("u", json.dumps(envelope(beat, interval=10)).encode())


def test_a_silent_unit_is_lost_within_30_s_even_if_the_broker_says_nothing():
    remote = Remote("u")
    remote.take_heartbeat(Unit().beat(0), False, 0)
    assert not remote.tick(21) and remote.to_json()["state"] == "watching"
    assert remote.tick(29) and remote.to_json()["state"] == "lost"


def test_a_retained_state_neither_revives_a_unit_nor_hides_its_last_alarm():
    unit, remote = Unit(), Remote("u")
    calm = unit.beat(0)
    remote.take_event(unit.event("fire.alarm", 5))
    remote.take_availability(False, 100)
    remote.take_heartbeat(calm, True, 100)
    assert remote.lost and remote.to_json()["state"] == "fire"


def test_a_late_acknowledgement_does_not_silence_a_newer_alarm():
    unit, remote = Unit(), Remote("u")
    events = [
        unit.event(type, t) for t, type in ((0, "fire.alarm"), (10, "fire.acknowledged"), (20, "fire.alarm"))
    ]
    remote.take_heartbeat(unit.beat(30, backlog=3), False, 30)
    for event in events:
        remote.take_event(event)
        assert remote.incidents["e0"].state == "alarm"


def test_events_that_never_come_are_made_good_once_the_backlog_is_empty():
    unit, remote = Unit(), Remote("u")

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
        remote = Remote("u")
        remote.take_event(event)
        (incident,) = remote.incidents.values()
        json.dumps(incident.to_json(), allow_nan=False)
        assert all(isinstance(reason, str) for reason in incident.data.get("reasons", ()))
