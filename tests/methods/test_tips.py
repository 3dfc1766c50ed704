import cv2
import numpy as np
import pytest

from edge.detect.methods.tips import MAX_GROUPS, colour_gate, tipped_regions, upward_corners

UPRIGHT = np.array([(50, 20), (35, 80), (65, 80)])


def triangle(points, colour=255):
    return cv2.fillPoly(np.zeros((100, 100, *np.shape(colour)), np.uint8), [np.array(points)], colour)


def test_an_upright_triangle_has_one_upward_corner_at_its_tip():
    rows, columns, _ = upward_corners(triangle(UPRIGHT))
    assert (rows.tolist(), columns.tolist()) == (pytest.approx([22], abs=4), [50])


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_tip_that_points_any_other_way_is_left_out(quarter_turns):
    tip_only = triangle([(50, 30), (10, 190), (90, 190)])
    assert len(upward_corners(tip_only)[0])
    assert not len(upward_corners(np.ascontiguousarray(np.rot90(tip_only, quarter_turns)))[0])


def test_an_inverted_triangle_has_none():
    assert not len(upward_corners(triangle([(50, 80), (15, 20), (85, 20)]))[0])


def test_a_straight_edge_is_no_corner():
    assert not len(upward_corners(triangle([(0, 50), (99, 50), (99, 99), (0, 99)]))[0])


def test_the_gate_passes_red_yellow_and_white_flame_only():
    flames = [(20, 50, 230), (40, 220, 240), (250, 252, 255)]
    others = [(230, 150, 60), (40, 200, 40), (200, 200, 200), (30, 70, 110)]
    assert colour_gate(np.array([flames + others], np.uint8)).ravel().tolist() == [255] * 3 + [0] * 4


def test_the_region_hangs_from_the_tip():
    (box,) = tipped_regions(triangle(UPRIGHT, (40, 200, 240)))
    assert (box.centre[0], box.y0) == pytest.approx((0.505, 0.2), abs=0.02)
    assert box.height >= 0.16
    assert not tipped_regions(triangle(UPRIGHT, (240, 200, 40)))


def test_the_strongest_tips_are_kept_among_many():
    dim, bright = (triangle(UPRIGHT, colour) for colour in ((20, 130, 200), (255, 255, 255)))
    boxes = tipped_regions(np.hstack([dim] * 9 + [bright]))
    assert len(boxes) == MAX_GROUPS
    assert boxes[0].x0 > 0.9
