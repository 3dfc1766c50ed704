"""Fitted classifiers as plain arrays. Each gives the log-odds of flame."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from edge.frame import Floats
from edge.jit import kernel


class Svm(NamedTuple):
    """A support vector machine with the kernel exp(-|x - y|²), on features multiplied by `scale`."""

    scale: Floats
    support: Floats  # one scaled vector a column
    weights: Floats
    bias: Floats

    def log_odds(self, features: Floats) -> float:
        distances = squared_distances(features * self.scale, self.support)
        return float(np.exp(-distances) @ self.weights + self.bias)


class Perceptron(NamedTuple):
    """One hidden layer of tanh units."""

    hidden_weights: Floats
    hidden_bias: Floats
    weights: Floats
    bias: Floats

    def log_odds(self, features: Floats) -> float:
        return float(np.tanh(features @ self.hidden_weights + self.hidden_bias) @ self.weights + self.bias)


Classifier = TypeVar("Classifier", Svm, Perceptron)


def pack(classifier: Svm | Perceptron) -> dict[str, Floats]:
    return {f"alone_{name}": array for name, array in classifier._asdict().items()}


def unpack(kind: type[Classifier], arrays: Mapping[str, NDArray[Any]]) -> Classifier:
    return kind(*(np.asarray(arrays[f"alone_{name}"], np.float32, order="C") for name in kind._fields))


def score(log_odds: float, threshold: float) -> float:
    """0 to 1, and 0.5 at the threshold. Several blobs are tried in each frame, so even odds may not do."""
    return float(0.5 + 0.5 * np.tanh((log_odds - threshold) / 2))


@kernel
def squared_distances(point: Floats, columns: Floats) -> Floats:
    distances = np.zeros(columns.shape[1], np.float32)
    for axis in range(len(point)):
        value, row = point[axis], columns[axis]
        for i in range(len(distances)):
            distances[i] += (row[i] - value) * (row[i] - value)
    return distances
