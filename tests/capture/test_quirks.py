"""Cameras as field reports describe them. Real servers and sockets, with the unit's waits shortened."""

import itertools
import shutil
import time

import av
import numpy as np
import pytest

from edge import Detector
from edge.capture import connector, live, timing
from edge.capture.live import Camera
from edge.capture.settings import CameraSettings
from edge.capture.supervision import VideoSupervisor
from edge.capture.timing import DamageRate
from edge.capture.video import read_video
from hw_sim.certificate import write_self_signed
from hw_sim.rtsp import RtspCamera, encode
from hw_sim.rtsp_faults import VideoFaults
from hw_sim.stream import FRAMINGS, Stream
from tests.footage.media import ORANGE, card, cards
from tests.service.waiting import until

LOGIN = ("admin", "hunter2")


@pytest.fixture
def rtsp(tmp_path):
    mediamtx = shutil.which("mediamtx") or pytest.skip("needs mediamtx")
    return lambda pictures=None, codec="h264", **options: RtspCamera(
        mediamtx, encode(tmp_path / "a.mp4", pictures or cards(15), codec), **options
    )


def watching(server, on_frame=None, **settings):
    return Camera(CameraSettings(source=server.url, **settings), on_frame)


def sees_the_card(camera):
    return until(camera.latest).bgr()[8, 8].tolist() == pytest.approx(ORANGE, abs=8)


def test_a_self_signed_rtsps_camera_is_watched(rtsp, tmp_path):
    with rtsp(certificate=write_self_signed(tmp_path / "a.pem")) as server, watching(server) as camera:
        assert sees_the_card(camera)


def test_a_self_signed_https_camera_is_watched(tmp_path):
    server = Stream(lambda t: card())
    server.certificate = write_self_signed(tmp_path / "a.pem")
    with server, watching(server) as camera:
        assert sees_the_card(camera)


@pytest.mark.parametrize("digest", ["MD5", "SHA-256"])
def test_a_digest_login_works_or_is_not_called_a_wrong_password(rtsp, digest):
    unknown = digest == "SHA-256" and av.__version__.startswith("18.")
    with rtsp(login=LOGIN, digest=digest) as server:
        with watching(server, username=LOGIN[0], password=LOGIN[1]) as camera:
            assert (
                "asks for a SHA-256 login" in until(lambda: camera.fault)
                if unknown
                else sees_the_card(camera)
            )
        with watching(server, username=LOGIN[0], password="wrong") as camera:
            assert ("check the user name and password" in until(lambda: camera.fault)) != unknown


def test_a_camera_that_refuses_tcp_is_watched_over_udp(rtsp):
    with rtsp(udp_only=True) as server, watching(server) as camera:
        assert sees_the_card(camera)


@pytest.mark.parametrize("framing", FRAMINGS)
def test_mjpeg_that_bends_the_rules_is_watched_at_its_own_pace(framing):
    frames = []
    with Stream(lambda t: card(), fps=40) as server:
        server.framing = framing
        with watching(server, frames.append) as camera:
            until(lambda: len(frames) >= 12)
            assert sees_the_card(camera)
        assert server.requests <= 2


def test_detect_times_bare_jpegs_by_their_arrival():
    with Stream(lambda t: card(), fps=8) as server:
        server.framing = "no opening boundary"
        times = [frame.t for frame in itertools.islice(read_video(server.url), 12)]
    assert times[-1] > 0.7  # at FFmpeg's 25 fps it would be 0.44


@pytest.mark.parametrize("wait", ["silent_s", "no_key_frame_s"])
def test_a_first_picture_that_takes_eleven_timeouts_arrives(rtsp, monkeypatch, wait):
    monkeypatch.setattr(live, "TIMEOUT_S", 0.4)
    monkeypatch.setattr(live, "KEY_FRAME_WAIT_S", 2.0)
    with rtsp() as server:
        server.faults = VideoFaults(**{wait: 4.4})
        with watching(server) as camera:
            assert sees_the_card(camera)
            assert camera.damaged_at < 0


def test_a_long_wait_neither_looks_stuck_nor_delays_a_stop(rtsp, monkeypatch):
    monkeypatch.setattr(connector, "PATIENCE", (15,))
    with rtsp() as server:
        server.faults = VideoFaults(silent_s=45)
        with watching(server) as camera:
            until(lambda: server.attempts and camera.beat > server.attempts[0] + 1)
        assert not camera._thread.is_alive()


def test_a_hung_connection_is_not_waited_out_once_a_prompt_camera_is_back(rtsp, monkeypatch):
    monkeypatch.setattr(live, "TIMEOUT_S", 1.0)
    monkeypatch.setattr(connector, "PATIENCE", (1, 60))
    with rtsp() as server, watching(server) as camera:
        assert sees_the_card(camera)
        before, server.stalled = len(server.attempts), True
        until(lambda: len(server.attempts) >= before + 3)
        server.stalled = False
        until(lambda: camera.wait(time.monotonic(), 0.1))


@pytest.mark.parametrize(("codec", "loss"), [("h264", 0.15), ("h264", 0.3), ("h265", 0.15)])
def test_smears_are_a_trouble_and_a_new_connection_and_no_alarm(rtsp, corpus, monkeypatch, codec, loss):
    monkeypatch.setattr(timing, "DAMAGE_WINDOW_S", 3.0)
    pictures = [
        frame.bgr()
        for frame in itertools.islice(read_video(corpus / "clips/concourse-crowd-overhead.mp4"), 45)
    ]
    frames = []
    with rtsp(pictures, codec) as server:
        server.faults = VideoFaults(loss=loss)
        with watching(server, frames.append) as camera:
            until(lambda: server.attempts)
            server.faults = VideoFaults()
            until(lambda: camera.connections == 2 and not camera.fault)
    supervisor, detector = VideoSupervisor(camera), Detector()
    assert "wide.damaged" in supervisor.check(camera.damaged_at + 1)
    assert "wide.damaged" not in supervisor.check(camera.damaged_at + 21)
    assert not any(region.fire for frame in frames for region in detector.observe(frame))


@pytest.mark.parametrize(("every", "lasting"), [(12, False), (5, True)])
def test_the_odd_damaged_frame_is_not_lasting_damage(every, lasting):
    damage = DamageRate()
    assert any(damage.lasting(index % every > 0, index / 25) for index in range(1500)) == lasting


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_one_setting_turns_a_picture_upright(rotate):
    with (
        Stream(lambda t: np.ascontiguousarray(np.rot90(card(), rotate // 90))) as server,
        watching(server, rotate=rotate) as camera,
    ):
        assert sees_the_card(camera)
        assert (camera.latest().width, camera.latest().height) == (96, 64)


@pytest.mark.parametrize("path", ["/video?u=admin&p=SECRET", "/video?psw=SECRET", "/SECRET/video"])
def test_no_part_of_a_path_reaches_a_trouble(path):
    with Stream(lambda t: card(), login=LOGIN) as server:
        settings = CameraSettings(source=server.url.replace("/video", path))
        with Camera(settings) as camera:
            until(lambda: camera.fault)
    supervisor = VideoSupervisor(camera)
    supervisor.check(time.monotonic())
    message = supervisor.check(time.monotonic() + 10)["wide.lost"]
    assert f"(http://127.0.0.1:{server.port}: the login was refused" in message
    assert "SECRET" not in message + settings.shown()
