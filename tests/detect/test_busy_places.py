"""What a camera learns unaided, on simulated time."""

import numpy as np
import pytest

from edge import Box, Region, Verdict
from edge.detect.site.busy import HALF_LIFE_S, MOST_PLACES, SAMPLE_EVERY_S, WAIT_S
from edge.detect.site.memory import SiteMemory

LANE = Box(0.4, 0.4, 0.44, 0.44)


def region(id, box=LANE, verdict=Verdict.SUSPECT):
    return Region(id, box, verdict, 0.6, embedding=(1.0, 1.0))


def heard(memory, scene, start, end, step=0.5):
    """The times at which any region is passed on."""
    return [t for t in np.arange(start, end, step).tolist() if memory.sift(scene(t), t)]


def traffic(t):
    return [region(int(t // 20))] if t % 20 < 2 else []


@pytest.fixture
def memory():
    """That knows the lane."""
    memory = SiteMemory()
    assert len({t // 20 for t in heard(memory, traffic, 0, 3600)}) == 3 + 3  # to learn it, and as samples
    return memory


def test_a_suspect_elsewhere_or_much_larger_or_a_fire_is_passed_on_at_once(memory):
    for other in (
        region(1, Box(0.7, 0.4, 0.74, 0.44)),
        region(1, LANE.padded(0.1, 0.1)),
        region(1, LANE, Verdict.FIRE),
    ):
        assert memory.sift([other], 3600) == [other]


@pytest.mark.parametrize(("lit", "within"), [(4, WAIT_S + 1), (2, 3 * WAIT_S)], ids=["steady", "guttering"])
def test_a_small_flame_in_the_lane_still_reaches_the_zoom_camera(memory, lit, within):
    times = heard(memory, lambda t: [region(-int(t // 4))] * (t % 4 < lit), 3600, 3700)
    assert times[0] - 3600 <= within and times[-1] > 3695


def test_a_flame_that_is_seldom_a_suspect_there_is_passed_on_in_the_end(memory):
    assert heard(memory, traffic, 3700, 3700 + SAMPLE_EVERY_S + 20)


def test_an_alarm_undoes_what_was_learnt_of_its_place(memory):
    memory.alarmed("incident", LANE)
    assert not memory.busy.places


def test_a_lane_that_has_calmed_down_is_forgotten(memory):
    memory.busy.age(2 * HALF_LIFE_S)
    assert memory.busy.around(LANE)
    memory.busy.age(4 * HALF_LIFE_S)
    assert not memory.busy.places


@pytest.mark.parametrize("growth", [0, 0.2], ids=["standing", "growing"])
@pytest.mark.parametrize("verdict", Verdict)
def test_a_day_of_flame_is_never_learnt_away(growth, verdict):
    memory, day = SiteMemory(), 86400

    def flame(t):
        return [region(int(t // 40), LANE.padded(*[growth * t / day] * 2), verdict)]

    assert len(heard(memory, flame, 0, day, 2)) == day / 2
    assert not memory.nuisances and not memory.busy.places


@pytest.mark.parametrize("seed", range(3))
def test_whatever_comes_and_goes_no_fire_is_held_back_and_the_memory_stays_small(seed):
    memory, random = SiteMemory(), np.random.default_rng(seed)
    for step in range(1500):
        corners = random.integers(0, 12, (random.integers(3), 2)) / 13
        regions = [
            region(
                step * 3 + n,
                Box(x, y, x + 0.02, y + 0.02),
                Verdict.FIRE if random.random() < 0.1 else Verdict.SUSPECT,
            )
            for n, (x, y) in enumerate(corners.tolist())
        ]
        passed = memory.sift(regions, step)
        assert [each for each in passed if each.fire] == [each for each in regions if each.fire]
    assert MOST_PLACES / 2 < len(memory.busy.places) <= MOST_PLACES and not memory.nuisances
