import math
import random
from collections import defaultdict
from itertools import pairwise

import pytest

from edge.model.events import event_from
from edge.model.wire import new_id
from edge.notify.outbox import LONGEST_ALARM_RETRY, LONGEST_RETRY, MAX_WAITING, TROUBLE_AFTER, Outbox


def event(type, incident=None, key="wide.lost"):
    about = {"unit": "north", "incident": incident, "incident_id": str(incident), "key": key}
    return event_from(about | {"id": new_id(), "type": type, "time": "2027-01-01T00:00:00Z"})


def filled(*events):
    outbox = Outbox()
    for each in events:
        outbox.add(each)
    return outbox


def head(outbox, now):
    return outbox.urgent(now) or outbox.oldest(now)


def drain(outbox, now):
    sent = []
    while delivery := head(outbox, now):
        sent.append(delivery.event)
        outbox.delivered(delivery, now)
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
        while delivery := head(outbox, now):
            tries.append(now)
            outbox.failed(delivery, now, "refused")
        now = min(outbox.next_try(now), len(events) * 86.4)
    assert len(events) == 1000
    assert max(later - earlier for earlier, later in pairwise(tries)) <= LONGEST_RETRY + 1e-6
    assert not any(delivery.bare for delivery in outbox._deliveries.values())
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


def play(outbox, answer, seconds, start=0.0, heartbeats=True):
    """What arrives and when, if `answer` gives each event's HTTP status."""
    now, sent = start, []
    while now < start + seconds:
        while delivery := head(outbox, now):
            status = answer(delivery.event)
            if status == 200:
                outbox.delivered(delivery, now)
                sent.append((delivery.event, now))
            else:
                (outbox.refused if status < 500 else outbox.failed)(delivery, now, f"HTTP {status}")
                if heartbeats:
                    outbox.reached(now)
        now = outbox.next_try(now)
    return sent


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("heartbeats", [False, True])
@pytest.mark.parametrize("earlier", ["fire.suspect", "fire.acknowledged", "fire.gone"])
def test_an_alarm_does_not_wait_for_a_failing_event_which_then_cannot_undo_it(status, heartbeats, earlier):
    outbox = filled(poison := event(earlier, 1))
    play(outbox, lambda _: status, 100, heartbeats=heartbeats)
    outbox.add(alarm := event("fire.alarm", 1))
    assert play(outbox, lambda each: status if each is poison else 200, 100, 200, heartbeats) == [
        (alarm, 200)
    ]
    assert [each for each, _ in outbox.take_given_up()] == [poison] and not outbox


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("heartbeats", [False, True])
def test_an_event_that_breaks_a_working_receiver_is_kept_and_blocks_nothing(status, heartbeats):
    poison, others = (
        event("trouble.raised"),
        [event("fire.reset", 1), event("trouble.raised", key="thermal.hot")],
    )
    outbox = filled(poison, *others)
    sent = play(outbox, lambda each: status if each is poison else 200, 600, heartbeats=heartbeats)
    assert {each.id for each, _ in sent} >= {each.id for each in others[: 1 + (heartbeats or status == 400)]}
    assert poison in outbox.events() and f"HTTP {status}" in outbox.trouble(600)


def test_an_open_alarm_that_is_refused_is_never_given_up_and_gets_its_picture_back():
    outbox = filled(alarm := event("fire.alarm", 1), acknowledged := event("fire.acknowledged", 1))
    assert play(outbox, lambda each: 400 if each is alarm else 200, 3600) == []
    assert "refused a fire.alarm" in outbox.trouble(3600) and not head(outbox, 3700).bare
    assert drain(outbox, 3700) == [alarm, acknowledged] and outbox.trouble(3700) is None


def test_all_that_a_wrong_clock_had_refused_arrives_in_order_once_it_is_right():
    story = ["fire.suspect", "fire.alarm", "fire.update", "fire.acknowledged", "fire.reset"]
    outbox, events = Outbox(), [event(type, number) for number in (1, 2) for type in story]
    for index, each in enumerate(events):
        outbox.add(each)
        play(outbox, lambda _: 400, 100, 100.0 * index, heartbeats=False)
    assert drain(outbox, 2000) == events and not outbox.take_given_up()


def test_an_alarm_passes_a_long_queue_of_its_own_zoom_pictures():
    updates = [event("fire.update", 1) for _ in range(50)]
    story = [event("fire.gone", 1), event("fire.alarm", 1)]
    assert drain(filled(*updates, *story), 0) == story + updates


def test_a_full_backlog_sheds_its_oldest_but_no_open_alarm():
    alarm, troubles = event("fire.alarm", 1), [event("trouble.raised") for _ in range(MAX_WAITING + 1)]
    outbox = filled(alarm, *troubles)
    assert [each for each, _ in outbox.take_given_up()] == troubles[:2]
    assert outbox.events() == [alarm, *troubles[2:]]


def test_an_alarm_that_is_put_off_for_ever_is_a_trouble_although_heartbeats_pass():
    outbox, troubles = filled(event("fire.alarm", 1)), []
    for now in (0, 60, 120):
        outbox.failed(head(outbox, now), now, "HTTP 503", retry_after=60)
        outbox.reached(now + 5)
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
    outbox.reached(200)
    assert outbox.trouble(200) is None


@pytest.mark.parametrize("seed", range(30))
def test_whatever_fails_each_event_arrives_once_and_in_order_unless_a_later_one_outdates_it(seed):
    chance, outbox, now = random.Random(seed), Outbox(), 0.0
    added, sent = defaultdict(list), defaultdict(list)
    for step in range(100_000):
        if step < 300 and chance.random() < 0.5:
            incident = chance.choice([None, 1, 2, 3, 4])
            kinds = ["fire.alarm", "fire.acknowledged", "fire.reset"] if incident else ["trouble.raised"]
            added[incident].append(event(chance.choice(kinds), incident))
            outbox.add(added[incident][-1])
        elif (delivery := head(outbox, now)) is None:
            if step >= 300 and not outbox:
                break
            assert outbox.next_try(now) > now and math.isfinite(outbox.next_try(now)) == bool(outbox)
            now = min(outbox.next_try(now), now + 60)
        elif chance.random() < 0.1:
            outbox.refused(delivery, now, "HTTP 400")
        elif chance.random() < 0.4:
            outbox.failed(delivery, now, "HTTP 503", chance.choice([0, 0, 5]))
        else:
            outbox.delivered(delivery, now)
            sent[getattr(delivery.event, "incident", None)].append(delivery.event)
    given_up = {each.id for each, _ in outbox.take_given_up()}
    assert sent == {
        lane: [each for each in events if each.id not in given_up] for lane, events in added.items()
    }
    assert all(events[-1].id not in given_up for events in added.values())
