import cv2
import numpy as np
import pytest

from edge.detect.methods.codebook import Codebook
from edge.detect.methods.surf import describe
from edge.detect.methods.words import WordsScene, instability, wavers
from edge.frame import Frame
from edge.learn.methods.colours import brightness_thresholds

Y, X = np.mgrid[:45, :45]
MIDDLE = 12  # of the 25 patches, and the one whose window lies wholly inside


def described(levels):
    return describe(np.dstack([levels] * 3).astype(np.uint8))


@pytest.mark.parametrize(
    ("ramp", "sums"), [(3 * X, (1, 0, 1, 0)), (200 - 3 * Y, (0, -1, 0, 1)), (X + 2 * Y, (1, 2, 1, 2))]
)
def test_surf_of_a_ramp_is_its_slope_under_a_gaussian(ramp, sums):
    gaussian = np.exp(-((np.arange(20) - 9.5) ** 2) / (2 * 3.3**2)).reshape(4, 5).sum(axis=1)
    expected = np.outer(np.outer(gaussian, gaussian), sums).ravel()
    assert described(ramp)[MIDDLE, :64] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_surf_ignores_brightness_and_contrast():
    texture = np.random.default_rng(0).integers(0, 100, X.shape)
    assert described(2 * texture + 30)[:, :64] == pytest.approx(described(texture)[:, :64], abs=1e-5)


def test_stripes_cancel_in_the_signed_sums_only():
    dx, _, magnitude, _ = described(X // 3 % 2 * 200)[MIDDLE, :64].reshape(16, 4).T
    assert np.abs(dx).sum() < 0.5 * magnitude.sum()


def test_each_patch_has_its_own_lab_histogram():
    picture = np.zeros((9, 18, 3), np.uint8)
    picture[:3, 9:] = (0, 0, 255)  # L, a and b of 136, 208 and 195
    black, red = describe(picture)[:, 64:].reshape(2, 3, 8)
    assert black[[0, 1, 2], [0, 4, 4]] == pytest.approx(1, abs=1e-5)
    assert red[[0, 1, 2], [4, 6, 6]] == pytest.approx(1 / 3, abs=1e-5)


def test_each_descriptor_shares_one_vote_among_its_ten_nearest_words():
    random = np.random.default_rng(0)
    words, descriptors = random.random((88, 500), np.float32), random.random((7, 88), np.float32)
    distances = np.linalg.norm(descriptors[:, :, None] - words, axis=1)
    weights = np.exp(-(distances**2) / 2) * (distances <= np.sort(distances)[:, 9:10])
    expected = (weights / weights.sum(axis=1, keepdims=True)).mean(axis=0)
    assert Codebook(words, 1.0).histogram(descriptors) == pytest.approx(expected, abs=1e-5)


def test_a_blob_becomes_500_words_and_96_colours():
    random = np.random.default_rng(0)
    codebook = Codebook(random.random((88, 500), np.float32), 0.01)
    shares = codebook.encode(random.integers(0, 256, (54, 54, 3), np.uint8)) ** 2
    assert (len(shares), shares[:500].sum(), shares[500:].sum()) == pytest.approx((596, 1, 1))


def discs(circles):
    return np.stack([cv2.circle(np.zeros((40, 40), np.uint8), (x, 20), r, 1, -1) for x, r in circles])


def test_instability_is_spread_over_mean():
    masks = np.zeros((2, 20, 20), np.uint8)
    masks[0, 8:12, 8:12] = masks[1, 6:14, 6:14] = 1
    assert instability(masks) == pytest.approx([8 / 24, 24 / 40, 24 / 40])


def test_a_shape_that_sways_changes_its_quadrants_alone():
    perimeter, area, quadrants = instability(discs([(15, 6), (25, 6)]))
    assert (perimeter, area) == (0, 0)
    assert quadrants > 0.8


def test_flame_lies_between_a_lamp_and_a_passing_light():
    limits = np.array([0.05, 1.0])
    assert not wavers(instability(discs([(20, 8)] * 25)), limits)
    assert wavers(instability(discs([(20, 7 + n % 3) for n in range(25)])), limits)
    assert not wavers(instability(discs([(20 * n - 460, 8) for n in range(25)])), limits)


def test_the_brightness_threshold_follows_the_background():
    pixels = np.repeat(np.uint8([100, 180]), 20 * 3).reshape(40, 1, 3)
    thresholds = brightness_thresholds(pixels, np.repeat([0, 2], 20))
    assert thresholds[[0, 2, 3]].tolist() == [100, 180, 180]
    for background, expected in ((20, 100), (130, 0)):
        scene, picture = WordsScene(thresholds), np.full((40, 40, 3), background, np.uint8)
        picture[:5, :5] = 255  # bright, but part of the background
        scene.see(Frame.from_bgr(picture, 0), picture)
        picture[20:30, 20:30] = 160
        assert scene.see(Frame.from_bgr(picture, 0.1), picture).sum() == expected
