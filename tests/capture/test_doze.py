import math
import shutil
import time
from types import SimpleNamespace

import numpy as np
import pytest

from edge.capture.doze import LONGEST_DOZE_S, Doze
from edge.capture.live import Camera
from edge.capture.settings import CameraSettings
from edge.capture.video import read_video
from hw_sim.rtsp import FPS, RtspCamera, encode
from tests.service.waiting import until


def released(count, key_every, wanted_from=math.inf):
    """For each packet of a 25 fps stream that causes decoding, the packets decoded."""
    doze = Doze(lambda: index >= wanted_from)
    batches = {}
    for index in range(count):
        if due := doze.release(SimpleNamespace(index=index, is_keyframe=index % key_every == 0), index / 25):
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
    assert np.diff(list(batches)).max() / 25 <= LONGEST_DOZE_S + 0.05
    assert [index for batch in batches.values() for index in batch] == list(range(max(batches) + 1))


def test_a_camera_that_wakes_between_key_frames_gives_whole_pictures(tmp_path):
    mediamtx = shutil.which("mediamtx") or pytest.skip("needs mediamtx")
    texture = np.random.default_rng(0).integers(0, 256, (96, 160, 3), np.uint8)
    path = encode(tmp_path / "a.mp4", (np.roll(texture, 2 * index, 1) for index in range(FPS)))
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
