import itertools
from functools import partial

import cv2
import numpy as np
import pytest

from edge.capture.health import Fault, PictureHealth, Stillness
from edge.capture.tamper import TamperReference
from edge.capture.video import read_video
from edge.frame import Frame
from edge.learn.camera.signal import CASTS, captioned, tinted
from edge.learn.corpus import read_clips
from hw_sim.stream import SPOILERS
from hw_sim.unit import SimUnit

# Their cameras were in night mode, or one tint is all their colour.
MONOCHROME_CLIPS = {"concourse-crowd-overhead", "dark-yard-runner", "escalators-grey", "infrared-driveway"}


@pytest.fixture(scope="module")
def yard():
    camera = SimUnit(wide_size=(480, 270)).wide
    pictures = [camera.render(t) for t in range(5)]
    return lambda t: pictures[t % 5]


def with_clock(picture, t):
    """Cameras draw the time on top, where no fault of the lens reaches it."""
    return cv2.putText(picture.copy(), f"2027-01-02 12:00:{t % 10:02}", (8, 14), 0, 0.35, (255, 255, 255))


def watch(picture_at, seconds, health=None, **options):
    health = health or PictureHealth()
    faults = []
    for t in range(seconds):
        if health.due(t):
            health.observe(Frame.from_bgr(picture_at(t), t), **options)
        faults.append(health.faults)
    return faults


@pytest.mark.parametrize("fault", list(Fault))
def test_each_fault_is_raised_within_30_s_and_cleared_on_recovery(yard, fault):
    spoil = SPOILERS.get(fault, lambda picture: yard(0))
    faults = watch(lambda t: spoil(yard(t)) if 15 <= t < 60 else yard(t), 70)
    assert not any(faults[:30])
    assert faults[44:60] == [{fault}] * 16
    assert not any(faults[65:])


@pytest.mark.parametrize("fault", ["covered", "dark", "defocused", "turned", "frozen"])
def test_a_clock_on_the_picture_hides_no_fault(yard, fault):
    spoil = SPOILERS.get(fault, lambda picture: yard(0))
    assert watch(lambda t: with_clock(spoil(yard(t)) if t >= 15 else yard(t), t), 45)[-1]


def test_dusk_and_lights_going_off_raise_nothing(yard):
    assert not any(watch(lambda t: cv2.convertScaleAbs(yard(t), alpha=max(1 - t / 100, 0.25)), 110))
    assert not any(watch(lambda t: yard(t) // (3 if t > 15 else 1), 50))


def test_lorries_that_fill_the_picture_raise_nothing(yard):
    def road(t):
        return SPOILERS["covered"](yard(t)) if t % 25 > 12 else yard(t)

    assert not any(watch(road, 80))


def test_a_still_scene_that_changes_only_with_each_key_frame_is_not_frozen(yard):
    assert not any(watch(lambda t: yard(t // 14), 50))


@pytest.mark.parametrize("finish", [captioned, *(partial(tinted, gains=gains) for gains in CASTS.values())])
def test_a_cast_or_a_caption_is_not_colour(yard, finish):
    def shown(t):
        return next(finish([Frame.from_bgr(SPOILERS["monochrome"](yard(t)), t)])).bgr()

    assert watch(shown, 30)[-1] == {Fault.MONOCHROME}


def test_expected_monochrome_raises_nothing(yard):
    assert not any(watch(lambda t: SPOILERS["monochrome"](yard(t)), 30, colour_expected=False))


def test_a_camera_turned_while_the_unit_was_off_is_noticed(yard, tmp_path):
    before = PictureHealth()
    watch(yard, 10, before)
    before.reference.save(tmp_path / "view.npz")
    after = PictureHealth(TamperReference.load(tmp_path / "view.npz"))
    assert watch(lambda t: SPOILERS["turned"](yard(t)), 25, after)[-1] == {Fault.TURNED}


def test_real_scenes_raise_nothing_unless_they_have_no_colour(corpus):
    """A sample; benchmarks/picture_health.py runs every clip."""
    clips = [clip for clip in read_clips(corpus) if clip.fixed and not clip.cuts]
    for clip in clips[::12] + [
        clip for clip in clips if clip.name in ("dark-yard-runner", "escalators-grey")
    ]:
        pictures = [frame.bgr() for frame in itertools.islice(read_video(clip.path), 0, 60, 12)]
        faults = set().union(*watch(lambda t: pictures[t % len(pictures)], 24))  # noqa: B023
        assert faults == ({Fault.MONOCHROME} if clip.name in MONOCHROME_CLIPS else set()), clip.name


def test_odd_shapes_do_not_break_it():
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1000, 3), np.uint8)
    assert not any(watch(lambda t: noise[: (17, 1000, 33)[t], : (1000, 17, 33)[t]], 3))


def test_an_outage_does_not_count_towards_a_frozen_picture():
    stillness, still = Stillness(), np.full((96, 160, 3), 90, np.uint8)
    frozen = [t for t in (0, *range(60, 90, 2)) if stillness.frozen(Frame.from_bgr(still, t))]
    assert frozen[0] == 76
