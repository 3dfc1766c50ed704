import cv2
import numpy as np
import pytest

from edge.frame import Frame
from edge.incident.areas import Area
from edge.pictures import hidden_by
from edge.ptz.geometry import Lens
from edge.ptz.settings import MountSettings
from edge.region import Box
from edge.unit.checklist import scene
from edge.unit.coverage import Coverage
from hw_sim.optics import Projection, attitude

MAST = {"height": 10, "tilt": -15}


def coverage(width=1920, zoom=True, masks=(), lens=None, **mount):
    return Coverage(width, 16 / 9, MountSettings(**mount), lens, zoom, masks)


def middle(found, zoom):
    return found.flames_at(np.array([0.5, 0.5]), zoom)


@pytest.mark.parametrize(("field", "alone", "zoomed"), [(110, 0.29, 0.09), (90, 0.2, 0.06), (30, 0.05, 0.02)])
def test_without_a_height_it_gives_the_manuals_figures_for_ten_metres(field, alone, zoomed):
    found = coverage(field_of_view=field)
    assert (middle(found, False), middle(found, True)) == pytest.approx((alone, zoomed), abs=0.005)
    assert found.unit == "m per 10 m" and "Set height" in scene.coverage("wide", found).text


def test_a_flame_of_the_promised_size_fills_the_measured_share_of_the_simulators_picture():
    camera, found = (
        Projection(attitude(0, -25, 6), 100, (1920, 1080)),
        coverage(field_of_view=100, height=8, tilt=-25, roll=6),
    )
    rise = np.array(attitude(0, 90, 0))[:, 2]
    for x, y in np.random.default_rng(1).uniform((0.05, 0.4), (0.95, 0.95), (50, 2)):
        distance = -8 / (camera.ray(x, y) @ rise)
        across = np.linalg.norm(camera.ray(x + 0.005, y) - camera.ray(x - 0.005, y))
        assert 0.999 <= found.flames_at(np.array([x, y]), False) / (distance * across) < 1.6


def test_nothing_is_promised_in_the_sky_under_a_mask_or_beyond_the_pixels_and_the_head():
    flames = coverage(masks=[Area.from_box("Flare", Box(0, 0.5, 0.5, 1))], **MAST).flames(False, (10, 10))
    assert np.isnan(flames[:2]).all() and np.isnan(flames[5:, :5]).all() and np.isfinite(flames[5:, 5:]).all()
    assert middle(coverage(zoom=False), True) == middle(coverage(), False)
    assert middle(coverage(960), True) == pytest.approx(2 * middle(coverage(), True), rel=0.001)
    assert middle(coverage(3840), True) == middle(coverage(), True)
    assert middle(coverage(lens=Lens(2.0)), False) == pytest.approx(0.1, rel=0.001)


@pytest.mark.parametrize(
    ("width", "mount", "grade"),
    [
        (1920, MAST, "ok"),
        (640, MAST, "note"),
        (320, MAST, "FAIL"),
        (320, {}, "FAIL"),
        (320, {"height": 3, "tilt": -70}, "ok"),
    ],
)
def test_a_stream_is_too_small_only_for_a_scene_that_needs_more(width, mount, grade):
    assert scene.coverage("wide", coverage(width, **mount)).grade == grade


def test_the_drawing_shows_nothing_of_a_privacy_area():
    hidden = hidden_by([[(0.2, 0.1), (0.6, 0.1), (0.6, 0.9), (0.2, 0.9)]])
    pictures = np.full((2, 360, 640, 3), 90, np.uint8)
    cv2.circle(pictures[1], (256, 180), 100, (255, 0, 255), -1)
    plain, secret = (Frame.from_bgr(each, 0) for each in pictures)
    drawn = coverage(**MAST).drawn_over
    assert drawn(plain, hidden, False) == drawn(secret, hidden, False) != drawn(secret, None, False)
