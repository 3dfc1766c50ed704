"""Fits the gate that stands before the forest."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from edge.detect.features import FEATURE_NAMES, FEATURES
from edge.detect.gate import Gate
from edge.frame import Floats

OPEN = Gate(np.zeros((0, FEATURES + 1), np.float32), np.zeros(1, np.float32))
UNITS = 16
_LOSES_PERCENT = 1.0
_EPOCHS = 25
_SIZE = FEATURE_NAMES.index("patch size")


def fit_gate(table: Floats, wanted: NDArray[np.bool_]) -> Gate:
    """It passes nearly all wanted rows of each patch size, so small flames are not traded for large ones."""
    if wanted.all() or not wanted.any():
        return OPEN
    mean, scale = table.mean(0, np.float64).astype(np.float32), table.std(0) + np.float32(0.01)
    model = MLPClassifier(
        (UNITS,), batch_size=min(512, len(table)), learning_rate_init=0.01, max_iter=_EPOCHS, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # that it was stopped before it converged
        model.fit((table - mean) / scale, wanted)
    weights = model.coefs_[0].T / scale
    gate = Gate(
        np.ascontiguousarray(np.column_stack([weights, model.intercepts_[0] - weights @ mean]), np.float32),
        np.append(model.coefs_[1], model.intercepts_[1]).astype(np.float32),
    )
    margins, sizes = gate.margins(table[wanted]), table[wanted, _SIZE]
    least = min(np.percentile(margins[sizes == size], _LOSES_PERCENT) for size in np.unique(sizes))
    gate.output[-1] -= least - 0.01  # clear of rounding, should many rows be alike
    return gate
