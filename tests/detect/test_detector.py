"""The whole detector with the shipped models. Simulated flames test the plumbing and prove no accuracy."""

import cv2
import numpy as np
import pytest

from edge import Box, Detector, FlamewatchError
from edge.capture.video import read_video
from edge.detect.forest import Forest
from edge.fluid_flame import FluidFlame
from edge.frame import Frame
from edge.learn.corpus import read_clips, read_stills

PLACE = Box(0.55, 0.3, 0.75, 0.8)


def scene(seconds, fps=15, size=(320, 200), burning=lambda t: True, frozen=False):
    random, flame = np.random.default_rng(0), FluidFlame(seed=1)
    wall = cv2.resize(random.integers(50, 110, (12, 20, 3), np.uint8), size)
    for t in np.arange(0, seconds, 1 / fps).tolist():
        picture = cv2.add(wall, random.integers(0, 7, wall.shape, np.uint8))
        if frozen:
            flame.paint(picture, 0, Box(*np.add(PLACE, (-0.06 * t, 0, -0.06 * t, 0))))
        elif burning(t):
            flame.paint(picture, t, PLACE)
        yield picture, t


def fires(detector, frames):
    return [(t, region) for picture, t in frames for region in detector.process(picture, t) if region.fire]


@pytest.mark.parametrize(("fps", "size"), [(5, (320, 200)), (25, (427, 241)), (60, (200, 160))])
@pytest.mark.parametrize("method", ["fused", "forest"])
def test_a_flame_that_already_burns_is_one_lasting_fire(method, fps, size):
    found = fires(Detector(method), scene(4, fps, size))
    assert found[0][0] < 2.5
    assert len({region.id for _, region in found}) == 1
    assert found[-1][0] > 3.7
    assert all(
        region.box.share_inside(PLACE.padded(0.05, 0.05)) > 0.5 and region.reasons for _, region in found
    )


def test_a_fire_starts_and_ends_with_its_flame():
    times = [t for t, _ in fires(Detector(), scene(10, burning=lambda t: 2 < t < 6))]
    assert 2 < times[0] < 4.5
    assert 6 <= times[-1] < 8


def test_a_picture_of_flame_carried_past_is_no_fire():
    assert not fires(Detector(), scene(6, frozen=True))


@pytest.mark.parametrize("cast", [(1, 1, 1), (1.08, 0.95, 1.08), (0.6, 0.95, 1.2)])
def test_neither_a_cast_nor_a_red_mark_hides_a_grey_flame(cast):
    def shown(picture):
        picture = cv2.transform(picture, np.outer(cast, (0.114, 0.587, 0.299)))
        picture[8:16, 8:16] = (0, 0, 255)
        return picture

    assert fires(Detector(), ((shown(picture), t) for picture, t in scene(5)))


def test_a_slowed_detector_searches_less_and_still_finds_the_fire(monkeypatch):
    searches, score = [], Forest.score
    monkeypatch.setattr(Forest, "score", lambda *arguments: searches.append(0) or score(*arguments))
    counts = []
    for rate in (15, 7.5, 5):
        detector = Detector()
        detector.rate = rate
        searches.clear()
        burning = [t for t, *_ in fires(detector, scene(4))]
        assert burning[0] < 2.5 and burning[-1] > 3.9 and np.diff(burning).max() < 0.1
        counts.append(len(searches))
    assert 13 >= counts[0] > counts[1] > counts[2]


def test_higher_sensitivity_alarms_sooner():
    low, high = (fires(Detector(sensitivity=level), scene(4))[0][0] for level in ("low", "high"))
    assert high < low


@pytest.mark.parametrize(("shift", "size"), [(-1000, (320, 200)), (1000, (320, 200)), (3, (256, 160))])
def test_it_finds_the_fire_again_after_time_jumps_or_the_size_changes(shift, size):
    detector = Detector()
    before = fires(detector, scene(3))
    after = fires(detector, ((picture, t + shift) for picture, t in scene(3, size=size)))
    assert after and after[0][1].id > before[-1][1].id


def test_the_caller_may_reuse_its_buffer():
    buffer = np.empty((200, 320, 3), np.uint8)

    def refilled():
        for picture, t in scene(3):
            buffer[:] = picture
            yield buffer, t

    assert fires(Detector(), refilled()) == fires(Detector(), scene(3)) != []


@pytest.mark.parametrize(
    ("picture", "t", "cause"),
    [
        (None, 0, "uint8 array"),
        (np.zeros((64, 64), np.uint8), 0, "shape"),
        (np.zeros((64, 64, 3), np.float32), 0, "uint8"),
        (np.zeros((8, 64, 3), np.uint8), 0, "64×8"),
        (np.zeros((64, 64, 3), np.uint8), float("nan"), "seconds"),
    ],
)
def test_bad_input_names_its_cause(picture, t, cause):
    with pytest.raises(FlamewatchError, match=cause):
        Detector().process(picture, t)


def test_a_wrong_option_or_models_folder_names_its_cause(tmp_path):
    with pytest.raises(FlamewatchError, match="'hihg' is not a valid Sensitivity"):
        Detector(sensitivity="hihg")
    with pytest.raises(FlamewatchError, match=r"forest\.npz: cannot read"):
        Detector(models=tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        *("backyard-bank", "barbecue", "garage-arson-cctv", "hall-water-cannon", "house-dusk-wall"),
        *("flashing-red-lamps", "night-avenue-red-glow", "orange-hoodie-signing-book", "tunnel-crash-1"),
    ],
)
def test_the_shipped_models_still_get_real_clips_right(corpus, name):
    """A guard against a broken build. These clips were trained on, so it measures no accuracy."""
    clip, detector = next(clip for clip in read_clips(corpus) if clip.name == name), Detector()
    boxes = (
        region.box for frame in read_video(clip.path) for region in detector.observe(frame) if region.fire
    )
    first = next(boxes, None)
    assert first.share_inside(clip.fire_box) > 0.25 if clip.fire else first is None


def test_the_shipped_models_still_get_real_stills_right(corpus):
    detector, stills = Detector(), read_stills(corpus)[::90]
    right = [bool(detector.judge_still(Frame.from_bgr(still.picture(), 0))) == still.fire for still in stills]
    assert np.mean(right) > 0.9
