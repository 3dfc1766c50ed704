import numpy as np
import pytest
from sklearn.svm import SVC

from edge.detect.methods.classifiers import Svm, pack, unpack
from edge.detect.store import load_arrays, save_arrays
from edge.learn.methods.fitting import Samples, fit_calibrated, fit_network, fit_svm


def two_clouds(seed, count=1200):
    """Unit Gaussians 2 apart in the first feature, whose true log-odds are twice that feature."""
    random = np.random.default_rng(seed)
    flame = np.arange(count) % 2 == 1
    features = random.normal(size=(count, 2)) + np.outer(2 * flame - 1, (1, 0))
    return Samples((features * (1, 50) + (0, 300)).astype(np.float32), flame, random.integers(9, size=count))


def svm(samples):
    return fit_svm(samples, standardise=True, gamma=0.2, cost=1.0)


def scores(classifier, features):
    return np.array([classifier.log_odds(row) for row in np.asarray(features, np.float32)])


def test_a_stored_svm_decides_as_scikit_learn_does(tmp_path):
    samples, unseen = two_clouds(0), two_clouds(1, 50).features
    save_arrays(tmp_path / "svm.npz", **pack(svm(samples)))
    stored = unpack(Svm, load_arrays(tmp_path / "svm.npz"))
    spread = samples.features.std(axis=0)
    reference = SVC(gamma=0.2 / 2).fit(samples.features / spread, samples.flame)
    assert scores(stored, unseen) == pytest.approx(reference.decision_function(unseen / spread), abs=0.02)


@pytest.mark.parametrize("fit", [svm, fit_network])
def test_calibrated_scores_are_the_true_log_odds(fit):
    classifier = fit_calibrated(fit, two_clouds(0))
    assert scores(classifier, [(-0.5, 300), (0, 300), (0.5, 300)]) == pytest.approx([-1, 0, 1], abs=0.35)


def test_a_long_clip_does_not_crowd_out_a_short_one():
    scene = np.array([0] * 1000 + [1] * 10 + [2] * 1000)
    drawn = Samples(np.zeros((len(scene), 1)), scene == 2, scene).draw(40)
    assert np.bincount(drawn.scene).tolist() == [10, 10, 20]
