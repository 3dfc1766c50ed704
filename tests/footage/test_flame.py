import cv2
import numpy as np
import pytest

from edge import Box
from edge.fluid_flame import COLUMNS, ROWS, FluidFlame, velocity
from hw_sim.props import Flame, Prop
from hw_sim.unit import SimUnit

SIZE = (80, 120)


def film(flame, count=30, fps=30):
    return np.array([flame.render(index / fps, SIZE) for index in range(count)])


def test_the_flow_is_incompressible_and_has_the_curl_it_was_given():
    rows, columns = np.mgrid[:ROWS, :COLUMNS]
    vorticity = np.exp(-((rows - 25) ** 2 + (columns - 18) ** 2) / 60).astype(np.float32)
    (du_dy, du_dx), (dv_dy, dv_dx) = (np.gradient(part) for part in np.moveaxis(velocity(vorticity), 2, 0))
    inner = np.s_[2:-2, 2:-2]
    assert (du_dx + dv_dy)[inner] == pytest.approx(0, abs=1e-4)
    assert (dv_dx - du_dy)[inner] == pytest.approx(vorticity[inner], abs=0.03)


def test_a_seed_gives_one_flame_at_any_frame_rate():
    assert np.array_equal(film(FluidFlame(1), 30, 30)[::6], film(FluidFlame(1), 5, 5))
    assert not np.array_equal(film(FluidFlame(1), 1), film(FluidFlame(2), 1))


def test_it_is_rooted_and_its_texture_rises():
    green = film(FluidFlame(), fps=60)[..., 1].astype(np.uint8)
    assert green[:, 95:110, 25:55].mean(axis=(1, 2)).min() > 150
    flow = cv2.calcOpticalFlowFarneback(green[20], green[21], None, 0.5, 2, 15, 3, 5, 1.2, 0)
    assert np.median(flow[40:90, 25:55, 1]) < -1


def test_saturation_runs_from_transparent_through_orange_to_white():
    clear, orange, white = (FluidFlame(saturation=level).render(0, SIZE) for level in (0, 0.15, 1))
    assert clear.max() == 0
    blue, green, red = orange[95:110, 25:55].mean(axis=(0, 1))
    assert red > green + 30 > blue + 60
    assert white[100:110, 30:50].min() > 245


def test_it_still_burns_after_a_long_pause_and_leaves_its_border_dark():
    flame = FluidFlame()
    flame.render(0, SIZE)
    light = flame.render(1e7, SIZE)
    assert light.max() == 255
    assert max(light[[0, -1]].max(), light[:, [0, -1]].max()) < 25


def test_a_fire_lit_for_the_second_time_moves_at_once():
    unit, flame = SimUnit(wide_size=(320, 180)), Flame()
    first = unit.world.add(Prop(flame, 0, -14, 20))
    unit.wide.render(60)
    unit.world.remove(first)
    unit.world.add(Prop(flame, 0, -14, 20, start=70))
    assert cv2.absdiff(unit.wide.render(70), unit.wide.render(70.2)).max() > 50


def test_a_box_past_the_edge_shows_the_part_that_is_inside():
    flame, whole, part = FluidFlame(), np.zeros((120, 80, 3), np.uint8), np.zeros((60, 40, 3), np.uint8)
    flame.paint(whole, 0, Box(0, 0, 1, 1))
    flame.paint(part, 0, Box(-1, -1, 1, 1))
    flame.paint(part, 0, Box(-3, 0, -2, 1))
    assert np.array_equal(part, whole[60:, 40:])
