"""Fires and operators, on simulated time."""

import cv2
import numpy as np
import pytest

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.ptz.aiming import AimedFrame
from edge.ptz.controller import Activity
from edge.ptz.targets import Target, ZoomOutcome
from hw_sim.props import Flame, Lamp, Prop
from hw_sim.unit import Installation
from tests.ptz.scene import Scene


@pytest.mark.parametrize(
    "ptz",
    [
        {"protocol": "pelco-d"},
        {"protocol": "pelco-p"},
        {"protocol": "visca"},
        {"profile": "pelco-d-magnification"},
        {"profile": "pelco-d-paced"},
        {"profile": "send-only"},
    ],
    ids=lambda ptz: next(iter(ptz.values())),
)
def test_a_fire_is_framed(tmp_path, ptz):
    scene = Scene(tmp_path, **ptz)
    fire = scene.add("fire", -33, -22)
    look = scene.next_look()
    assert look.outcome is ZoomOutcome.PICTURED
    assert look.picture.startswith(b"\xff\xd8")
    assert scene.frames(fire)
    assert scene.unit.zoom.box_of(fire, scene.clock.t).height > 0.15
    assert not scene.ever


@pytest.mark.parametrize(("bearing", "width"), [(-40, 1), (3, 4), (30, 6)])
def test_a_flickering_flame_is_framed_within_a_simulated_second_of_rest(scene, bearing, width):
    flame = scene.unit.world.add(Prop(Flame(), bearing, -18, width, start=scene.clock.t))
    scene.controller.targets = [Target(1, scene.unit.wide.box_of(flame), fire=True)]
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert scene.frames(flame)
    assert scene.looked_at - scene.unit.head.rests_at < 1


def test_a_fire_at_night_is_its_own_landmark(scene):
    scene.unit.world.daylight = 0.02
    fire = scene.add("fire", 20, width=1)
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert scene.frames(fire)


def test_the_picture_of_a_4k_camera_is_scaled_down(scene):
    scene.add("fire", 20)
    large = Frame.from_bgr(np.zeros((2160, 3840, 3), np.uint8), 0)
    scene.rig.aimer.shots = lambda want: [AimedFrame(large, want)]
    assert cv2.imdecode(np.frombuffer(scene.next_look().picture, np.uint8), 0).shape == (1080, 1920)


def test_late_video_is_waited_for(tmp_path):
    scene = Scene(tmp_path, Installation(video_delay=1.3))
    fire = scene.add("fire", 25)
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert scene.frames(fire)


@pytest.mark.parametrize("turned", [2.5, 14])
def test_an_uncalibrated_head_is_corrected_from_the_picture(tmp_path, turned):
    built = Installation(head_attitude=(turned, 1, 2), wide_barrel=0.08, backlash=0.2)
    scene = Scene(tmp_path, built, calibrated=False)
    fire = scene.add("fire", 18)
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert scene.frames(fire)
    assert list(scene.troubles) == ["ptz.calibration"]


@pytest.mark.parametrize(
    ("protocol", "built"),
    [
        ("pelco-d", Installation(backlash=0.2)),
        ("visca", Installation(head_attitude=(70, 0, 6), gains=(-0.7, 1.2), wide_barrel=0.1)),
    ],
)
def test_a_head_without_absolute_moves_is_steered_by_pictures(tmp_path, protocol, built):
    scene = Scene(tmp_path, built, calibrated=False, protocol=protocol, profile="steered")
    scene.link.device.absolute_moves = False
    fire = scene.add("fire", 24, -20)
    assert scene.next_look(90).outcome is ZoomOutcome.PICTURED
    assert scene.frames(fire)
    assert scene.unit.zoom.box_of(fire, scene.clock.t).height > 0.15
    assert scene.at_rest
    assert not scene.ever


@pytest.mark.parametrize("profile", [None, "steered"])
@pytest.mark.parametrize(("camera", "size"), [("wide", (528, 432)), ("zoom", (352, 288))])
def test_a_stream_that_is_squeezed_without_saying_so_is_aimed_uncalibrated(tmp_path, profile, camera, size):
    scene = Scene(tmp_path, calibrated=False, profile=profile)
    getattr(scene.unit, camera).stored_size, getattr(scene, camera).aspect = size, size[0] / size[1]
    fire = scene.add("fire", 24, -28)
    scene.run(20, until=lambda: any(look.outcome is ZoomOutcome.PICTURED for look in scene.looks))
    assert scene.looks[-1].outcome is ZoomOutcome.PICTURED
    assert scene.looked_at < 20
    assert scene.frames(fire)


def test_fires_share_the_camera_and_then_it_goes_home(scene):
    fires = [scene.add(1, -25), scene.add(2, 25)]
    scene.run(10)
    assert [(look.key, look.outcome) for look in scene.looks] == [
        (1, ZoomOutcome.PICTURED),
        (2, ZoomOutcome.PICTURED),
    ]
    watched = []
    for _ in range(20):
        scene.run(1)
        watched += [number for number, fire in enumerate(fires) if scene.frames(fire)]
    assert min(watched.count(0), watched.count(1)) >= 5
    scene.controller.targets = ()
    scene.run(15)
    assert scene.rig.head.position() == pytest.approx((0, -15, 1), abs=0.1)


def test_a_growing_fire_is_framed_anew(scene):
    scene.add(1, 10, width=1.5)
    scene.next_look()
    grown = scene.unit.world.add(Prop(Lamp(), 10, -14, 6))
    scene.controller.targets = [Target(1, scene.unit.wide.box_of(grown), fire=True)]
    scene.run(10)
    assert scene.frames(grown)


def test_a_joystick_is_yielded_to_until_the_timeout(scene):
    scene.unit.head.pan.go(100, scene.clock.t)
    scene.run(4)
    scene.add("suspect", 10, fire=False)
    scene.run(24)
    assert scene.controller.activity is Activity.OPERATOR
    assert scene.unit.head.pan.reading(scene.clock.t) == 100
    assert scene.next_look().key == "suspect"
    assert not scene.ever


@pytest.mark.parametrize("by", ["joystick", "console"])
def test_a_new_fire_takes_the_camera_from_an_idle_operator(scene, by):
    if by == "joystick":
        scene.unit.head.pan.go(40, scene.clock.t)
    else:
        scene.request("aim", box=[0.8, 0.6, 0.8, 0.6])
    scene.run(6)
    assert scene.controller.activity is Activity.OPERATOR
    fire, lit = scene.add("fire", 10), scene.clock.t
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert scene.looked_at - lit < 4
    assert scene.frames(fire)
    assert (scene.controller.activity, "took" in scene.controller.note) == (Activity.FIRE, True)
    scene.controller.targets = ()
    scene.run(1)
    assert not scene.controller.note


def test_a_new_fire_waits_for_as_long_as_the_operator_steers(scene):
    for pan in range(40, 100, 5):
        scene.unit.head.pan.go(pan, scene.clock.t)
        scene.run(2)
        if pan == 45:
            fire = scene.add("fire", 10)
    assert scene.unit.head.pan.reading(scene.clock.t) == pytest.approx(95)
    assert "waiting" in scene.controller.note
    (excuse,) = scene.looks
    assert (excuse.outcome, excuse.picture) == (ZoomOutcome.UNVERIFIED, None)
    assert "operator" in excuse.note
    assert scene.next_look(7).outcome is ZoomOutcome.PICTURED
    assert scene.frames(fire)
    assert not scene.ever


def test_a_joystick_during_our_own_move_is_no_fault(scene):
    check, began = scene.rig.while_waiting, scene.clock.t

    def joystick():
        check()
        if began + 0.8 < scene.clock.t < began + 1.1:
            scene.unit.head.pan.go(-60, scene.clock.t)

    scene.rig.while_waiting = joystick
    fire = scene.add("fire", 30)
    scene.run(4)
    assert scene.unit.head.pan.reading(scene.clock.t) == pytest.approx(-60)
    assert scene.controller.activity is Activity.OPERATOR
    scene.run(8)
    assert scene.frames(fire)
    assert not scene.ever


def test_the_console_takes_the_camera_from_a_fire(scene):
    fire = scene.add("fire", -20)
    scene.next_look()
    assert scene.request("aim", box=[0.8, 0.6, 0.8, 0.6])["matched"]
    scene.run(25)
    assert scene.aim_error(0.8, 0.6) < 0.2
    scene.run(12)
    assert scene.frames(fire)


def test_a_knocked_head_raises_drift_and_still_frames_the_fire(tmp_path):
    scene = Scene(tmp_path, Installation(head_attitude=(2, 0, 0)))
    scene.run(40, until=lambda: scene.troubles)
    assert "° off" in scene.troubles["ptz.drift"]
    fire = scene.add("fire", 15)
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert scene.frames(fire)
    scene.controller.targets = ()
    scene.request("calibrate")
    assert not scene.troubles


def test_a_fire_interrupts_calibration_and_the_old_one_stays(scene):
    before = scene.rig.aimer.mapping
    with pytest.raises(FlamewatchError, match="a fire needs"):
        scene.request("calibrate", say=lambda line: "view 2" in line and scene.add("fire", 5))
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert scene.rig.aimer.mapping == before
