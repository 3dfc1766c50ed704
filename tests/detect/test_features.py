from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.detect.features import FEATURE_NAMES, PatchFeatures
from edge.frame import Colours, Frame
from tests.detect import reference


def footage(width, height, count=12, rate=15):
    """Smooth colours that drift, with noise: every rule and threshold is both met and missed."""
    random = np.random.default_rng(width)
    coarse = random.uniform(-40, 295, (height // 6 + 2, width // 6 + 2, 3))
    for index in range(count):
        coarse += random.normal(0, 14, coarse.shape)
        picture = cv2.resize(coarse, (width, height)) + random.normal(0, 5, (height, width, 3))
        yield Frame.from_bgr(picture.clip(0, 255).astype(np.uint8), index / rate)


def follow(frames):
    features = PatchFeatures(frames[0].width, frames[0].height)
    for frame in frames:
        features.update(frame)
    return features


def table(features, level):
    return features.table(level, range(level.sums[0].size))


@pytest.mark.parametrize(
    ("width", "height", "colours"),
    [
        (16, 16, Colours()),
        (135, 67, Colours()),
        (208, 128, Colours(0.2126, 0.0722, full_range=True)),
        (2200, 17, Colours(0.2126, 0.0722)),
    ],
)
def test_every_feature_at_every_size_matches_the_reference(width, height, colours):
    frames = [replace(frame, colours=colours) for frame in footage(width, height)]
    features = follow(frames)
    for level in features.levels:
        ours, expected = table(features, level), reference.features(frames, level.size)
        assert expected.shape[1] == 22
        for column, name in enumerate(FEATURE_NAMES[:22]):
            tolerance = 4.1 if "variance" in name else 1e-4  # squares lose three bits
            np.testing.assert_allclose(ours[:, column], expected[:, column], atol=tolerance, err_msg=name)


@pytest.mark.parametrize("colours", [Colours(), Colours(0.2126, 0.0722), Colours(full_range=True)])
def test_whole_number_colours_are_within_three_levels_of_exact_ones(colours):
    y, u, v = np.random.default_rng(0).integers(0, 256, (3, 64, 64), np.uint8)
    frame = Frame((y.repeat(2, 0).repeat(2, 1), u, v), 128, 0, colours)
    exact = np.stack([y, u, v, np.ones_like(y)], -1) @ colours.matrix().T
    assert abs(reference.rgb(frame)[::2, ::2] - exact.clip(0, 255)).max() <= 3


def test_a_frame_gives_back_the_colours_it_was_made_from():
    picture = np.full((17, 21, 3), (30, 140, 240), np.uint8)
    assert abs(Frame.from_bgr(picture, 0).bgr().astype(int) - picture).max() <= 2


def test_padding_beyond_the_width_is_ignored():
    frames = list(footage(72, 40))
    padded = [
        replace(f, planes=tuple(np.pad(p, ((0, 0), (0, 24)), constant_values=255) for p in f.planes))
        for f in frames
    ]
    ours, theirs = follow(frames), follow(padded)
    assert np.array_equal(table(ours, ours.levels[0]), table(theirs, theirs.levels[0]))


@pytest.mark.parametrize("rate", [5, 10, 15])
def test_motion_and_crossings_span_the_same_time_at_any_rate(rate):
    frames = []
    for index in range(2 * rate):
        luma = np.full((16, 16), round(20 + 60 * index / rate), np.uint8)
        luma[:, :4] += np.uint8(40 * (index % 2))
        frames.append(
            Frame((luma, *np.full((2, 8, 8), 128, np.uint8)), 16, index / rate, Colours(full_range=True))
        )
    features = follow(frames)
    blinking, brightening = (
        dict(zip(FEATURE_NAMES, row, strict=True)) for row in table(features, features.levels[0])[:2]
    )
    assert blinking["left/right crossings over 18"] == pytest.approx(10)
    assert blinking["top/bottom crossings over 2"] == 0
    assert brightening["red motion"] == pytest.approx(60 / 15)
