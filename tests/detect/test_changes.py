"""What the motion network is shown."""

import cv2
import numpy as np
import pytest

from edge.detect.changes import FRAMES, SIDE, describe_changes
from edge.detect.crops import Window, cut, cut_glows
from edge.frame import Frame

INNER = np.s_[..., 10:-10, 10:-10]


def texture(seed):
    coarse = np.random.default_rng(seed).integers(30, 220, (24, 24), np.uint8)
    return cv2.resize(coarse, (192, 192), interpolation=cv2.INTER_CUBIC)


def unexplained_share(planes):
    runs = describe_changes(np.stack(planes))[INNER]
    return abs(runs[:, 3:6]).mean() / abs(runs[:, :3]).mean()


def view(picture, x=0.0, y=0.0):
    return cut(picture, Window(96 + x, 96 + y, SIDE), SIDE)


def test_each_run_holds_its_three_changes_and_its_shape():
    tube = np.stack([view(texture(seed)) for seed in range(FRAMES)])
    change = np.diff(tube.astype(float), axis=0)
    for index, run in enumerate(describe_changes(tube)):
        own = change[2 * index : 2 * index + 3]
        np.testing.assert_allclose(run[:3], 4 * own / (abs(own) + 16), atol=1e-5)
        assert np.all(abs(run[3:6]) <= abs(run[:3]))
        np.testing.assert_allclose(run[6], (tube[2 * index + 2] - tube.mean()) / 48, atol=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_shake_is_explained(seed):
    shifts = np.random.default_rng(seed).uniform(-2, 2, (FRAMES, 2))
    assert unexplained_share([view(texture(seed), *shift) for shift in shifts]) < 0.15


def test_a_card_carried_past_a_wall_is_explained():
    planes = [view(texture(0)) for _ in range(FRAMES)]
    for index, plane in enumerate(planes):
        plane[14:40] = view(texture(1), 2.5 * index)[14:40]
    assert unexplained_share(planes) < 0.15


def test_a_change_of_shape_is_not_explained():
    assert unexplained_share([view(texture(seed)) for seed in range(FRAMES)]) > 0.6


def test_orange_glows_on_grey_of_the_same_brightness():
    picture = np.full((64, 64, 3), 151, np.uint8)
    picture[24:40, 24:40] = (0, 128, 255)
    frame, window = Frame.from_bgr(picture, 0), Window(32, 32, SIDE)
    assert np.ptp(cut_glows([frame.grey()], window, SIDE)) < 3
    (glow,) = cut_glows([frame], window, SIDE).astype(int)
    assert glow[24, 24] > glow[2, 2] + 40
