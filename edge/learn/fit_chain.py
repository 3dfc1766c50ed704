"""Fits the Markov chain's memory function."""

from collections import deque
from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.optimize import nnls

from edge.detect.chain import ORDER
from edge.detect.forest import Forest
from edge.frame import Floats
from edge.learn.patches import followed, is_flame, shares
from edge.learn.takes import Take

_FRAMES = 45  # of each clip


def chain_moments(take: Take, forest: Forest) -> Floats:
    """Mean products of a patch's last outputs and its true state, over patches that the forest stirred.

    The forest should not have met the clip: one that has needs no memory to be right.
    """
    past: deque[Floats] = deque(maxlen=ORDER)
    rows = [np.empty((0, ORDER + 1), np.float32)]
    for features, truth in islice(followed(take), _FRAMES):
        past.appendleft(np.divide(forest.score(features).ravel(), 255, dtype=np.float32))
        if len(past) == ORDER and truth:
            level = features.levels[0]
            flame = is_flame(truth.flame, level)
            known = (flame | (shares(truth.clear, level) == 1)) & (np.max(past, axis=0) > 0.3)
            rows.append(np.column_stack([np.transpose(past), flame])[known])
    table = np.concatenate(rows)
    return np.asarray(table.T @ table / (len(table) + 100), np.float32)


def fit_memory(moments: Sequence[Floats]) -> Floats:
    """The weights, none negative and summing to one, that best predict the true state."""
    total = np.array(moments, np.float64).sum(0)
    root = np.linalg.cholesky(total[:-1, :-1] + 1e-6 * np.eye(ORDER))
    memory = nnls(root.T, np.linalg.solve(root, total[:-1, -1]))[0] + 1e-9
    return np.asarray(memory / memory.sum(), np.float32)
