"""What the room believes of a unit, on simulated time."""

import json
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.errors import FlamewatchError
from edge.model.events import event_from
from edge.model.state import QUIET, Heartbeat
from edge.room.continuity import Continuity, Mark
from edge.room.messages import UnitMessage, read
from edge.room.remote_unit import RemoteUnit

EPOCH = datetime(2027, 1, 1, tzinfo=UTC)
START = Mark(time=EPOCH)


def read_event(unit, payload):
    return read(UnitMessage, payload).event(unit)


def read_heartbeat(unit, payload):
    return read(UnitMessage, payload).heartbeat(unit)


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
    remote = RemoteUnit("u", START)
    remote.take_heartbeat(Unit().beat(0), False, 0)
    assert not remote.tick(21) and remote.to_json()["state"] == "watching"
    assert remote.tick(29) and remote.to_json()["state"] == "lost"


def test_a_retained_state_neither_revives_a_unit_nor_hides_its_last_alarm():
    unit, remote = Unit(), RemoteUnit("u", START)
    calm = unit.beat(0)
    remote.take_event(unit.event("fire.alarm", 5), 5)
    remote.take_availability(False, 100)
    remote.take_heartbeat(calm, True, 100)
    assert remote.lost and remote.to_json()["state"] == "fire"


def test_a_late_acknowledgement_does_not_silence_a_newer_alarm():
    unit, remote = Unit(), RemoteUnit("u", START)
    events = [
        unit.event(type, t) for t, type in ((0, "fire.alarm"), (10, "fire.acknowledged"), (20, "fire.alarm"))
    ]
    remote.take_heartbeat(unit.beat(30, backlog=3), False, 30)
    for event in events:
        remote.take_event(event, 30)
        assert remote.state.incident("e0").state == "alarm"


def test_events_that_never_come_are_made_good_once_the_backlog_is_empty():
    unit, remote = Unit(), RemoteUnit("u", START)

    def missed(t, backlog=0):
        remote.take_heartbeat(unit.beat(t, backlog), False, t)
        return [event.type for event in remote.missed(t)]

    unit.event("fire.alarm", 0)
    unit.event("fire.acknowledged", 1, by="Ada")
    assert missed(2) == missed(12, backlog=2) == []
    assert missed(22) == ["fire.alarm", "fire.acknowledged"] and missed(32) == []
    unit.event("fire.reset", 33)
    assert missed(42) == [] and missed(52) == ["fire.reset"]


def test_another_channels_backlog_does_not_stop_the_repair():
    unit, remote = Unit(), RemoteUnit("u", START)
    unit.event("fire.alarm", 0)
    found = []
    for t in range(2, 60, 10):
        remote.take_heartbeat(unit.beat(t, backlog=7), False, t)
        found += [(t, event.type) for event in remote.missed(t)]
    assert found == [(32, "fire.alarm")]


def test_the_rooms_acknowledgement_is_passed_on_and_covers_no_later_alarm():
    unit, remote = Unit(), RemoteUnit("u", START)
    unit.event("fire.alarm", 0)
    remote.take_heartbeat(unit.beat(1), False, 1)
    assert [each.type for each in remote.acknowledge_here("e0", "Ada", EPOCH)] == [
        "fire.alarm",
        "fire.acknowledged",
    ]
    remote.take_heartbeat(unit.beat(60), False, 60)
    assert remote.state.incident("e0").state == "acknowledged"
    assert [each.by for each in remote.unheard_acknowledgements()] == ["Ada"]
    unit.event("fire.alarm", 70)
    remote.take_heartbeat(unit.beat(80), False, 80)
    assert remote.state.incident("e0").state == "alarm" and not remote.unheard_acknowledgements()


def test_a_gap_in_the_middle_is_asked_for_until_it_is_answered():
    chain, later = Continuity(Mark(event="a", time=EPOCH)), EPOCH + timedelta(hours=1)
    for previous, event in (("a", "b"), ("a", "b"), ("b", None)):  # a retry is no gap
        chain.follow(previous, event)
    assert not chain.due_request(0)
    chain.follow("c", "d")
    chain.follow("d")
    chain.caught_up(later)
    request = chain.due_request(1)
    assert request.since == EPOCH and not chain.due_request(11) and chain.due_request(31) == request
    chain.take_answer(32, "an earlier request")
    assert chain.mending
    chain.take_answer(33, request.id)
    chain.caught_up(later)
    assert not chain.due_request(99) and chain.mark == Mark(event="d", time=later)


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
        remote = RemoteUnit("u", START)
        remote.take_event(event, 30)
        (incident,) = remote.state.incidents
        json.dumps(incident.to_json(), allow_nan=False)
        assert all(isinstance(reason, str) for reason in incident.data.reasons or ())
