"""Matching, stillness and focus on real footage, which is noisier and blanker than the simulated yard."""

import itertools

import cv2
import numpy as np
import pytest

from edge.capture.video import read_video
from edge.frame import Frame, resize
from edge.learn.corpus import read_clips
from edge.ptz.feed import same_view
from edge.ptz.geometry import Lens, Mapping, ZoomLens, half_width, to_points
from edge.ptz.matching import align
from edge.ptz.zoom_verification import sharpness

# Each clip stands for 30° of a wide picture, and a fifth of a later frame for the zoom picture.
MAPPING = Mapping(
    Lens(1 / half_width(30)), ZoomLens((1, 10), (half_width(30), half_width(30) / 10)), (0, 0, 0), 0
)


@pytest.fixture(scope="module")
def moments(corpus):
    """From each of many scenes, two frames a moment apart."""
    clips = {clip.scene: clip for clip in read_clips(corpus) if clip.fixed and not clip.cuts}
    return [list(itertools.islice(read_video(clip.path), 5, 10, 4)) for clip in list(clips.values())[1::4]]


def test_the_right_place_is_mostly_found_and_a_wrong_one_seldom(moments):
    found, mistaken = [], []
    for (earlier, later), (x, y) in itertools.product(moments, [(0.3, 0.6), (0.7, 0.45)]):
        width, height = later.width, later.height
        wide = Frame.from_bgr(resize(earlier.bgr(), (320, round(320 * height / width))), 0)
        part = cv2.getRectSubPix(later.bgr(), (width // 5, height // 5), (x * width - 0.5, y * height - 0.5))
        zoom = Frame.from_bgr(cv2.convertScaleAbs(part, alpha=0.8, beta=15), 0)
        true = MAPPING.towards(MAPPING.wide_rays(to_points((x, y), width / height)), 5)
        seen = align(wide, zoom, MAPPING, true._replace(pan=true.pan + 1), 4)
        found.append(seen is not None and seen.angle_to(true) < 0.3)
        mistaken.append(align(wide, zoom, MAPPING, true._replace(pan=-true.pan), 4) is not None)
    assert np.mean(found) > 0.7
    assert np.mean(mistaken) < 0.05


def test_a_moving_camera_is_told_from_a_moving_scene(moments):
    panned = [Frame.from_bgr(np.roll(later.bgr(), later.width // 50, axis=1), 0) for _, later in moments]
    assert np.mean([same_view(earlier, later) is True for earlier, later in moments]) > 0.85
    assert not any(same_view(earlier, moved) for (earlier, _), moved in zip(moments, panned, strict=True))


def test_focus_is_told_from_blur(moments):
    pictures = [later.bgr((640, 360)) for _, later in moments]
    assert np.mean([sharpness(Frame.from_bgr(picture, 0)) > 1.8 for picture in pictures]) > 0.9
    assert (
        max(sharpness(Frame.from_bgr(cv2.GaussianBlur(picture, (0, 0), 5), 0)) for picture in pictures) < 1.8
    )
