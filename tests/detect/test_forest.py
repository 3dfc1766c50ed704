from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from edge import FlamewatchError
from edge.detect.blobs import find_blobs
from edge.detect.chain import ORDER, Chain
from edge.detect.forest import Forest
from edge.learn.fit_chain import fit_memory
from edge.learn.fit_forest import flatten
from edge.learn.fit_gate import fit_gate
from tests.detect.test_features import follow, footage, table


@pytest.fixture(scope="module")
def rows(features):
    return np.concatenate([table(features, level) for level in features.levels])


@pytest.fixture(scope="module")
def gate(rows):
    return fit_gate(np.tile(rows, (8, 1)), np.tile(rows[:, 4] > rows[:, 6] + 20, 8))


@pytest.fixture(scope="module")
def features():
    return follow(list(footage(320, 192)))


@pytest.fixture(scope="module")
def model(features):
    rows = table(features, features.levels[0])
    flame = rows[:, 4] + 3 * rows[:, 19] + np.random.default_rng(0).normal(0, 30, len(rows)) > rows[:, 6] + 60
    return RandomForestClassifier(8, max_depth=7, random_state=0).fit(rows, flame)


def test_flat_trees_decide_as_scikit_learn_does(features, model):
    rows = np.concatenate([table(features, level) for level in features.levels])
    # Values that sit exactly on a threshold are where a rounding slip would show.
    for row, tree in enumerate(estimator.tree_ for estimator in model.estimators_):
        rows[row, tree.feature[0]] = tree.threshold[0]
    expected = model.predict_proba(rows)[:, 1]
    assert 0.1 < np.mean(expected > 0.5) < 0.9
    np.testing.assert_allclose(flatten(model).predict(rows), expected, atol=1e-6)


def test_the_score_map_is_the_highest_of_all_sizes_that_pass_the_gate(features, model, gate):
    expected = np.zeros((24, 40))
    for level in features.levels:
        rows, span = table(features, level), level.size // 8
        passed = gate.margins(rows) >= 0
        scores = (model.predict_proba(rows)[:, 1] * passed).reshape(level.sums.shape[1:])
        expected = np.maximum(expected, scores.repeat(span, 0).repeat(span, 1))
    np.testing.assert_allclose(replace(flatten(model), gate=gate).score(features), 255 * expected, atol=0.51)


def test_the_gate_passes_what_is_wanted_at_every_size_and_little_else(rows, gate):
    wanted, passed = rows[:, 4] > rows[:, 6] + 20, gate.margins(rows) >= 0
    assert passed[wanted].mean() >= 0.98 and passed[wanted & (rows[:, 22] == 8)].mean() >= 0.98
    assert passed[~wanted].mean() < 0.2


def test_leaving_early_gives_zero_or_the_whole_forests_answer(features, model):
    rows, forest = table(features, features.levels[0]), flatten(model)
    whole, early = forest.predict(rows), replace(forest, floors=np.float32([0.2, 0])).predict(rows)
    given_up = early != whole
    assert given_up.any() and not early[given_up].any()
    assert whole[given_up].max() < 0.6


def test_a_stored_forest_is_the_same_forest(features, model, gate, tmp_path):
    forest = replace(flatten(model), gate=gate)
    forest.save(tmp_path / "forest.npz")
    assert np.array_equal(Forest.load(tmp_path / "forest.npz").score(features), forest.score(features))


def test_a_newer_or_damaged_model_is_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", format=2)
    (tmp_path / "damaged.npz").write_bytes(b"PK\3\4 cut short")
    for name, cause in (("newer", "newer Flamewatch"), ("damaged", "damaged"), ("missing", "No such file")):
        with pytest.raises(FlamewatchError, match=cause):
            Forest.load(tmp_path / f"{name}.npz")


def test_the_chain_is_the_additive_markov_chain():
    random = np.random.default_rng(0)
    memory, outputs = random.dirichlet(np.ones(ORDER)), random.integers(0, 256, (40, 3, 5), np.uint8)
    outputs[:, 0, 0] = 255
    chain, mean = Chain(memory, 15), outputs.mean()
    for scores in outputs:
        recalled = chain.update(scores, 1)
    expected = mean + np.tensordot(memory, outputs[: -ORDER - 1 : -1] - mean, 1)
    np.testing.assert_allclose(recalled, expected, atol=2.5)
    assert recalled[0, 0] == 255


def test_a_slow_source_fills_the_chains_memory_in_the_same_time():
    fast, slow = (Chain(np.full(ORDER, 1 / ORDER), 1) for _ in range(2))
    scores = np.uint8([[200]])
    assert [fast.update(scores, 1) for _ in range(6)][-1] == [slow.update(scores, 3) for _ in range(2)][-1]


def test_the_memory_function_is_recovered():
    random = np.random.default_rng(0)
    memory = 0.6 ** np.arange(ORDER) * 0.4
    past = random.uniform(size=(5000, ORDER))
    rows = np.column_stack([past, past @ memory])
    np.testing.assert_allclose(fit_memory([rows.T @ rows / len(rows)]), memory, atol=1e-3)


def test_near_patches_are_one_blob_and_far_ones_two():
    scores = np.zeros((10, 20), np.uint8)
    scores[2:4, 1:3], scores[5, 2], scores[9, 19], scores[0, 10] = 100, 90, 255, 49
    scores[3, 1] = 200
    assert find_blobs(scores, 50, 0.0).tolist() == [[19, 9, 20, 10, 19, 9, 255], [1, 2, 3, 6, 1, 3, 200]]


def test_two_peaks_in_one_doubtful_field_are_two_blobs_and_the_field_is_none():
    y, x = np.mgrid[:12, :30]
    scores = np.maximum(*(90 - np.hypot(x - at, y - 5) for at in (5, 22))).astype(np.uint8)
    scores[4:7, 4:7], scores[4:7, 21:24] = 240, 190
    assert find_blobs(scores, 45, 0.55)[:, :4].tolist() == [[4, 4, 7, 7], [21, 4, 24, 7]]
    assert len(find_blobs(scores, 45, 0.0)) == 1


def test_the_most_blobs_a_picture_can_hold_are_all_found():
    scores = np.zeros((31, 31), np.uint8)
    scores[::3, ::3] = 255
    assert len(find_blobs(scores, 50, 0.0)) == 11 * 11
