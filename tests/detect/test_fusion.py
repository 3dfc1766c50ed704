"""The shipped decision over time, with a scripted verifier and backbone."""

from collections import Counter
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from edge import Box, Verdict
from edge.choices import Sensitivity
from edge.detect import examiner, fusion
from edge.detect.history import Behaviour
from edge.detect.proposer import SEARCH_S
from edge.detect.site.busy import BusyPlace
from edge.detect.site.memory import LONGEST_DOUBT_S, SiteMemory
from edge.detect.site.nuisance import Nuisance, Sighting
from edge.detect.stages import Proposal
from edge.detect.store import SHIPPED
from edge.detect.tracker import Tracker
from edge.detect.verifier import Verification

PLACE = Box(0.4, 0.4, 0.5, 0.5)
LIKE_FLAME = Behaviour(periodicity=0.1, firelight=0.5, persistence=0.6)


@pytest.fixture
def watch(monkeypatch):
    """Plays `script(x, t) -> log-odds`. Gives the regions at each time, and how often each network ran."""

    def play(script, seconds, boxes=lambda t: [PLACE], behaviour=LIKE_FLAME, memory=None):
        asked = Counter()

        def verify(recent, cast, windows):
            asked["verifier"] += len(windows)
            return [Verification(*[script(w.x / 640, recent[-1].t)] * 2, np.ones(2)) for w in windows]

        def describe(frame, window):
            asked["backbone"] += 1
            return script(window.x / 640, frame.t)

        monkeypatch.setattr(examiner, "Verifier", lambda _: SimpleNamespace(verify=verify))
        monkeypatch.setattr(examiner, "Backbone", lambda _: SimpleNamespace(describe_region=describe))
        monkeypatch.setattr(fusion, "weigh", lambda reader, description: description)
        proposer = SimpleNamespace(recent=[], cast=None, history=SimpleNamespace(of=lambda box: behaviour))
        judge = fusion.Fusion(
            proposer, SHIPPED, lambda box: Sensitivity.NORMAL, lambda: memory or SiteMemory()
        )
        tracker, regions = Tracker(count(1)), {}
        for t in np.arange(0, seconds, SEARCH_S).tolist():
            proposer.recent += [SimpleNamespace(t=t - ago / 15, width=640, height=360) for ago in (2, 1, 0)]
            tracks = tracker.update([Proposal(box, 0.7) for box in boxes(t)], t)
            regions[t] = judge.judge(tracks, proposer.recent)
        return regions, asked

    return play


def burning(regions):
    return [t for t, found in regions.items() if any(region.fire for region in found)]


def weakest_fire(watch):
    """The least log-odds that, given at every look, raise an alarm."""
    return next(
        level for level in np.arange(0, 6, 0.05).tolist() if burning(watch(lambda *_, at=level: at, 10)[0])
    )


def test_a_plain_fire_alarms_at_once_and_a_doubtful_one_is_watched_longer(watch):
    plain, _ = watch(lambda *_: 6, 10)
    level = weakest_fire(watch)
    doubtful, _ = watch(lambda *_: level, 10)
    assert burning(plain)[0] < 1.3 < 1.5 < burning(doubtful)[0]
    before = max(t for t in doubtful if t < burning(doubtful)[0])
    assert doubtful[before][0].verdict is Verdict.SUSPECT


def test_an_alarm_is_confident(watch):
    regions, _ = watch(lambda *_: 6, 5)
    assert regions[burning(regions)[0]][0].confidence >= 0.8
    assert regions[max(regions)][0].confidence > 0.99


def test_what_is_as_likely_as_not_never_alarms(watch):
    assert not burning(watch(lambda *_: 0, 120)[0])


def test_a_steady_beat_holds_back_what_is_otherwise_a_likely_fire(watch):
    level = weakest_fire(watch) + 0.1
    assert not burning(watch(lambda *_: level, 10, behaviour=LIKE_FLAME._replace(periodicity=1))[0])


def test_one_look_never_alarms(watch):
    for start in np.arange(0, 3, 0.1):
        assert not burning(watch(lambda _, t, start=start: 9 if start <= t < start + 0.15 else -3, 5)[0])


def test_what_is_plainly_not_flame_costs_little(watch):
    _, asked = watch(lambda *_: -6, 20)
    assert asked["verifier"] <= 12
    assert asked["backbone"] == 0


def test_a_confirmed_fire_costs_little(watch):
    _, asked = watch(lambda *_: 6, 60)
    assert asked["verifier"] <= 80
    assert asked["backbone"] == 1


def test_a_fire_in_a_dismissed_place_is_found_and_is_as_old_as_its_flame(watch):
    regions, _ = watch(lambda _, t: 5 if t > 20 else -6, 25)
    alarm = burning(regions)[0]
    assert 20 < alarm < 23.5
    *_, seconds, _ = regions[alarm][0].reasons[-1].split()
    assert 0 < float(seconds) <= alarm - 20


def test_a_calm_fire_stays_one_when_the_forest_loses_it(watch):
    regions, _ = watch(lambda *_: 4, 10, lambda t: [PLACE] * (t < 3))
    assert burning(regions)[-1] == max(regions)


@pytest.mark.parametrize("out", [5, 5.3, 5.6])
def test_a_fire_ends_within_two_seconds_and_does_not_drift_over_bare_ground(watch, out):
    def drifting(t):
        return [Box(*np.add(PLACE, [0.03 * max(t - out, 0), 0] * 2))]

    regions, _ = watch(lambda _, t: 6 if t < out else -2, 15, drifting)
    assert out <= burning(regions)[-1] < out + 2
    assert {region.box for found in regions.values() for region in found} == {PLACE}


def taught(box=PLACE, embedding=(1.0, 1.0), peak=0.85):
    memory = SiteMemory()
    memory.nuisances = (Nuisance([Sighting(box, embedding, peak)]),)
    return memory


def test_what_is_like_a_false_alarm_is_held_back_for_a_while_and_no_longer(watch):
    level = weakest_fire(watch) + 0.3
    usual = burning(watch(lambda *_: level, 40)[0])[0]
    assert burning(watch(lambda *_: level, 40, memory=taught())[0])[0] == pytest.approx(
        usual + LONGEST_DOUBT_S, abs=1
    )

    def on_and_off(_, t):
        return level if t % 30 < 15 else -3

    assert burning(watch(on_and_off, 120)[0]) and not burning(watch(on_and_off, 120, memory=taught())[0])


def test_a_plain_fire_alarms_even_if_it_is_just_what_was_called_false(watch):
    assert burning(watch(lambda *_: 6, 10, memory=taught(peak=1.0))[0])[0] < 5


@pytest.mark.parametrize(
    "memory",
    [taught(embedding=(9.0, -9.0)), taught(Box(0.7, 0.4, 0.8, 0.5)), taught(Box(0.44, 0.44, 0.46, 0.46))],
    ids=["another look", "another place", "much smaller"],
)
def test_what_is_unlike_the_false_alarm_alarms_as_soon_as_ever(watch, memory):
    level = weakest_fire(watch) + 0.3
    assert burning(watch(lambda *_: level, 10, memory=memory)[0]) == burning(watch(lambda *_: level, 10)[0])


def test_what_passes_through_a_busy_place_draws_no_look_and_a_fire_there_is_a_second_late(watch):
    memory = SiteMemory()
    memory.busy.places = (BusyPlace(Box(0.3, 0.3, 0.6, 0.6), 5),)

    def passing(t):
        return [PLACE] * (t % 3 < 0.7)

    assert watch(lambda *_: -3, 30, passing)[1]["verifier"] >= 10
    assert watch(lambda *_: -3, 30, passing, memory=memory)[1]["verifier"] == 0
    assert (
        burning(watch(lambda *_: 6, 5, memory=memory)[0])[0] <= burning(watch(lambda *_: 6, 5)[0])[0] + 1.01
    )


def test_a_fire_among_fifty_lamps_is_found_within_the_budget_of_looks(watch):
    boxes = [Box(x / 10, y / 5, x / 10 + 0.03, y / 5 + 0.03) for x in range(10) for y in range(5)]
    lit = [box for box in boxes if box.x0 or not box.y0]
    regions, asked = watch(lambda x, t: 5 if x < 0.05 else -3, 8, lambda t: lit)
    assert burning(regions)[0] < 4
    assert {region.box for found in regions.values() for region in found} == {boxes[0]}
    assert asked["verifier"] <= 8 * 30


@pytest.mark.parametrize("lit", [10, 11.1, 12.3])
def test_a_fire_that_starts_among_fifty_lamps_does_not_wait_for_their_turns(watch, lit):
    lamps = [Box(x / 11, y / 5, x / 11 + 0.03, y / 5 + 0.03) for x in range(1, 11) for y in range(5)]
    regions, asked = watch(
        lambda x, t: 5 if x < 0.05 else -3, 18, lambda t: lamps + [Box(0, 0, 0.03, 0.03)] * (t > lit)
    )
    assert burning(regions)[0] < lit + 3
    assert asked["verifier"] <= 18 * 13


def test_a_dismissed_region_that_swells_is_looked_at_again_at_once(watch):
    regions, _ = watch(lambda _, t: 6 if t > 4 else -9, 8, lambda t: [PLACE.padded(*[0.05 * (t > 4)] * 2)])
    assert burning(regions)[0] < 5.6
