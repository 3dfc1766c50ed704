"""The kinds of training example, and how much each weighs."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from edge.frame import Floats

_FREEDOM = 15.0  # the inverse of the penalty on weights, for examples that weigh one in all


class ExampleKind(IntEnum):
    CLEAR = 0
    STAGED_CLEAR = 1  # through the camera model
    PHOTO_CLEAR = 2
    FLAME = 3
    STAGED_FLAME = 4
    PASTED_FLAME = 5
    PHOTO_FLAME = 6

    @property
    def flame(self) -> bool:
        return self >= ExampleKind.FLAME


def weighted(
    kinds: Sequence[ExampleKind], scenes: Sequence[str], shares: Mapping[ExampleKind, float]
) -> NDArray[np.float64]:
    """Each kind takes its share. Within a kind, a scene weighs as the root of its number of examples."""
    numbers, weights = np.unique(scenes, return_inverse=True)[1], np.zeros(len(kinds))
    for kind, share in shares.items():
        if (chosen := np.equal(kinds, kind)).any():
            evened = np.bincount(numbers[chosen])[numbers[chosen]] ** -0.5
            weights[chosen] = share * evened / evened.sum()
    return np.asarray(weights / weights.sum())


def fit_reader(descriptions: Floats, flame: NDArray[np.bool_], weights: NDArray[np.float64]) -> Floats:
    """Weights that turn the backbone's description into log-odds. The last is a constant."""
    scaler = StandardScaler().fit(descriptions)
    model = LogisticRegression(C=_FREEDOM, max_iter=200)
    model.fit(scaler.transform(descriptions), flame, weights / weights.sum())
    fitted = model.coef_[0] / scaler.scale_
    return np.append(fitted, model.intercept_ - fitted @ scaler.mean_).astype(np.float32)
