import math
import shutil
import time
from itertools import pairwise

import numpy as np
import psutil
import pytest

from edge.capture import live
from edge.capture.live import Camera
from edge.capture.settings import CameraSettings
from edge.capture.timing import DecoderLoad, StreamClock
from edge.capture.video import read_video
from hw_sim.rtsp import RtspCamera, encode
from hw_sim.stream import Stream
from tests.service.waiting import until

PASSWORD = "p@ss:/#?%&<1"


def picture(t=0.0, size=(160, 96)):
    return np.full((size[1], size[0], 3), (40, 90, 160 + int(t * 15) % 60), np.uint8)


def clip(path, size=(160, 96), codec="h264"):
    return encode(path, (picture(index / 15, size) for index in range(15)), codec)


def fresh(camera):
    return until(lambda: camera.wait(time.monotonic(), 0.1))


@pytest.fixture
def mediamtx():
    return shutil.which("mediamtx") or pytest.skip("needs mediamtx")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(live, "TIMEOUT_S", 1.0)


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_rtsp_gives_frames_and_packets_with_an_awkward_password(mediamtx, tmp_path, codec):
    packets, password = [], PASSWORD.replace(":", "")  # MediaMTX takes no colon; the MJPEG test has one
    with RtspCamera(mediamtx, clip(tmp_path / "a.mp4", codec=codec), ("admin", password)) as rtsp:
        settings = CameraSettings(source=rtsp.url, username="admin", password=password)
        with Camera(settings, on_packet=packets.append) as camera:
            frame = fresh(camera)
    assert (frame.width, frame.height) == (160, 96)
    assert np.abs(frame.bgr()[50, 50, :2] - np.array([40, 90])).max() < 6
    assert any(packet.is_keyframe for packet in packets)


def test_rtsp_survives_stalls_a_pulled_cable_a_new_size_and_a_leap_in_time(mediamtx, tmp_path, impatient):
    times = []
    with (
        RtspCamera(mediamtx, clip(tmp_path / "a.mp4")) as rtsp,
        Camera(CameraSettings(source=rtsp.url), lambda frame: times.append(frame.t)) as camera,
    ):
        fresh(camera)
        rtsp.stalled = True
        until(lambda: len(rtsp.attempts) >= 3)  # it gave up mid-stream, and again after a good handshake
        assert camera.latest() is None
        assert "timed out" in camera.fault
        rtsp.stalled = False
        fresh(camera)
        rtsp.unplug()
        until(lambda: "refused" in (camera.fault or ""))
        rtsp.plug_in()
        fresh(camera)
        rtsp.clip = clip(tmp_path / "b.mp4", size=(320, 192))
        until(lambda: fresh(camera).width == 320)
        rtsp.leap = 3600
        before = camera.frames
        until(lambda: camera.frames > before + 10)
    assert all(earlier < later for earlier, later in pairwise(times))
    assert times[-1] <= time.monotonic()


def test_a_refused_rtsp_login_is_named_without_the_password_and_retried_slowly(mediamtx, tmp_path):
    with RtspCamera(mediamtx, clip(tmp_path / "a.mp4"), ("admin", "other")) as rtsp:
        settings = CameraSettings(source=rtsp.url.replace("//", f"//admin:{PASSWORD}@"))
        with Camera(settings) as camera:
            fault = until(lambda: camera.fault)
            time.sleep(3 * live.RETRY_S)
    assert fault.startswith(f"rtsp://127.0.0.1:{rtsp.port}: the login was refused")
    assert len(rtsp.attempts) <= 2  # one without a password may ask what kind of login it wants


@pytest.mark.parametrize(
    ("password", "typed"),
    [(PASSWORD, PASSWORD), ("100%", "100%"), ("a#b", "a#b"), ("a@b", "a@b"), ("a@b+c", "a%40b+c")],
)
def test_a_password_in_the_url_works_raw_or_encoded(password, typed):
    with (
        Stream(picture, login=("admin", password)) as stream,
        Camera(CameraSettings(source=stream.url.replace("//", f"//admin:{typed}@"))) as camera,
    ):
        assert fresh(camera).width == 160
        assert next(read_video(camera.settings.source.get_secret_value())).width == 160


def test_reconnecting_leaks_no_threads_or_descriptors(monkeypatch):
    monkeypatch.setattr(live, "RETRY_S", 0.01)
    process = psutil.Process()
    with Stream(picture, fps=60) as stream, Camera(CameraSettings(source=stream.url)) as camera:
        fresh(camera)
        threads, descriptors = process.num_threads(), process.num_fds()
        for _ in range(10):
            stream.stop()
            until(lambda: camera.fault)
            stream.start()
            fresh(camera)
        assert camera.connections > 10
        until(lambda: process.num_threads() <= threads and process.num_fds() <= descriptors)


def test_a_file_loops_no_faster_than_real_time_and_the_source_can_be_changed(tmp_path):
    began = time.monotonic()
    with Camera(CameraSettings(source=str(tmp_path / "a.mp4"))) as camera:
        assert "No such file" in until(lambda: camera.fault)
        camera.settings = CameraSettings(source=str(clip(tmp_path / "b.mp4")))
        until(lambda: camera.frames >= 20)
    assert camera.frames <= (time.monotonic() - began) * 15 + 1


def test_a_device_that_is_no_camera_is_a_fault():
    settings = CameraSettings(source="/dev/null", size="1280x720", fps=15, format="mjpeg")
    assert settings.device_options() == {"video_size": "1280x720", "framerate": "15", "input_format": "mjpeg"}
    with Camera(settings) as camera:
        assert "ioctl" in until(lambda: camera.fault)  # so it went to the V4L2 reader


def test_bursts_from_the_network_keep_the_cameras_spacing():
    clock = StreamClock()
    times = [clock.place(index / 25, 100 + math.ceil(index / 5) / 5) for index in range(100)]
    assert np.allclose(np.diff(times[5:]), 1 / 25, atol=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_whatever_the_timestamps_do_time_rises_and_stays_near_arrival(seed):
    rng = np.random.default_rng(seed)
    clock, stamp, arrival, last = StreamClock(), 0.0, 50.0, -math.inf
    for _ in range(2000):
        stamp += rng.choice([0.04, 0.02, 0, -5, 95443], p=[0.8, 0.14, 0.02, 0.02, 0.02])
        arrival += rng.choice([0.04, 0.001, 3], p=[0.8, 0.19, 0.01])
        t = clock.place(None if rng.random() < 0.02 else stamp, arrival)
        assert max(last, arrival - 1) < t < arrival + 0.001
        last = t


@pytest.mark.parametrize(("cost", "overloaded"), [(0.03, False), (0.0399, True)])
def test_a_decoder_that_never_waits_is_overloaded(cost, overloaded):
    load = DecoderLoad(0)
    assert any(load.overloaded(index * 0.04, index * 0.04 + cost) for index in range(600)) == overloaded


def test_an_at_sign_in_the_query_is_not_taken_for_the_end_of_a_password():
    with Stream(picture, login=("admin", "a")) as stream:
        url = stream.url.replace("//", "//admin:a@") + "?user=ada@127.0.0.1:1"
        assert next(read_video(url)).width == 160
