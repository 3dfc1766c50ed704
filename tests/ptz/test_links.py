"""The drivers over real ptys and sockets, and ONVIF's quirks."""

import contextlib
import os
import socket
import threading
import time
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import psutil
import pytest
import serial
from serial.rfc2217 import PortManager

from edge.ptz import operations
from edge.ptz.clock import RealClock
from edge.ptz.errors import LinkError, LoginRefused, MoveError, NoAnswer
from edge.ptz.feed import LatestFrame
from edge.ptz.geometry import Pose
from edge.ptz.rig import PtzRig
from edge.ptz.settings import MountSettings, PtzSettings
from edge.region import Box
from hw_sim.head import SimHead
from hw_sim.onvif import Quirks
from hw_sim.pelco import PelcoReceiver
from hw_sim.wiring import PROTOCOLS, wire
from tests.service.waiting import until

NEARBY = Pose(-7.5, -4, 1.2)


def rig_for(settings, folder, reply_timeout=3):
    (folder / "patient.toml").write_text(f"reply_timeout = {reply_timeout}")
    ptz = PtzSettings(**settings, profile=str(folder / "patient.toml"))
    rig = PtzRig(ptz, None, RealClock())
    rig.add_camera("wide", LatestFrame(RealClock()), MountSettings(), folder)
    return rig


@contextlib.contextmanager
def wired(protocol, folder, **options):
    motors = SimHead()
    with wire(motors, protocol, folder) as link:
        rig = rig_for(link.settings, folder, **options)
        with contextlib.closing(rig.head):
            yield rig, link, motors


def at_rest(motors):
    return motors.rests_at < time.monotonic() + 0.1


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol_moves_reads_and_stops(tmp_path, protocol):
    with wired(protocol, tmp_path) as (rig, link, motors):
        link.faults.echo = True
        rig.connect()
        assert rig.mover.go(NEARBY)
        assert (motors.pan.reading(motors.rests_at), motors.tilt.reading(motors.rests_at)) == pytest.approx(
            NEARBY[:2], abs=0.05
        )
        assert rig.mover.pose == pytest.approx(NEARBY, abs=0.1)
        rig.head.drive(0.1, 0.1, 0)
        until(
            lambda: motors.pan.reading(time.monotonic()) > -7 and motors.tilt.reading(time.monotonic()) > -3.5
        )
        rig.head.stop()
        until(lambda: at_rest(motors))


def test_an_unplugged_adapter_is_closed_and_found_again_without_a_leak(tmp_path):
    with wired("pelco-d", tmp_path) as (rig, link, _):
        rig.connect()
        descriptors = psutil.Process().num_fds()
        for _ in range(4):
            link.faults.unplugged = True
            until(lambda: not os.path.lexists(link.settings["port"]))
            with pytest.raises(LinkError):
                rig.head.position()
            with pytest.raises(LinkError, match="No such file"):
                rig.connect()
            link.faults.unplugged = False
            until(lambda: os.path.lexists(link.settings["port"]))
            rig.connect()
        assert rig.head.position() == (0, 0, 1)
        assert psutil.Process().num_fds() <= descriptors


def test_a_port_in_use_says_so(tmp_path):
    with wired("pelco-d", tmp_path) as (rig, link, _):
        rig.connect()
        with pytest.raises(LinkError, match="another program has it open"):
            rig_for(link.settings, tmp_path).connect()


@pytest.mark.filterwarnings("ignore::DeprecationWarning:serial")
@pytest.mark.parametrize("scheme", ["socket", "rfc2217"])
def test_a_serial_server(tmp_path, scheme):
    receiver = PelcoReceiver(SimHead())
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as connection, contextlib.suppress(ConnectionError):
                unwrap = wrap = bytes
                if scheme == "rfc2217":
                    telnet = PortManager(
                        serial.serial_for_url("loop://"), SimpleNamespace(write=connection.sendall)
                    )
                    unwrap, wrap = (
                        (lambda data: b"".join(telnet.filter(data))),
                        (lambda data: b"".join(telnet.escape(data))),
                    )
                while data := connection.recv(64):
                    connection.sendall(wrap(receiver.hear(unwrap(data), time.monotonic())))

        threading.Thread(target=serve).start()
        rig = rig_for({"port": f"{scheme}://127.0.0.1:{server.getsockname()[1]}"}, tmp_path)
        with contextlib.closing(rig.head):
            rig.connect()
            assert rig.mover.go(NEARBY)


def test_visca_over_ip_resets_the_sequence_of_a_rebooted_camera(tmp_path):
    with wired("visca-ip", tmp_path, reply_timeout=1) as (rig, link, _):
        rig.connect()
        link.device.reboot()
        assert rig.head.position() == (0, 0, 1)


@pytest.fixture(scope="module")
def onvif_once(tmp_path_factory):
    with wired("onvif", tmp_path_factory.mktemp("onvif")) as parts:
        yield parts


@pytest.fixture
def onvif(onvif_once):
    rig, link, motors = onvif_once
    link.device.quirks = Quirks()
    rig.connect()
    rig.mover.pose = rig.mover.read()
    return rig, link.device, motors


@pytest.mark.parametrize(
    "quirks",
    [
        Quirks(move_status="MOVING"),
        Quirks(move_status=None, generic_range=(0, 360)),
        Quirks(http_digest=True),
        Quirks(media2_only=True),
        Quirks(hangs_up=True),
        Quirks(hangs_up=True, http_digest=True),
        Quirks(zoom_first=True),
    ],
)
def test_onvif_quirks_need_no_settings(onvif, quirks):
    rig, camera, motors = onvif
    camera.quirks = quirks
    rig.connect()
    want = Pose(rig.head.position().pan + 6, -3, 1)
    assert rig.mover.go(want)
    assert motors.pan.reading(time.monotonic()) == pytest.approx(want.pan, abs=0.1)


def test_a_camera_that_hangs_up_after_each_reply_connects_every_time(onvif):
    rig, camera, _ = onvif
    camera.quirks.hangs_up = True
    for _ in range(20):
        rig.connect()
        assert rig.mover.read()


def test_a_media2_camera_lists_its_streams(onvif):
    rig, camera, _ = onvif
    camera.quirks.media2_only = True
    rig.connect()
    assert rig.head.streams(554) == dict.fromkeys(("sub", "main"), "rtsp://127.0.0.1:554/live?channel=1")


@pytest.mark.parametrize("learnt", ["at connection", "when refused", "by trial"])
def test_a_move_beyond_the_cameras_zoom_limit_goes_as_far_as_it_allows(onvif, learnt):
    rig, camera, motors = onvif
    camera.quirks = Quirks(zoom_limits=(0, 1 / 6), hides_limits=learnt == "by trial")
    if learnt == "at connection":
        rig.connect()
    want = Pose(rig.head.position().pan + 6, -3, 8)
    assert rig.mover.go(want)
    assert rig.mover.pose == pytest.approx((want.pan, -3, 2.5), abs=0.12)
    assert motors.pan.reading(motors.rests_at) == pytest.approx(want.pan, abs=0.1)
    assert rig.aimer.framing(Box(0.5, 0.5, 0.501, 0.501)).zoom == pytest.approx(2.5, abs=0.12)


@pytest.mark.parametrize(
    ("limits", "reach"),
    [((0, "INF"), (-30, 30)), (("-INF", "INF"), (-90, 30)), ((0, 0), (-90, 30)), ((0, 360), (-90, 30))],
)
def test_tilt_limits_are_kept_to_unless_they_are_placeholders(onvif, limits, reach):
    rig, camera, _ = onvif
    camera.quirks.tilt_limits = limits
    rig.connect()
    assert rig.head.reach == (None, reach, (1, 10))


def test_the_check_names_the_cameras_own_limits(onvif):
    rig, camera, _ = onvif
    camera.quirks.zoom_limits = (0, 1 / 6)
    assert operations.exercise(rig, print).endswith("own limits allow only zoom 1.0× to 2.5×")


@pytest.mark.parametrize(
    ("quirks", "why"),
    [
        (Quirks(zoom_limits=(0, 0.02), hides_limits=True), "no larger"),
        (Quirks(tilt_limits=(0.4, 1)), "middle"),
    ],
)
def test_the_check_fails_limits_that_cannot_work(onvif, monkeypatch, quirks, why):
    rig, camera, _ = onvif
    camera.quirks = quirks
    monkeypatch.setattr(rig.views[rig.camera], "calibration", True)
    monkeypatch.setattr(rig.aimer, "mapping", replace(rig.nominal, attitude=(0, -15, 0)))
    with pytest.raises(MoveError, match=why):
        operations.exercise(rig, print)


def test_an_ignored_absolute_move_is_named(onvif):
    rig, camera, motors = onvif
    camera.quirks.ignores_absolute_move = True
    motors.pan.go(-20, time.monotonic())
    until(lambda: motors.rests_at < time.monotonic())
    with pytest.raises(MoveError, match=r"AbsoluteMove is unusable.*steered"):
        operations.exercise(rig, print)


def test_a_camera_without_stop_or_timeout_is_halted_by_zero_velocity(onvif):
    rig, camera, motors = onvif
    camera.quirks = Quirks(lacks_stop=True, refuses_timeout=True)
    rig.head.drive(0.1, 0, 0)
    assert not at_rest(motors)
    rig.connect()  # as after a crash
    assert at_rest(motors)


def test_a_rebooted_cameras_clock_is_measured_again(onvif):
    rig, camera, _ = onvif
    camera.quirks.clock_error = timedelta(days=-180)
    assert rig.head.position() == pytest.approx(rig.mover.pose, abs=1)


def test_a_camera_that_gives_no_position_says_what_to_set(onvif):
    rig, camera, _ = onvif
    camera.quirks.reports_position = False
    with pytest.raises(NoAnswer, match="reports_position = false"):
        rig.head.position()


@pytest.mark.parametrize("http_digest", [False, True])
def test_a_wrong_password_is_a_refused_login_and_is_never_shown(onvif, monkeypatch, http_digest):
    rig, camera, _ = onvif
    ours, said = camera.password, []
    monkeypatch.setattr(camera, "password", "another")
    monkeypatch.setattr(rig, "trace", said.append)
    camera.quirks.http_digest = http_digest
    with pytest.raises(LoginRefused, match="refused the login") as caught:
        rig.connect()
    assert said
    assert ours not in str(said) + str(caught.value)


def test_advertised_addresses_are_not_trusted(onvif, monkeypatch):
    rig, camera, _ = onvif
    with socket.create_server(("127.0.0.1", 0)) as inner:
        monkeypatch.setattr(camera, "advertised_host", f"localhost:{inner.getsockname()[1]}")
        rig.connect()
        assert rig.head.streams(rtsp_port=5554)["main"] == "rtsp://127.0.0.1:5554/live?channel=1"
        inner.setblocking(False)
        with pytest.raises(BlockingIOError):
            inner.accept()


def test_a_login_in_a_stream_address_is_not_traced(onvif, monkeypatch):
    rig, camera, _ = onvif
    said = []
    monkeypatch.setattr(camera, "advertised_host", "viewer:hunter2@127.0.0.1")
    monkeypatch.setattr(rig, "trace", said.append)
    assert "hunter2" not in str(rig.head.streams()) + str(said)
    assert "/live?channel=1" in str(said)


def test_an_onvif_call_that_never_returns_is_given_up(tmp_path):
    with wired("onvif", tmp_path, reply_timeout=0.3) as (rig, link, _):
        link.faults.silent = True
        with pytest.raises(LinkError, match="does not answer"):
            rig.connect()


def test_onvif_garbage(onvif_once, monkeypatch):
    rig, link, _ = onvif_once
    monkeypatch.setattr(link.faults, "garbage", True)
    with pytest.raises(NoAnswer, match="not ONVIF"):
        rig.connect()
