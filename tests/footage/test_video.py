import functools
import http.server
import socket
import threading
import traceback
import wave
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from edge import FlamewatchError
from edge.capture.source import redact
from edge.capture.timing import Timeline
from edge.capture.video import Video, read_video
from tests.footage.media import ORANGE, card, cards, write_video


def corner(frame):
    return frame.bgr()[8, 8].astype(int)


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("plain.mp4", "libx264", "yuv420p", (96, 64)),
        ("12:30:00 100%d é.mp4", "libx264", "yuv420p", (96, 64)),
        ("raw.h264", "libx264", "yuv420p", (96, 64)),
        ("recorder.ts", "libx264", "yuv420p", (96, 64)),
        ("reordered.avi", "libx264", "yuv420p", (96, 64)),
        ("flash.flv", "libx264", "yuv420p", (96, 64)),
        ("ten-bit.mkv", "libx264", "yuv420p10le", (96, 64)),
        ("odd.mkv", "libx264", "yuv444p", (97, 65)),
        ("odd.webm", "libvpx-vp9", "yuv420p", (97, 65)),
        ("webcam.avi", "mjpeg", "yuvj422p", (96, 64)),
        ("rgb.mov", "png", "rgb24", (97, 65)),
    ],
)
def test_every_kind_of_video_gives_the_same_frames(tmp_path, name, codec, pixels, size):
    frames = list(
        read_video(write_video(tmp_path / name, cards(20, size), codec=codec, pixels=pixels, fps=10))
    )
    assert [frame.t for frame in frames] == pytest.approx(np.arange(20) / 10, abs=0.002)
    assert (frames[5].width, frames[5].height) == size
    assert all(plane.flags.c_contiguous for plane in frames[5].planes)
    assert corner(frames[5]) == pytest.approx(ORANGE, abs=6)


def test_joined_jpegs_are_a_video(tmp_path):
    path = tmp_path / "camera.mjpeg"
    path.write_bytes(b"".join(cv2.imencode(".jpg", picture)[1].tobytes() for picture in cards(10)))
    assert [frame.t for frame in read_video(path)] == pytest.approx(np.arange(10) / 25)


def test_grey_video_stays_grey(tmp_path):
    frame = next(read_video(write_video(tmp_path / "night.mkv", cards(3), codec="ffv1", pixels="gray")))
    assert corner(frame) == pytest.approx([144] * 3, abs=3)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_rotated_video_comes_out_as_opencv_shows_it(tmp_path, rotation):
    path = write_video(tmp_path / "phone.mp4", cards(3), rotation=rotation)
    _, shown = cv2.VideoCapture(str(path)).read()
    assert not np.allclose(shown[8, 8], ORANGE, atol=20)
    assert cv2.absdiff(next(read_video(path)).bgr(), shown).mean() < 4


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_non_square_pixels_are_flagged_through_any_turn(tmp_path, name):
    frame = next(read_video(write_video(tmp_path / name, cards(3, (88, 72)), pixel_aspect=Fraction(16, 11))))
    assert [frame.rotated(turn).aspect for turn in (0, 90, 180)] == pytest.approx([16 / 9, 9 / 16, 16 / 9])


def test_a_title_that_is_not_utf_8_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "a.mp4", cards(3))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xc9\xe3\xcf\xf1"))
    assert len(list(read_video(path))) == 3


def test_uneven_timestamps_are_kept_and_start_at_zero(tmp_path):
    times = [7.0, 7.04, 7.2, 7.23, 7.9, 8.0]
    frames = read_video(write_video(tmp_path / "uneven.mkv", cards(6), times=times))
    assert [frame.t for frame in frames] == pytest.approx([t - 7 for t in times])


def test_joined_recordings_run_on(tmp_path):
    path = write_video(tmp_path / "joined.ts", cards(50))
    path.write_bytes(path.read_bytes() * 2)
    assert [frame.t for frame in read_video(path)] == pytest.approx(np.arange(100) / 25)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.floats(-1e5, 1e5), min_size=1))
def test_time_starts_at_zero_and_rises_whatever_the_stamps(stamps):
    timeline = Timeline(0.04)
    times = [timeline.place(stamp) for stamp in stamps]
    assert times[0] == 0
    assert all(earlier < later for earlier, later in pairwise(times))


@pytest.mark.parametrize("share", [0.5, 0.9])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {}), ("a.flv", {})],
)
def test_a_truncated_file_is_never_taken_for_a_whole_one(tmp_path, name, options, share):
    path = write_video(tmp_path / name, cards(150), **options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(FlamewatchError, match="cut short"):
        list(read_video(path))


def test_a_damaged_file_is_read_past_the_damage_and_then_reported(tmp_path):
    path = write_video(tmp_path / "a.mp4", cards(100), codec="mjpeg", pixels="yuvj420p")
    data = bytearray(path.read_bytes())
    third = len(data) // 3
    data[third : 2 * third] = bytes(third)
    path.write_bytes(data)
    times = []
    with pytest.raises(FlamewatchError, match=r"damaged: 3\d of 100 frames"):
        times.extend(frame.t for frame in read_video(path))
    assert times[-1] == pytest.approx(99 / 25)


def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        video = container.add_stream("ffv1", rate=25, width=96, height=64)
        sound = container.add_stream("pcm_s16le", rate=8000, layout="mono")
        for picture in cards(10):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), layout="mono")
        silence.sample_rate = 8000
        container.mux(sound.encode(silence))
    assert len(list(read_video(tmp_path / "a.mkv"))) == 10


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("missing.mp4", None, "No such file"),
        ("missing.jpg", None, "No such file"),
        (".", None, "folder"),
        ("empty.mp4", b"", "empty"),
        ("empty.png", b"", "empty"),
        ("notes.txt", b"Not a video.\n" * 500, "not a video"),
        ("notes.mp4", b"Not a video.\n" * 500, "not a video"),
        ("noise.h264", np.random.default_rng(0).bytes(9000), "no picture|not a video"),
        ("page.jpg", b"<html></html>", "not a JPEG"),
        ("half.jpg", cv2.imencode(".jpg", card())[1].tobytes()[:-400], "cut short"),
        ("half.png", cv2.imencode(".png", card())[1].tobytes()[:-400], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_video_gets_one_line(tmp_path, capfd, name, content, reason):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(FlamewatchError, match=f"^{tmp_path / name}: .*({reason}).*$"):
        list(read_video(tmp_path / name))
    assert capfd.readouterr().err == ""


def test_sound_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    with pytest.raises(FlamewatchError, match="holds no video"):
        list(read_video(tmp_path / "a.wav"))


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(card()[..., ::-1])).save(tmp_path / "phone.JPG", exif=exif)
    [frame] = read_video(tmp_path / "phone.JPG")
    assert (frame.width, frame.height) == (96, 64)
    assert corner(frame) == pytest.approx(ORANGE, abs=6)


def test_colour_under_transparency_is_not_seen(tmp_path):
    cv2.imwrite(tmp_path / "a.png", np.dstack([card(), np.zeros((64, 96), np.uint8)]))
    assert next(read_video(tmp_path / "a.png")).bgr().max() <= 1


def test_sixteen_bit_grey_is_scaled(tmp_path):
    cv2.imwrite(tmp_path / "a.png", np.full((64, 96), 100 * 257, np.uint16))
    assert corner(next(read_video(tmp_path / "a.png"))) == pytest.approx([100] * 3, abs=2)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://admin:p%40ss@cam:554/live", "rtsp://cam:554"),
        ("rtsp://admin:p@ss@[2001:db8::1]:554/live", "rtsp://[2001:db8::1]:554"),
        ("http://cam/video?u=admin&p=SECRET", "http://cam"),
        ("http://cam?psw=SE@CRET", "http://cam"),
        ("rtsps://cam:7441/SECRET?enableSrtp", "rtsps://cam:7441"),
        ("rtsp://admin:p@ss:/#?%&<1@cam:554/live", "rtsp://…"),
        ("rtsp://admin:123/SECRET@cam/live", "rtsp://…"),
        ("rtsp://admin:SECRET", "rtsp://…"),
        ("rtsp//admin:SECRET@cam/live", "//cam"),
        ("clips//yard.mp4", "clips//yard.mp4"),
        ("clips/key=1 a:b@c.mp4", "clips/key=1 a:b@c.mp4"),
    ],
)
def test_only_the_scheme_host_and_port_of_a_url_are_shown(source, shown):
    assert redact(source) == shown


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_silent_server_times_out_without_leaking_the_password(scheme):
    password = "hunter2"
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(FlamewatchError) as raised:
        list(Video(f"{scheme}://admin:{password}@127.0.0.1:{server.getsockname()[1]}/live", timeout=0.3))
    assert "timed out" in str(raised.value)
    assert password not in "".join(traceback.format_exception(raised.value))


def test_a_url_is_read_to_its_end(tmp_path):
    write_video(tmp_path / "a.ts", cards(30))
    (tmp_path / "index.html").write_text("<html>Log in</html>" * 500)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            assert len(list(read_video(f"http://127.0.0.1:{server.server_port}/a.ts"))) == 30
            with pytest.raises(FlamewatchError, match="the answer is not a video stream"):
                list(read_video(f"http://127.0.0.1:{server.server_port}/"))
        finally:
            server.shutdown()


def test_a_stream_that_stalls_is_a_failure_not_an_end(tmp_path):
    data = write_video(tmp_path / "a.ts", cards(200)).read_bytes()
    done = threading.Event()

    def send_then_stall(server):
        with server.accept()[0] as connection:
            connection.sendall(data)
            done.wait(30)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send_then_stall, args=(server,), daemon=True).start()
        with pytest.raises(FlamewatchError, match="timed out"):
            list(Video(f"tcp://127.0.0.1:{server.getsockname()[1]}", timeout=1))
        done.set()
