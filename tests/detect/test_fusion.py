"""The weighing of looks over time, with scripted verifiers."""

from collections import Counter
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from edge import Box, Verdict
from edge.choices import Sensitivity
from edge.detect import fusion
from edge.detect.proposer import SEARCH_S
from edge.detect.stages import Sighting
from edge.detect.store import SHIPPED
from edge.detect.tracker import Tracker

PLACE = Box(0.4, 0.4, 0.5, 0.5)


@pytest.fixture
def watch(monkeypatch):
    """Plays `script(box, t) -> (looks, moves)`. Gives the regions at each time, and what was asked."""

    def play(script, seconds, boxes=lambda t: [PLACE], rhythm=0.0):
        asked = Counter()

        def ask(verifier, track, recent, monochrome):
            asked[verifier] += 1
            return script(track.sighting.box, recent[-1].t)[verifier == "motion"]

        monkeypatch.setattr(fusion, "Looker", lambda _: SimpleNamespace(ask=ask))
        proposer = SimpleNamespace(monochrome=False, rhythm=SimpleNamespace(of=lambda box: rhythm))
        judge = fusion.Fusion(proposer, SHIPPED, lambda box: Sensitivity.NORMAL)
        tracker, recent, regions = Tracker(count(1)), [], {}
        for t in np.arange(0, seconds, SEARCH_S).tolist():
            recent += [SimpleNamespace(t=t - ago / 15, width=640, height=360) for ago in (2, 1, 0)]
            regions[t] = judge.judge(tracker.update([Sighting(box, 0.7) for box in boxes(t)], t), recent)
        return regions, asked

    return play


def burning(regions):
    return [t for t, found in regions.items() if any(region.fire for region in found)]


def test_a_plain_fire_alarms_at_once_and_a_doubtful_one_is_watched_longer(watch):
    plain, _ = watch(lambda *_: (5, 5), 10)
    doubtful, _ = watch(lambda *_: (1, 1), 10)
    assert burning(plain)[0] < 1 < 1.5 < burning(doubtful)[0]
    before = max(t for t in doubtful if t < burning(doubtful)[0])
    assert doubtful[before][0].verdict is Verdict.SUSPECT


@pytest.mark.parametrize("scores", [(5, -2), (-4, 3)])
def test_flame_must_both_look_and_move_like_flame(watch, scores):
    assert not burning(watch(lambda *_: scores, 30)[0])


def test_a_steady_beat_holds_back_what_is_otherwise_a_likely_fire(watch):
    assert burning(watch(lambda *_: (3, 3), 10, rhythm=0.4)[0])
    assert not burning(watch(lambda *_: (3, 3), 10, rhythm=1.0)[0])


def test_one_look_never_alarms(watch):
    for start in np.arange(0, 3, 0.1):
        assert not burning(
            watch(lambda _, t, start=start: (5, 5) if start <= t < start + 0.15 else (-3, -3), 5)[0]
        )


def test_what_is_plainly_not_flame_costs_little(watch):
    _, asked = watch(lambda *_: (-5, -5), 20)
    assert asked["appearance"] <= 25
    assert asked["scrutiny"] == 0


def test_a_fire_that_starts_in_a_dismissed_place_is_found(watch):
    assert 20 < burning(watch(lambda _, t: (4, 4) if t > 20 else (-5, -5), 25)[0])[0] < 23


def test_a_calm_fire_stays_one_when_the_forest_loses_it(watch):
    regions, _ = watch(lambda *_: (3, 3), 10, lambda t: [PLACE] * (t < 3))
    assert burning(regions)[-1] == max(regions)


def test_a_fire_among_fifty_lamps_is_found_within_the_budget_of_looks(watch):
    boxes = [Box(x / 10, y / 5, x / 10 + 0.03, y / 5 + 0.03) for x in range(10) for y in range(5)]
    regions, asked = watch(lambda box, t: (4, 4) if box == boxes[0] else (-3, -3), 8, lambda t: boxes)
    assert burning(regions)[0] < 4
    assert {region.box for found in regions.values() for region in found} == {boxes[0]}
    assert asked["appearance"] <= 8 * 30
