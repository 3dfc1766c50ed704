import numpy as np
import pytest

from edge.detect.small_targets import SmallTargets
from edge.frame import Frame

ORANGE, BLUE = (40, 150, 255), (255, 200, 120)


def marked(paint):
    """The patches that are small targets after four seconds of searches."""
    targets, random = SmallTargets(), np.random.default_rng(0)
    for search in range(20):
        picture = random.integers(80, 86, (96, 130, 3), np.uint8)
        paint(picture, search)
        scores = np.zeros((12, 16), np.uint8)
        targets.mark(Frame.from_bgr(picture, search / 5), scores, 45)
    return np.argwhere(scores).tolist()


def flicker(picture, search, colour=ORANGE, x=66):
    picture[42 + 2 * (search % 2) : 46, x : x + 2] = colour


def test_a_flickering_target_of_eight_pixels_is_marked():
    assert marked(flicker) == [[5, 8]]


def among_restless_things(picture, search):
    picture[::4] += np.uint8(30 * (search % 2))
    flicker(picture, search)


@pytest.mark.parametrize(
    "paint",
    [
        lambda picture, search: flicker(picture, 0),
        lambda picture, search: flicker(picture, search // 5),
        lambda picture, search: flicker(picture, search, BLUE),
        lambda picture, search: flicker(picture, search, x=6 * search),
        among_restless_things,
    ],
    ids=["steady", "a clock's digit", "blue", "travelling", "among restless things"],
)
def test_other_targets_are_not(paint):
    assert marked(paint) == []
