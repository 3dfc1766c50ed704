import numpy as np

from edge import Box
from edge.frame import Frame
from edge.learn.composite import paste


def test_pasting_blends_by_alpha_and_leaves_the_rest_alone():
    frame = Frame.from_bgr(np.full((40, 80, 3), 100, np.uint8), 0)
    half_orange = np.full((4, 4, 4), (10, 60, 120, 128), np.uint8)
    picture = paste(frame, half_orange, Box(0.25, 0.25, 0.5, 0.75)).bgr().astype(int)
    assert abs(picture[20, 30] - (60, 110, 170)).max() <= 3
    assert abs(picture[:, 44:] - 100).max() <= 1
    assert abs(frame.bgr().astype(int) - 100).max() <= 1


def test_a_box_that_sticks_out_is_moved_inside():
    frame = Frame.from_bgr(np.zeros((40, 80, 3), np.uint8), 0)
    luma = paste(frame, np.full((4, 4, 4), 255, np.uint8), Box(0.9, -0.1, 1.1, 0.1)).luma
    assert np.array_equal(np.argwhere(luma > 200)[[0, -1]], [[0, 64], [7, 79]])
