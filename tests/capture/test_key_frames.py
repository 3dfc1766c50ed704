import math
import shutil
import time
from types import SimpleNamespace

import cv2
import numpy as np
import psutil
import pytest

from edge.capture.decode import to_frame
from edge.capture.decoder import Decoder
from edge.capture.key_frames import LONGEST_INTERVAL_S, SHORTEST_INTERVAL_S, KeyFrameDecoding
from edge.capture.live import Camera
from edge.capture.settings import CameraSettings
from edge.capture.source import open_source
from edge.capture.video import read_video
from edge.unit import heap
from hw_sim.rtsp import FPS, RtspCamera, encode
from hw_sim.stream import Stream
from tests.service.waiting import until


def texture(index):
    return np.roll(np.random.default_rng(0).integers(0, 256, (96, 160, 3), np.uint8), 2 * index, 1)


def released(count, key_every, wanted_from=math.inf):
    """For each packet of a 25 fps stream that causes decoding, the packets decoded."""
    decoding = KeyFrameDecoding(lambda: index >= wanted_from)
    batches = {}
    for index in range(count):
        if due := decoding.release(
            SimpleNamespace(index=index, is_keyframe=index % key_every == 0), index / 25
        ):
            batches[index] = [packet.index for packet in due]
    return batches


def test_only_key_frames_are_decoded_until_it_is_wanted_and_then_it_catches_up():
    assert released(105, 50, wanted_from=103) == {
        0: [0],
        50: [50],
        100: [100],
        103: [101, 102, 103],
        104: [104],
    }


def test_rare_key_frames_do_not_make_the_camera_look_lost():
    batches = released(250, 1000)
    assert np.diff(list(batches)).max() / 25 <= LONGEST_INTERVAL_S + 0.05
    assert [index for batch in batches.values() for index in batch] == list(range(max(batches) + 1))


def test_a_stream_of_nothing_but_key_frames_is_thinned_too():
    assert released(30, 1, wanted_from=28) == {0: [0], 13: [13], 26: [26], 28: [28], 29: [29]}


def test_an_mjpeg_camera_is_thinned_until_it_is_wanted():
    seen = []
    with Stream(lambda t: texture(round(t * FPS))) as stream:
        camera = Camera(CameraSettings(source=stream.url), seen.append, asked_at=lambda: -math.inf)
        with camera:
            until(lambda: len(seen) >= 3)
            assert seen[2].t - seen[0].t >= 2 * SHORTEST_INTERVAL_S - 0.1
            camera.latest()
            until(lambda: seen[-1].t - seen[-2].t < SHORTEST_INTERVAL_S / 2)


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_going_idle_frees_the_pictures_and_loses_no_frame(tmp_path, codec):
    size = (1280, 720)
    path = encode(tmp_path / "a.mp4", (cv2.resize(texture(index), size) for index in range(FPS + 3)), codec)
    expected = [(hash(frame.luma.tobytes()), pytest.approx(frame.t)) for frame in read_video(path)]
    with open_source(path) as file:
        decoder = Decoder(file.streams.video[0], renewable=True)
        packets = [packet for packet in file.demux() if packet.size]
        decoding = KeyFrameDecoding(lambda: len(held) < FPS, decoder.renew)
        held = []
        for packet in packets[:FPS]:
            held += decoder.decode(*decoding.release(packet, 0))
        [key] = decoding.release(packets[FPS], 1)
        held.clear()
        heap.return_freed()
        before = psutil.Process().memory_info().rss
        once_idle = [each for packet in (key, *packets[FPS + 1 :]) for each in decoder.decode(packet)]
        heap.return_freed()
        assert before - psutil.Process().memory_info().rss > 5 * 1.5 * size[0] * size[1]
        got = [(hash(to_frame(each, 0).luma.tobytes()), each.time) for each in once_idle]
    assert got == expected[FPS:]


def test_a_camera_wanted_between_key_frames_gives_whole_pictures(tmp_path):
    mediamtx = shutil.which("mediamtx") or pytest.skip("needs mediamtx")
    path = encode(tmp_path / "a.mp4", map(texture, range(FPS)))
    places = {frame.luma.tobytes(): index for index, frame in enumerate(read_video(path))}
    seen = []
    with RtspCamera(mediamtx, path) as rtsp:
        settings = CameraSettings(source=rtsp.url)
        with Camera(settings, seen.append, asked_at=lambda: -math.inf) as camera:
            until(lambda: len(seen) >= 3 and camera.peek())
            assert [places[frame.luma.tobytes()] for frame in seen[1:3]] == [0, 0]
            time.sleep(0.4)
            camera.latest()
            until(lambda: len(seen) > FPS + 4)
    assert {places[frame.luma.tobytes()] for frame in seen[1:]} == set(range(FPS))
