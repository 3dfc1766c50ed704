"""The camera model."""

import numpy as np
import pytest

from edge.capture.video import read_video
from edge.frame import Frame
from edge.learn.camera.actors import StagedFlame, StagedSmoke
from edge.learn.camera.model import CameraModel
from edge.learn.camera.nuisances import NUISANCES
from edge.learn.camera.signal import record
from edge.learn.composite import Cutout
from edge.learn.evaluation.renditions import INFRARED

SIZE = (160, 96)


def wall(seconds=1, bgr=(70, 80, 90)):
    return [Frame.from_bgr(np.full((*SIZE[::-1], 3), bgr, np.uint8), n / 15) for n in range(15 * seconds)]


def cutout(*levels):
    pictures = np.array([np.full((8, 8, 4), np.multiply((20, 120, 240, 255), level)) for level in levels])
    return Cutout("flame", 0, tuple(n / 15 for n in range(len(levels))), pictures.astype(np.uint8))


def lumas(camera, frames, *actors, **options):
    return np.array([frame.luma for frame in camera.film(frames, actors, **options)], float)


def test_the_default_camera_changes_nothing():
    (before,) = frames = wall()[:1]
    assert np.abs(next(CameraModel().film(frames)).bgr().astype(int) - before.bgr()).max() <= 2


def test_under_infrared_a_mid_grey_flame_burns_out_but_an_orange_coat_does_not():
    picture = np.full((*SIZE[::-1], 3), 80, np.uint8)
    picture[40:56, 20:36] = picture[40:56, 120:136] = (20, 120, 240)
    envelope = np.zeros(SIZE[::-1], np.uint8)
    envelope[:, :80] = 255
    (shown,) = INFRARED.film([Frame.from_bgr(picture, 0)], envelope=envelope)
    assert shown.luma[48, 28] == 235 and shown.luma[48, 128] < 190
    assert shown.luma[48, 38] > shown.luma[48, 70] + 10  # bloom
    assert np.ptp(shown.chroma) == 0


def test_a_flame_lights_its_surroundings_in_step():
    shown = lumas(CameraModel(), wall(), StagedFlame(cutout(1, 0.4, 0.8, 0.3, 1), 40, 48, 16, firelight=0.5))
    assert np.corrcoef(shown[:, 48, 40], shown[:, 48, 70])[0, 1] > 0.95
    assert np.ptp(shown[:, 48, 70]) > 2 * np.ptp(shown[:, 48, 150])


def test_exposure_falls_after_a_flame_appears():
    flame = StagedFlame(cutout(1, 1), 30, 48, 50, gain=20, lit=0.5)
    far = lumas(CameraModel(reaction=0.7), wall(3), flame)[:, 5, 150]
    assert far[0] == far[6] > far[14] > far[-1]


@pytest.mark.parametrize("x", [-100, 0, 160, 400])
def test_flame_may_lie_across_or_beyond_the_edge(x):
    shown = lumas(CameraModel(), wall()[:1], StagedFlame(cutout(1, 1), x, 48, 20))
    assert (shown > 120).sum() == (200 if 0 <= x <= 160 else 0)


def test_smoke_dims_the_flame_behind_it():
    flame = StagedFlame(cutout(1, 1), 80, 48, 20)
    smoke = StagedSmoke(cutout(1, 1), 80, 48, 60, np.zeros(3, np.float32), hides=0.75)
    clear, veiled = (
        lumas(CameraModel(), wall()[:1], *actors)[0, 48, 80] for actors in ([flame], [flame, smoke])
    )
    assert (veiled - 16) / (clear - 16) == pytest.approx(0.5, abs=0.03)


def test_noise_reduction_calms_noise():
    rough, calm = (
        lumas(CameraModel(noise=3, smoothing=share), wall())[5:].std(0).mean() for share in (0, 0.7)
    )
    assert calm < 0.8 * rough


@pytest.mark.parametrize("infrared", [False, True])
@pytest.mark.parametrize("nuisance", NUISANCES)
def test_each_nuisance_shows_and_changes(nuisance, infrared):
    shown = lumas(CameraModel(infrared), wall(2), nuisance(np.random.default_rng(1), SIZE))
    assert np.ptp(shown, axis=0).max() > 30


def test_a_recording_keeps_uneven_times(tmp_path):
    frames = [frame for index, frame in enumerate(wall(2)) if index % 5 != 2]
    record(frames, tmp_path / "take.mp4", 25)
    times = [frame.t for frame in read_video(tmp_path / "take.mp4")]
    assert times == pytest.approx([frame.t for frame in frames], abs=0.002)
