"""What the verifier is shown."""

import cv2
import numpy as np
import pytest

from edge.detect.changes import FRAMES, RUNS, SHAPE, SIDE, describe
from edge.detect.colour import Cast
from edge.detect.crops import Tube, Window, cut, cut_tube
from edge.frame import Frame

INNER = np.s_[..., 9:-9, 9:-9]


def texture(seed):
    coarse = np.random.default_rng(seed).integers(30, 220, (24, 24), np.uint8)
    return cv2.resize(coarse, (192, 192), interpolation=cv2.INTER_CUBIC)


def described(tube):
    planes = np.full(SHAPE, np.nan, np.float32)
    describe(tube, planes)
    return planes


def describe_changes(luma):
    neutral = np.full((FRAMES, SIDE // 2, SIDE // 2), 128, np.uint8)
    return described(Tube(luma, neutral, neutral[0], Cast(), 1 / 15))[:RUNS]


def unexplained_share(planes):
    runs = describe_changes(np.stack(planes))[INNER]
    return abs(runs[:, 3:6]).mean() / abs(runs[:, :3]).mean()


def view(picture, x=0.0, y=0.0):
    return cut(picture, Window(96 + x, 96 + y, SIDE), SIDE)


def test_each_run_holds_its_three_changes_and_its_shape():
    tube = np.stack([view(texture(seed)) for seed in range(FRAMES)])
    glow = tube.astype(int) * 7 // 8
    change = np.diff(glow, axis=0)
    for index, run in enumerate(describe_changes(tube)):
        own = change[2 * index : 2 * index + 3]
        np.testing.assert_allclose(run[:3], 4 * own / (abs(own) + 16), atol=1e-5)
        assert np.all(abs(run[3:6]) <= abs(run[:3]))
        np.testing.assert_allclose(run[6], (glow[2 * index + 2] - glow.mean()) / 48, atol=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_shake_is_explained(seed):
    shifts = np.random.default_rng(seed).uniform(-2, 2, (FRAMES, 2))
    assert unexplained_share([view(texture(seed), *shift) for shift in shifts]) < 0.15


def test_a_card_carried_past_a_wall_is_explained():
    planes = [view(texture(0)) for _ in range(FRAMES)]
    for index, plane in enumerate(planes):
        plane[12:34] = view(texture(1), 2.5 * index)[12:34]
    assert unexplained_share(planes) < 0.15


def test_a_change_of_shape_is_not_explained():
    assert unexplained_share([view(texture(seed)) for seed in range(FRAMES)]) > 0.6


def test_orange_glows_on_grey_of_the_same_brightness():
    picture = np.full((64, 64, 3), 151, np.uint8)
    picture[24:40, 24:40] = (0, 128, 255)
    frame, window = Frame.from_bgr(picture, 0), Window(32, 32, SIDE)
    grey, coloured = (
        described(cut_tube([each] * FRAMES, Cast(), window, SIDE)) for each in (frame.grey(), frame)
    )
    assert np.isfinite(coloured).all()
    assert np.ptp(grey[0, 6]) < 0.1
    assert coloured[0, 6, 20, 20] > coloured[0, 6, 2, 2] + 0.8
