import cv2
import numpy as np
import pytest

from edge.detect.colour import Cast, colourless
from edge.frame import Frame
from edge.learn.camera.signal import CASTS

ORANGE = (20, 130, 255)


def grey(size=(322, 181)):
    coarse = np.random.default_rng(0).integers(20, 190, (12, 20, 1), np.uint8).repeat(3, 2)
    return cv2.resize(coarse, size)


def cast_over(picture, gains):
    return np.minimum(picture * gains[::-1], 255).astype(np.uint8)


def balanced(picture):
    frame = Frame.from_bgr(picture, 0)
    return Cast.of(frame).removed(frame).bgr().astype(int)


@pytest.mark.parametrize("gains", [np.array(gains) for gains in (*CASTS.values(), (1.08, 0.95, 1.08))])
def test_a_cast_goes_while_flame_stays_orange_and_white_stays_white(gains):
    picture = cast_over(grey(), gains)
    picture[:20, :20], picture[:20, 40:60] = ORANGE, 255
    result = balanced(picture)
    assert np.ptp(result[30:], axis=2).mean() < 2
    assert result[10, 10, 2] > result[10, 10, 0] + 90
    assert np.ptp(result[10, 50]) <= 2


def test_a_red_mark_changes_nothing_but_itself():
    marked = grey()
    marked[8:16, 8:16] = (0, 0, 255)
    assert np.array_equal(balanced(marked)[20:], balanced(grey())[20:])
    assert colourless(Frame.from_bgr(marked, 0))


def test_a_scene_of_many_colours_has_colour_and_little_cast():
    frame = Frame.from_bgr(np.random.default_rng(0).integers(60, 160, (90, 160, 3), np.uint8), 0)
    assert not colourless(frame)
    assert np.hypot(*Cast.of(frame)) < 0.03


@pytest.mark.parametrize("level", [0, 255])
def test_a_picture_without_mid_tones_has_no_cast(level):
    assert Cast.of(Frame.from_bgr(np.full((16, 17, 3), level, np.uint8), 0)) == (0, 0)
