"""Fits the methods' classifiers and codebook with scikit-learn, and turns them into plain arrays."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from edge.detect.methods.classifiers import Classifier, Perceptron, Svm
from edge.detect.methods.codebook import Codebook
from edge.detect.methods.surf import describe
from edge.frame import Floats, Picture

WORDS = 500
CODEBOOK_PICTURES = 400
HIDDEN_UNITS = 12
SHAPES_KEPT = 97  # per cent of flames, by each limit of the stability test


class Samples(NamedTuple):
    features: NDArray[Any]
    flame: NDArray[np.bool_]
    scene: NDArray[np.intp]

    def take(self, rows: NDArray[Any]) -> "Samples":
        return Samples(self.features[rows], self.flame[rows], self.scene[rows])

    def draw(self, count: int) -> "Samples":
        """Up to `count`, half of them flame, taken from the scenes in turn so that no long clip rules."""
        order = np.random.default_rng(0).permutation(len(self.flame))
        drawn = []
        for kind in (False, True):
            rows = order[self.flame[order] == kind]
            turns = np.zeros(len(rows), int)
            for scene in np.unique(self.scene[rows]):
                own = self.scene[rows] == scene
                turns[own] = np.arange(own.sum())
            drawn.append(rows[np.argsort(turns, kind="stable")[: count // 2]])
        return self.take(np.concatenate(drawn))


def fit_network(samples: Samples) -> Perceptron:
    mean, spread = samples.features.mean(axis=0), samples.features.std(axis=0) + 1e-6
    network = MLPClassifier([HIDDEN_UNITS], "tanh", solver="lbfgs", alpha=10.0, max_iter=150, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is meant
        network.fit((samples.features - mean) / spread, samples.flame)
    hidden = network.coefs_[0] / spread[:, None]
    arrays = (
        hidden,
        network.intercepts_[0] - mean @ hidden,
        network.coefs_[1][:, 0],
        network.intercepts_[1][0],
    )
    return Perceptron(*(np.asarray(array, np.float32) for array in arrays))


def fit_svm(samples: Samples, *, standardise: bool, gamma: float, cost: float) -> Svm:
    """`gamma` is in units of the samples' total variance."""
    features = samples.features
    scale = 1 / (features.std(axis=0) + 1e-6) if standardise else np.ones(features.shape[1])
    scale = np.asarray(scale * np.sqrt(gamma / max((features * scale).var(axis=0).sum(), 1e-9)), np.float32)
    scaled = features * scale
    machine = SVC(C=cost, kernel="precomputed", class_weight="balanced")
    machine.fit(rbf_kernel(scaled, gamma=1), samples.flame)
    arrays = scale, scaled[machine.support_].T, machine.dual_coef_[0], machine.intercept_[0]
    return Svm(*(np.asarray(array, np.float32, order="C") for array in arrays))


def fit_calibrated(fit: Callable[[Samples], Classifier], samples: Samples) -> Classifier:
    """Fit, then rescale to log-odds by how such a classifier scores scenes that it has not seen."""
    classifier = fit(samples)
    scores = np.array([classifier.log_odds(row) for row in samples.features])
    splits = min(3, *(len(np.unique(samples.scene[samples.flame == kind])) for kind in (False, True)))
    if splits > 1:
        for seen, unseen in StratifiedGroupKFold(splits).split(*samples):
            if len(np.unique(samples.flame[seen])) == 2:
                partial = fit(samples.take(seen))
                scores[unseen] = [partial.log_odds(row) for row in samples.features[unseen]]
    line = LogisticRegression(class_weight="balanced").fit(scores[:, None], samples.flame)
    slope, offset = max(line.coef_[0, 0], 1e-3), line.intercept_[0]
    return classifier._replace(
        weights=np.asarray(classifier.weights * slope, np.float32),
        bias=np.asarray(classifier.bias * slope + offset, np.float32),
    )


def fit_codebook(pictures: Picture) -> Codebook:
    """k-means on the pictures' descriptors. The kernel's width is a typical descriptor's miss, halved."""
    descriptors = np.concatenate([describe(picture) for picture in pictures])
    count = min(WORDS, len(np.unique(descriptors, axis=0)))
    means = KMeans(count, init="random", n_init=1, max_iter=50, random_state=0).fit(descriptors)
    bandwidth = max(np.sqrt(means.inertia_ / len(descriptors)) / 2, 0.01)
    return Codebook(np.ascontiguousarray(means.cluster_centers_.T, np.float32), float(bandwidth))


def shape_limits(samples: Samples) -> Floats:
    flames = samples.features[samples.flame]
    limits = (
        np.percentile(flames.max(axis=1), 100 - SHAPES_KEPT),
        np.percentile(flames.min(axis=1), SHAPES_KEPT),
    )
    return np.array(limits, np.float32)
