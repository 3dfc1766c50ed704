"""Broken heads and cables, on simulated time."""

import pytest

from edge.errors import FlamewatchError
from edge.ptz.protocols.pelco import Pelco
from edge.ptz.targets import ZoomOutcome
from hw_sim.unit import Installation
from tests.ptz.scene import Scene

STOP = Pelco(1).drive(0, 0, 0)


@pytest.mark.parametrize("protocol", ["pelco-d", "visca"])
@pytest.mark.parametrize(
    ("fault", "key", "says"),
    [
        ("unplugged", "ptz.link", "unplugged"),
        ("silent", "ptz.link", "does not answer"),
        ("garbage", "ptz.link", "make no sense"),
        ("jammed", "ptz.move", "did not move"),
    ],
)
def test_a_fault_is_a_trouble_and_its_end_brings_the_picture(tmp_path, protocol, fault, key, says):
    scene = Scene(tmp_path, protocol=protocol)
    scene.run(8)
    broken = scene.unit.head if fault == "jammed" else scene.link.faults
    setattr(broken, fault, True)
    fire = scene.add("fire", 22)
    scene.run(25)
    assert [(look.outcome, look.picture) for look in scene.looks] == [(ZoomOutcome.UNVERIFIED, None)]
    assert says in scene.troubles[key]
    setattr(broken, fault, False)
    assert scene.next_look(25).outcome is ZoomOutcome.PICTURED
    assert scene.frames(fire)
    scene.run(2)
    assert not scene.troubles


def test_a_jam_is_found_and_cleared_without_a_fire(scene):
    scene.unit.head.jammed = True
    scene.clock.sleep(3600)
    scene.run(10)
    assert list(scene.troubles) == ["ptz.move"]
    scene.run(100)
    assert list(scene.troubles) == ["ptz.move"]
    scene.unit.head.jammed = False
    scene.run(60)
    assert not scene.troubles


def test_a_dead_head_that_never_answered_is_found_by_the_picture(tmp_path):
    scene = Scene(tmp_path, profile="send-only")
    scene.run(20)
    scene.link.faults.silent = True
    scene.add("fire", 22)
    assert scene.next_look().picture is None
    assert "does not change" in scene.troubles["ptz.move"]


@pytest.mark.parametrize("protocol", ["pelco-d", "pelco-p", "visca"])
def test_an_echo_changes_nothing_and_is_no_sign_of_life(tmp_path, protocol):
    scene = Scene(tmp_path, protocol=protocol)
    scene.link.faults.echo = True
    assert scene.request("move", pan=-40, tilt=-10, zoom=2).startswith("pan -40.0")
    scene.link.faults.silent = True
    scene.run(6)
    assert "its own echo" in scene.troubles["ptz.link"]


def test_after_a_replug_the_first_command_is_a_stop_and_nothing_is_replayed(scene):
    check, began = scene.rig.while_waiting, scene.clock.t

    def pull_the_plug():
        check()
        scene.link.faults.unplugged |= began + 0.5 < scene.clock.t < began + 1

    scene.rig.while_waiting = pull_the_plug
    with pytest.raises(FlamewatchError, match="unplugged"):
        scene.request("drive", pan=0.2, tilt=0, zoom=0, seconds=2)
    scene.run(5)
    assert not scene.at_rest
    scene.link.written.clear()
    scene.link.faults.unplugged = False
    scene.run(6)
    assert scene.link.written[0] == STOP
    assert {frame[3] for frame in scene.link.written} == {0x00, 0x51, 0x53, 0x55}
    assert scene.at_rest


@pytest.mark.parametrize("ptz", [{"protocol": "pelco-d"}, {"protocol": "visca"}, {"profile": "steered"}])
@pytest.mark.parametrize("after", [0.7, 1.3])
def test_stopping_never_leaves_the_head_moving(tmp_path, ptz, after):
    scene = Scene(tmp_path, **ptz)
    scene.add("fire", 40)
    scene.controller.stopping = lambda: scene.clock.t > after and not scene.at_rest
    scene.run(30, until=lambda: scene.clock.t > after)
    scene.controller.close()
    assert not scene.looks
    assert scene.at_rest


def test_a_lost_frame_is_sent_again(scene):
    hear, lost = scene.link.device.hear, []

    def lose_one_pan(data, t):
        if data[3:4] == b"\x4b" and not lost:
            lost.append(data)
            return b""
        return hear(data, t)

    scene.link.device.hear = lose_one_pan
    scene.add("fire", 30)
    assert scene.next_look().outcome is ZoomOutcome.PICTURED
    assert lost
    assert not scene.ever


def test_a_fire_beyond_the_heads_limit_is_not_passed_off_as_pictured(tmp_path):
    scene = Scene(tmp_path, Installation(tilt_limits=(-25, 30)))
    scene.add("fire", 0, -38)
    assert scene.next_look().outcome is ZoomOutcome.UNVERIFIED
    assert "at a limit" in scene.troubles["ptz.move"]


@pytest.mark.parametrize("wrong", [{"address": 2}, {"address": 2, "profile": "send-only"}])
def test_the_checklist_says_what_to_try_when_the_head_does_not_react(tmp_path, wrong):
    scene = Scene(tmp_path, **wrong)
    with pytest.raises(FlamewatchError) as caught:
        scene.request("exercise")
    assert all(word in str(caught.value) for word in ("protocol", "address", "baud rate", "wiring"))


@pytest.mark.parametrize("advice", ["send-only", "steered"])
def test_the_checklist_names_the_profile_for_a_simpler_head(tmp_path, advice):
    scene = Scene(tmp_path, protocol="pelco-p")
    device, hear = scene.link.device, scene.link.device.hear
    device.absolute_moves = advice == "send-only"
    device.hear = lambda data, t: hear(data, t)[:0]
    with pytest.raises(FlamewatchError, match=f'profile = "{advice}"'):
        scene.request("exercise")


def test_a_stop_reaches_a_head_whose_cable_has_only_just_come_back(scene):
    scene.unit.head.pan.run(0.1, scene.clock.t)
    scene.link.faults.unplugged = True
    scene.run(3)
    scene.link.faults.unplugged = False
    scene.controller.close()
    assert scene.at_rest


def test_a_head_turned_right_away_is_a_trouble(tmp_path):
    scene = Scene(tmp_path, Installation(head_attitude=(150, 0, 0)))
    scene.run(60, until=lambda: scene.troubles)
    assert "no longer finds" in scene.troubles["ptz.drift"]


def test_a_tour_left_running_is_a_trouble(scene):
    scene.unit.head.pan.run(0.1, scene.clock.t)
    scene.run(920)
    assert list(scene.troubles) == ["ptz.held"]
    scene.unit.head.pan.run(0, scene.clock.t)
    scene.run(40)
    assert not scene.troubles


def test_one_move_with_a_long_timeout_is_no_tour(tmp_path):
    scene = Scene(tmp_path, operator_timeout=3600)
    scene.request("move", pan=10, tilt=-10, zoom=2)
    scene.clock.sleep(1000)
    scene.run(1)
    assert not scene.ever


def test_an_overloaded_board_still_hears_the_answer(scene):
    read, waiting = scene.link.read, bytearray()

    def starved():
        scene.clock.sleep(1)
        waiting.extend(read())
        return bytes([waiting.pop(0)]) if waiting else b""

    scene.link.read = starved
    assert scene.rig.head.position() == pytest.approx((0, -15, 1), abs=0.1)


def test_endless_noise_ends_the_wait(scene):
    scene.link.read = lambda: b"\xff\x01\x00"
    with pytest.raises(FlamewatchError, match="make no sense"):
        scene.rig.head.position()
