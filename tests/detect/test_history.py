import numpy as np
import pytest

from edge import Box
from edge.detect.history import PatchHistory

PLACE = Box(0.4, 0.4, 0.6, 0.6)


def behaviour(light, fps=15, room=lambda t: 0, seconds=3):
    history, random = PatchHistory(), np.random.default_rng(0)
    for t in np.arange(0, seconds, 1 / fps):
        levels = random.normal(80 + room(t), 1, (20, 30))
        levels[8:12, 12:18] += light(t, random)
        history.add(t, (64 * levels).astype(np.int32))
    return history.of(PLACE)


def periodicity(*arguments, **options):
    return behaviour(*arguments, **options).periodicity


def chopped(hertz):
    return lambda t, random=None: 100 * ((t + 0.01) * hertz % 1 < 0.5)


@pytest.mark.parametrize("fps", [10, 15])
@pytest.mark.parametrize("hertz", [1, 1.7, 3, 7])
def test_a_chopped_lamp_keeps_a_beat(hertz, fps):
    assert periodicity(chopped(hertz), fps) > 0.8


@pytest.mark.parametrize(
    "light",
    [
        lambda t, random: random.uniform(0, 100, (4, 6)),
        lambda t, random: 30 * t + random.uniform(0, 10, (4, 6)),
        lambda t, random: 100,
    ],
    ids=["flickering", "growing", "steady"],
)
def test_other_lights_do_not(light):
    assert periodicity(light) < 0.3


def test_a_beat_that_the_whole_picture_shares_is_none():
    assert periodicity(lambda t, random: random.uniform(0, 20, (4, 6)), room=chopped(2)) == 0


def test_too_short_a_past_has_no_beat():
    assert periodicity(chopped(5), seconds=0.05) == 0


def flicker(t, random=None):
    return np.random.default_rng(round(1000 * t)).uniform(0, 100)


def test_surroundings_that_flicker_in_step_are_firelight():
    assert behaviour(flicker, room=lambda t: flicker(t) / 20).firelight > 0.9
    assert behaviour(flicker, room=lambda t: flicker(t + 9) / 20).firelight < 0.3


def test_what_passes_by_does_not_persist():
    assert behaviour(lambda t, random: random.uniform(0, 100, (4, 6))).persistence > 0.7
    assert behaviour(lambda t, random: random.uniform(0, 100, (4, 6)) * (t > 2)).persistence < 0.2


def test_a_light_has_appeared_until_it_has_long_been_there():
    def lit(t, random):
        return 100 * (t > 1)

    assert behaviour(lit).appeared == 1
    assert behaviour(lit, fps=2, seconds=150).appeared < 0.1
