import math
import random
from collections import defaultdict
from itertools import pairwise

import pytest

from edge.events import Event, EventType
from edge.notify.outbox import LONGEST_ALARM_RETRY, LONGEST_RETRY, TROUBLE_AFTER, Outbox


def event(type, incident=None):
    return Event.new(EventType(type), "north", incident, {"incident_id": incident and str(incident)})


def filled(*events):
    outbox = Outbox()
    for each in events:
        outbox.add(each)
    return outbox


def head(outbox, now):
    return outbox.urgent(now) or outbox.oldest(now)


def drain(outbox, now):
    sent = []
    while parcel := head(outbox, now):
        sent.append(parcel.event)
        outbox.delivered(parcel, now)
    return sent


def test_a_days_outage_is_retried_throughout_and_drains_in_order():
    outbox, events, tries, now = Outbox(), [], [], 0.0
    while now < 86_400:
        if now >= len(events) * 86.4:
            kind = ("fire.alarm", "trouble.raised", "fire.update", "trouble.cleared", "fire.reset")[
                len(events) % 5
            ]
            events.append(event(kind, len(events) // 5 + 1 if kind.startswith("fire") else None))
            outbox.add(events[-1])
        if parcel := head(outbox, now):
            tries.append(now)
            outbox.failed(parcel, now, "refused")
        now = min(outbox.next_try(now), len(events) * 86.4)
    assert len(events) == 1000
    assert max(later - earlier for earlier, later in pairwise(tries)) <= LONGEST_RETRY + 1e-6
    assert not any(parcel.bare for parcel in outbox._parcels.values())
    assert drain(outbox, now + LONGEST_RETRY) == events


def test_a_new_alarm_goes_first_and_at_once_but_after_its_own_suspect():
    backlog = [event("trouble.raised"), event("fire.alarm", 1), event("fire.update", 1)]
    outbox = filled(*backlog)
    outbox.failed(head(outbox, 0), 0, "HTTP 429", retry_after=60)
    assert head(outbox, 59) is None
    suspect, alarm = event("fire.suspect", 2), event("fire.alarm", 2)
    outbox.add(suspect)
    outbox.add(alarm)
    assert drain(outbox, 1) == [suspect, alarm, backlog[1], backlog[2], backlog[0]]


def test_an_alarm_that_comes_during_a_failing_attempt_does_not_share_its_pause():
    outbox = filled(event("trouble.raised"))
    in_flight = head(outbox, 0)
    outbox.add(alarm := event("fire.alarm", 1))
    outbox.failed(in_flight, 5, "HTTP 429", retry_after=60)
    assert head(outbox, 5).event == alarm


def test_an_open_alarm_is_retried_briskly_however_long_the_outage():
    outbox, now = filled(event("fire.alarm", 1)), 0.0
    for _ in range(50):
        outbox.failed(head(outbox, now), now, "refused")
        assert now < outbox.next_try(now) <= now + LONGEST_ALARM_RETRY
        now = outbox.next_try(now)


def test_a_refused_event_is_stripped_then_set_aside_until_its_kind_passes_again():
    outbox = filled(event("fire.alarm", 1), update := event("fire.update", 1))
    assert not outbox.refused(head(outbox, 0), 0, "HTTP 413")
    assert head(outbox, 0).bare and outbox.trouble(0) is None
    assert outbox.refused(head(outbox, 0), 0, "HTTP 400")
    assert drain(outbox, 0) == [update]
    assert "fire.alarm" in outbox.trouble(0)
    outbox.add(event("fire.alarm", 2))
    drain(outbox, 0)
    assert outbox.trouble(0) is None


def test_an_event_that_breaks_a_working_receiver_is_kept_but_blocks_neither_alarms_nor_other_lanes():
    poison, alarm, trouble = event("fire.suspect", 1), event("fire.alarm", 1), event("trouble.raised")
    outbox, now, sent = filled(poison, alarm, trouble), 0.0, []
    while now < 60:
        while parcel := head(outbox, now):
            if parcel.event is poison:
                outbox.failed(parcel, now, "HTTP 500")
                outbox.reached(EventType.HEARTBEAT, now)
            else:
                outbox.delivered(parcel, now)
                sent.append(parcel.event)
        now = outbox.next_try(now)
    assert sent == [trouble, alarm] and outbox.events() == [poison]
    assert "keeps failing" in outbox.trouble(now)


def test_an_alarm_that_is_put_off_for_ever_is_a_trouble_although_heartbeats_pass():
    outbox, troubles = filled(event("fire.alarm", 1)), []
    for now in (0, 60, 120):
        outbox.failed(head(outbox, now), now, "HTTP 503", retry_after=60)
        outbox.reached(EventType.HEARTBEAT, now + 5)
        troubles.append(outbox.trouble(now + 5))
    assert troubles[0] is None and all("HTTP 503" in str(trouble) for trouble in troubles[1:])
    assert not head(outbox, 180).bare
    drain(outbox, 180)
    assert outbox.trouble(180) is None


def test_only_a_lasting_failure_is_a_trouble():
    outbox = Outbox()
    outbox.unreachable(100, "refused")
    assert outbox.trouble(100 + TROUBLE_AFTER - 1) is None
    assert "refused" in outbox.trouble(100 + TROUBLE_AFTER)
    outbox.reached(EventType.HEARTBEAT, 200)
    assert outbox.trouble(200) is None


@pytest.mark.parametrize("seed", range(30))
def test_whatever_fails_everything_arrives_once_and_in_order_within_its_incident(seed):
    chance, outbox, now = random.Random(seed), Outbox(), 0.0
    added, sent = defaultdict(list), defaultdict(list)
    for step in range(100_000):
        if step < 300 and chance.random() < 0.5:
            incident = chance.choice([None, 1, 2, 3, 4])
            kinds = ["fire.alarm", "fire.update", "fire.reset"] if incident else ["trouble.raised"]
            added[incident].append(event(chance.choice(kinds), incident))
            outbox.add(added[incident][-1])
        elif (parcel := head(outbox, now)) is None:
            if step >= 300 and not outbox:
                break
            assert outbox.next_try(now) > now and math.isfinite(outbox.next_try(now)) == bool(outbox)
            now = min(outbox.next_try(now), now + 60)
        elif chance.random() < 0.4:
            outbox.failed(parcel, now, "HTTP 503", chance.choice([0, 0, 5]))
        else:
            outbox.delivered(parcel, now)
            sent[parcel.event.incident].append(parcel.event)
    assert sent == added
