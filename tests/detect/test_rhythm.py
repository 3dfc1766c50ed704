import numpy as np
import pytest

from edge import Box
from edge.detect.rhythm import Rhythm

PLACE = Box(0.4, 0.4, 0.6, 0.6)


def rhythm(light, fps=15, room=lambda t: 0, seconds=3):
    heard, random = Rhythm(), np.random.default_rng(0)
    for t in np.arange(0, seconds, 1 / fps):
        levels = random.normal(80 + room(t), 1, (20, 30))
        levels[8:12, 12:18] += light(t, random)
        heard.add(t, (64 * levels).astype(np.int32))
    return heard.of(PLACE)


def chopped(hertz):
    return lambda t, random=None: 100 * ((t + 0.01) * hertz % 1 < 0.5)


@pytest.mark.parametrize("fps", [10, 15])
@pytest.mark.parametrize("hertz", [1, 1.7, 3, 7])
def test_a_chopped_lamp_keeps_a_beat(hertz, fps):
    assert rhythm(chopped(hertz), fps) > 0.8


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
    assert rhythm(light) < 0.3


def test_a_beat_that_the_whole_picture_shares_is_none():
    assert rhythm(lambda t, random: random.uniform(0, 20, (4, 6)), room=chopped(2)) == 0


def test_too_short_a_past_has_no_beat():
    assert rhythm(chopped(5), seconds=0.05) == 0
