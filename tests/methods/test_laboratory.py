import numpy as np
import pytest

from benchmarks.laboratory.horn_schunck import coherence, horn_schunck
from benchmarks.laboratory.scenes import Conditions
from benchmarks.laboratory.trials import matched_shift, measure_flows, separation


def test_horn_schunck_recovers_a_shift():
    y, x = np.mgrid[:48, :48]
    before, after = (np.uint8(128 + 60 * np.sin((x - dx) / 3) + 60 * np.sin(y / 3)) for dx in (0, 0.5))
    flow = horn_schunck(before, after)[:, 8:-8, 8:-8]
    assert flow.mean(axis=(1, 2)) == pytest.approx((0.5, 0), abs=0.03)
    assert coherence(flow) == pytest.approx((1, 1), abs=0.02)


def test_features_that_say_nothing_score_as_chance():
    assert separation(np.random.default_rng(0).normal(size=(2, 100, 5, 2))) == pytest.approx(0.5, abs=0.06)


def test_omt_and_nsd_tell_the_flame_from_its_moving_picture():
    conditions = Conditions(size=70)
    assert separation(measure_flows(conditions, matched_shift(conditions), pairs=5).omt_nsd) >= 0.9
