import math

import numpy as np
import pytest
from pydantic import ValidationError

from edge.errors import FlamewatchError
from edge.ptz.geometry import Lens, Mapping, Pose
from edge.ptz.place import locate
from edge.ptz.profile import load_profile
from edge.ptz.settings import MountSettings, PtzSettings
from edge.region import Box
from hw_sim.optics import direction
from tests.ptz.scene import small_unit


def nominal(mount=None, **ptz):
    settings = PtzSettings(port="x", **ptz)
    return Mapping.nominal(settings, MountSettings(**mount or {}), settings.head_profile())


def test_the_edge_of_the_picture_is_half_the_field_away():
    pose = nominal({"field_of_view": 80}, centre_pan=170).framing(Box(1, 0.5, 1, 0.5), 16 / 9, 16 / 9)
    assert pose == pytest.approx((-150, 0, 10))


def test_a_large_fire_gets_the_widest_view():
    assert nominal({"tilt": -20}).framing(Box(0, 0, 1, 1), 16 / 9, 4 / 3) == pytest.approx((0, -20, 1))


def test_the_footprint_of_a_framed_box_surrounds_it():
    mapping, box = nominal({"tilt": -25, "roll": 4}), Box(0.7, 0.6, 0.74, 0.7)
    outline = mapping.footprint(Box(1 / 3, 1 / 3, 2 / 3, 2 / 3), mapping.framing(box, 2, 1.5), 2, 1.5)
    around = Box(*outline.min(axis=0), *outline.max(axis=0))
    assert box.share_inside(around) == 1
    assert around.height < 2.5 * box.height


def test_a_bent_lens_can_be_inverted():
    lens, points = Lens(0.9, (0.1, 0.02), (0.02, -0.01)), np.random.default_rng(0).uniform(-1, 1, (200, 2))
    assert lens.points(lens.rays(points)) == pytest.approx(points, abs=1e-4)


def test_poses_differ_the_short_way_round():
    assert Pose(-179, 0, 2).minus(Pose(179, 0, 1)) == pytest.approx((2, 0, math.log(2)))


def test_the_place_on_the_ground_is_where_the_simulator_put_it():
    unit = small_unit()
    x, y = unit.wide.view(0).project(direction(-30, -math.degrees(math.atan(10 / 40)))) / (640, 360)
    mount = MountSettings(**unit.mount_settings | {"heading": 120, "latitude": 60, "longitude": 10})
    place = locate(Box(x - 0.01, y - 0.1, x + 0.01, y), 16 / 9, mount)
    assert (place["bearing"], place["bearing_from"], place["distance"]) == (90, "north", 40)
    assert (place["latitude"], place["longitude"]) == pytest.approx((60, 10 + 40 / 55_597), abs=2e-6)


def test_no_place_is_invented():
    assert locate(Box(0, 0.4, 0, 0.5), 1, MountSettings()) == {
        "bearing": 315,
        "bearing_from": "camera",
        "elevation": 0,
    }
    assert "distance" not in locate(Box(0.4, 0.1, 0.6, 0.2), 1, MountSettings(height=8, tilt=-10))


@pytest.mark.parametrize(
    ("section", "values", "says"),
    [
        (MountSettings, {"height": 5}, "together with tilt"),
        (MountSettings, {"latitude": 5, "longitude": 6}, "needs all of"),
        (PtzSettings, {"protocol": "onvif", "port": "/dev/ttyUSB0"}, "http://HOST"),
        (PtzSettings, {"protocol": "onvif", "port": "http://admin:hunter2@camera"}, "must not hold a login"),
        (PtzSettings, {"port": "udp://camera"}, "a serial device"),
        (PtzSettings, {"port": "socket://server"}, "port number"),
        (PtzSettings, {"protocol": "visca", "port": "x", "address": 8}, "1 to 7"),
    ],
)
def test_wrong_settings(section, values, says):
    with pytest.raises(ValidationError, match=says) as caught:
        section(**values)
    assert "hunter2" not in str(caught.value)


def test_a_profile_of_ones_own_is_laid_over_the_protocols(tmp_path):
    (tmp_path / "mine.toml").write_bytes(b"\xef\xbb\xbfreverse_tilt = true\r\n")
    profile = PtzSettings(protocol="visca", port="x", profile="mine.toml").resolved(tmp_path).head_profile()
    assert (profile.reverse_tilt, profile.pan_limits) == (True, (-170, 170))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("revers_pan = true", "revers_pan: not a key"),
        ("zoom_table = [[1, 5], [2, 4]]", "must rise"),
        ("tilt_limits = [10, -90]", "lower limit first"),
        ("frame_gap = 300", "frame_gap: "),
        ("frame_gap = ", "not valid TOML"),
        ("", "is empty"),
    ],
)
def test_wrong_profiles(tmp_path, text, says):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(FlamewatchError, match=says):
        load_profile("pelco-d", str(tmp_path / "p.toml"))


def test_an_unknown_profile_lists_the_known_ones():
    with pytest.raises(FlamewatchError, match="steered"):
        load_profile("pelco-d", "sterred")
