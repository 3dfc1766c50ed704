import cv2
import numpy as np
import pytest

from edge.detect.methods.dynamics import COLOUR_STEP, DynamicsScene, irregularity, wavelet_energy
from edge.detect.methods.memory import Ring, RunningMedian
from edge.detect.methods.pictures import find_blobs
from edge.frame import Frame
from edge.learn.methods.colours import BANDWIDTH, colour_density

ORANGE = (36, 140, 228)


def test_the_background_settles_on_the_median_and_not_the_mean():
    median = RunningMedian()
    for n in range(900):
        median.moving(np.full((4, 4, 3), (250, 40, 60)[n % 3], np.uint8), n / 30)
    assert median.background.mean() == pytest.approx(60, abs=2)


@pytest.mark.parametrize("fps", [5, 15, 30])
def test_a_change_stands_out_for_the_same_time_at_any_frame_rate(fps):
    median, lit = RunningMedian(), np.full((4, 4, 3), 106, np.uint8)
    assert not median.moving(0 * lit, 0).any()
    frames = sum(median.moving(lit, n / fps).all() for n in range(1, 10 * fps))
    assert frames / fps == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(("fps", "kept"), [(15, 25), (5, 9)])
def test_the_window_is_in_seconds(fps, kept):
    ring = Ring(25)
    slots = [ring.advance(n / fps) for n in range(60)]
    assert ring.recent().tolist() == slots[-kept:]


def test_the_colour_table_is_the_kernel_density():
    samples = np.random.default_rng(0).integers(12, 18, (200, 3))
    table = colour_density(samples * COLOUR_STEP)
    cells = np.array([(15, 15, 15), (11, 14, 18), (17, 12, 13)])
    exact = np.exp(-(((cells[:, None] - samples) * COLOUR_STEP) ** 2).sum(axis=2) / (2 * BANDWIDTH**2)).sum(
        axis=1
    )
    baked = table[tuple(cells.T)]
    assert baked / baked[0] == pytest.approx(exact / exact[0], rel=0.01)
    assert (table[tuple(samples.T)] > 1).mean() == pytest.approx(0.9, abs=0.02)


def test_irregularity_is_the_mean_turn_of_the_outline():
    square = np.pad(np.ones((11, 11), np.uint8), 2)
    assert irregularity(square) == pytest.approx(4 * 2 / 40)  # four right angles in forty steps
    assert irregularity(np.pad(np.ones((1, 2), np.uint8), 2)) == 4  # there and back
    assert irregularity(0 * square) == 0
    comb = square.copy()
    comb[2, ::2] = 0
    assert irregularity(comb) > 2 * irregularity(square)


def test_wavelet_energy_is_the_three_detail_bands():
    red = np.random.default_rng(0).integers(0, 256, (9, 12), np.uint8)
    low, high = np.array([0.5, 0.5]), np.array([0.5, -0.5])
    bands = [
        cv2.sepFilter2D(red, cv2.CV_64F, *pair, anchor=(0, 0))
        for pair in ((low, high), (high, low), (high, high))
    ]
    assert wavelet_energy(red)[:-1, :-1] == pytest.approx(np.square(bands).sum(axis=0)[:-1, :-1], abs=1)


def test_features_of_stripes_that_light_every_fifth_frame():
    density = np.zeros((32, 32, 32), np.float32)
    density[tuple(np.array(ORANGE) // COLOUR_STEP)] = 3
    scene, dark = DynamicsScene(density), np.zeros((40, 40, 3), np.uint8)
    lit = dark.copy()
    lit[10:30, 10:30:2] = ORANGE
    lit[:5, :5] = (255, 0, 0)  # moves, but is no flame's colour
    for n in range(100):
        picture = lit if n % 5 == 4 else dark
        candidates = scene.see(Frame.from_bgr(picture, n / 15), picture)
    (blob,) = find_blobs(candidates)
    assert blob.box == pytest.approx((10 / 40, 10 / 40, 29 / 40, 30 / 40))
    colour, _, energy, variance, flicker = scene.features(blob)
    energies = np.array([(228 / 2) ** 2] * 19 + [3 * (228 / 4) ** 2])  # down a stripe
    assert np.expm1(colour) == pytest.approx(3)
    assert np.expm1(energy) == pytest.approx(energies.mean(), rel=1e-3)
    assert np.expm1(variance) == pytest.approx(0.2 * 0.8 * np.mean(energies**2), rel=1e-3)
    assert flicker**2 == pytest.approx(10 / 49)
