import math
from itertools import pairwise

import cv2
import numpy as np
import pytest

from edge import FlamewatchError
from edge.frame import Frame
from edge.learn.corpus import read_clips
from edge.learn.evaluation.props import Beacon, CarriedPicture, ChoppedLamp
from edge.learn.evaluation.stress import Stress
from edge.learn.evaluation.trials import DISTORTIONS, Staged, plan
from edge.learn.folders import read_folders
from edge.learn.playback import forward_and_back, mosaic
from tests.footage.media import ORANGE, card, write_video


def frames(times, picture=None):
    return [Frame.from_bgr(card() if picture is None else picture, t) for t in times]


@pytest.mark.parametrize(
    ("length", "seconds", "shown"),
    [
        (3, 7, [0, 1, 2, 1, 0, 1, 2, 1]),
        (5, 6, [0, 1, 2, 3, 4, 3, 2]),
        (5, 2, [0, 1, 2, 3, 4]),
        (1, 9, [0]),
    ],
)
def test_forward_and_back(length, seconds, shown):
    played = list(forward_and_back(frames(range(length)), seconds))
    assert [clip_t for _, clip_t in played] == shown
    assert [frame.t for frame, _ in played] == list(range(len(shown)))


def test_a_mosaic_keeps_each_clip_in_its_tile_and_at_its_speed(tmp_path):
    fade = write_video(
        tmp_path / "fade.mp4", (np.full((36, 64, 3), 20 * n, np.uint8) for n in range(11)), fps=10
    )
    plain = write_video(tmp_path / "plain.mp4", [card()] * 3)
    pictures = list(mosaic([plain, fade, plain, plain], 1))
    assert len(pictures) == 25
    picture = pictures[20].bgr().astype(int)
    assert picture.shape == (720, 1280, 3)
    assert picture[100, 900] == pytest.approx([160] * 3, abs=4)
    assert picture[400, 700] == pytest.approx(ORANGE, abs=6)


def distorted(stress, count=30):
    return list(DISTORTIONS[stress](frames(np.arange(count) / 30)))


def test_five_fps_and_half_size():
    assert [frame.t for frame in distorted(Stress.FIVE_FPS)] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])
    assert distorted(Stress.HALF_SIZE)[0].bgr().shape == (32, 48, 3)


def test_compression_loses_detail_but_no_frame_or_colour():
    result = distorted(Stress.COMPRESSION)
    assert [frame.t for frame in result] == list(np.arange(30) / 30)
    assert result[0].bgr()[8, 8].tolist() == pytest.approx(ORANGE, abs=10)
    assert cv2.absdiff(result[0].bgr(), card())[-8:].mean() > 5


def test_noise_has_its_stated_strength_and_differs_between_frames():
    first, second = (frame.luma[:50].astype(float) for frame in distorted(Stress.NOISE, 2))
    assert np.std(first - second) == pytest.approx(6 * math.sqrt(2), rel=0.1)


@pytest.mark.parametrize(("stress", "light"), [(Stress.BRIGHTER, 2), (Stress.DARKER, 0.5)])
def test_a_stop_doubles_the_light(stress, light):
    assert (distorted(stress)[0].bgr()[45, 70, 1] / 40) ** 2.2 == pytest.approx(light, rel=0.12)


def test_the_shake_reaches_two_pixels_and_no_more():
    edges = [(frame.luma[10] > 95).sum() - 48 for frame in distorted(Stress.SHAKE)]
    assert (min(edges), max(edges)) == (-2, 2)


def on_black(prop, seconds=4):
    return [
        prop.onto(frame) for frame in frames(np.arange(seconds * 30) / 30, np.zeros((90, 160, 3), np.uint8))
    ]


@pytest.mark.parametrize(("light", "hertz"), [(ChoppedLamp, 0.5), (ChoppedLamp, 10), (Beacon, 2)])
def test_lights_flash_at_their_rate(light, hertz):
    levels = np.array([frame.luma.mean() for frame in on_black(light(hertz, 0.5, 0.5, 0.2))])
    assert np.argmax(abs(np.fft.rfft(levels - levels.mean()))) / 4 == hertz


def test_a_carried_picture_crosses_the_view_inside_its_area():
    prop = CarriedPicture(np.full((20, 30, 4), 255, np.uint8), 0.7, 0.2, 0.25)
    shown = on_black(prop)
    rows, columns = zip(*(np.nonzero(frame.luma > 128) for frame in shown), strict=True)
    centres = [lit.mean() / 160 for lit in columns[::10]]
    assert centres[0] < 0.15 and centres[-1] > 0.8 and all(a < b for a, b in pairwise(centres))
    area = prop.area(shown[0])
    assert area.y0 <= min(map(min, rows)) / 90 and max(map(max, rows)) / 90 <= area.y1


def test_a_pasted_flame_keeps_its_fold_and_lights_on_time(corpus, tmp_path):
    clips = read_clips(corpus)
    folds = {clip.path: clip.fold for clip in clips}
    staged = [
        t for t in plan(clips, [], [Stress.IGNITION, Stress.SMALL], 3, tmp_path) if isinstance(t, Staged)
    ]
    assert len(staged) == 15
    for trial in staged:
        assert {trial.flame.cutout.fold} == {trial.clip.fold, *(folds[tile] for tile in trial.tiles)}
    ignition, black = staged[0], np.zeros((360, 640, 3), np.uint8)
    before, after = (ignition.flame.onto(frame) for frame in frames([2.9, 3.1], black))
    assert before.luma.max() == 16 < after.luma.max()
    truth = ignition.blank_score(before).clip
    assert not truth.burning(2.9) and truth.burning(3.1)


def test_own_folders_are_dealt_into_folds(tmp_path):
    names = ["fire/a.mp4", "fire/more/b.MOV", "fire/._a.mp4", "fire/notes.txt", "quiet/c.mkv", "empty/d.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    fire, quiet = tmp_path / "fire", tmp_path / "quiet"
    clips = read_folders([fire, fire], [quiet])
    assert [(clip.name, clip.fire, clip.fold) for clip in clips] == [
        ("a", True, 0),
        ("b", True, 1),
        ("c", False, 0),
    ]
    for wrong, reason in [(tmp_path, "both"), (tmp_path / "empty", "no video"), (tmp_path / "no", "no such")]:
        with pytest.raises(FlamewatchError, match=reason):
            read_folders([fire], [wrong])
