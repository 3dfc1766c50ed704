"""The patch forest as it would be written without numba: whole-picture OpenCV calls and scikit-learn.

It has the same features, patch sizes, trees and memory function as `edge.detect.proposer.PatchForest`.
"""

from collections import deque

import cv2
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._tree import NODE_DTYPE, Tree

from edge.detect.features import CROSSING_FRAMES, CROSSING_THRESHOLDS, FEATURES, MOTION_FRAMES, PATCH_SIZES
from edge.detect.sums import PATCH, RED_THRESHOLD, SATURATION_THRESHOLD

# The least saturation that each level of red must have.
_SATURATION = np.ceil((255 - np.arange(256)) * SATURATION_THRESHOLD / RED_THRESHOLD).astype(np.uint8)


def as_scikit_learn(forest):
    """The shipped trees in a RandomForestClassifier, without the padding that makes them complete."""
    model = RandomForestClassifier(len(forest.leaves)).fit(np.eye(FEATURES), np.arange(FEATURES) % 2)
    for estimator, *tree in zip(
        model.estimators_, forest.features, forest.thresholds, forest.leaves, strict=True
    ):
        estimator.tree_ = Tree(FEATURES, np.array([2], np.intp), 1)
        estimator.tree_.__setstate__(_tree_state(*tree))
    return model


def _tree_state(features, thresholds, leaves):
    nodes, shares = [], []

    def add(node, below):
        index = len(nodes)
        nodes.append((-1, -1, -2, -2))
        shares.append(below[0])
        if np.ptp(below):
            left, right = (add(2 * node + side, half) for side, half in enumerate(np.split(below, 2)))
            nodes[index] = (left, right, features[node], thresholds[node])
        return index

    add(1, leaves)
    table = np.zeros(len(nodes), NODE_DTYPE)
    for name, column in zip(
        ("left_child", "right_child", "feature", "threshold"), zip(*nodes, strict=True), strict=True
    ):
        table[name] = column
    values = np.array([[[1 - share, share]] for share in shares], np.float64)
    return {
        "max_depth": int(np.log2(len(leaves))),
        "node_count": len(nodes),
        "nodes": table,
        "values": values,
    }


def _means(picture, size):
    rows, columns = picture.shape[0] // size, picture.shape[1] // size
    return cv2.resize(picture[: rows * size, : columns * size], (columns, rows), interpolation=cv2.INTER_AREA)


class Baseline:
    """With a `gate`, scikit-learn too is spared the patches that Flamewatch's forest skips."""

    def __init__(self, model, memory, gate=None):
        self._model, self._memory, self._gate = model, memory, gate
        self._pictures = deque(maxlen=MOTION_FRAMES)
        self._contrasts = {}
        self._crossings = {size: deque(maxlen=CROSSING_FRAMES) for size in PATCH_SIZES}
        self._scores = deque(maxlen=len(memory))

    def update(self, i420, luma):
        """The chain's output for each smallest patch, 0 to 255."""
        rgb = cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420)
        levels = list(self._features(rgb, luma))
        table = np.concatenate([level.reshape(-1, FEATURES) for level in levels])
        asked = self._gate.margins(table) >= 0 if self._gate else slice(None)
        flame = np.zeros(len(table), np.float32)
        if len(rows := table[asked]):
            flame[asked] = self._model.predict_proba(rows)[:, 1]
        scores = np.zeros(levels[0].shape[:2], np.float32)
        for level, size in zip(levels, PATCH_SIZES, strict=True):
            own, flame = np.split(flame, [level[..., 0].size])
            spread = own.reshape(level.shape[:2]).repeat(size // PATCH, 0).repeat(size // PATCH, 1)
            covered = scores[: spread.shape[0], : spread.shape[1]]
            np.maximum(covered, spread, out=covered)
        self._scores.appendleft(scores)
        return 255 * np.tensordot(self._memory[: len(self._scores)], self._scores, 1)

    def _features(self, rgb, luma):
        red, green, blue = cv2.split(rgb)
        hue, saturation, _ = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
        rules = [
            cv2.compare(red, RED_THRESHOLD, cv2.CMP_GT),
            cv2.compare(red, green, cv2.CMP_GT) & cv2.compare(green, blue, cv2.CMP_GT),
            cv2.compare(saturation, cv2.LUT(red, _SATURATION), cv2.CMP_GE),
            ~cv2.inRange(hue, 36, 144),
        ]
        motion = cv2.absdiff(rgb, self._pictures[0] if self._pictures else rgb)
        self._pictures.append(rgb)
        colour = rgb.astype(np.float32)
        means = [
            _means(cv2.merge(rules), PATCH).astype(np.float32) / 255,
            _means(colour, PATCH),
            _means(cv2.multiply(colour, colour), PATCH),
            _means(motion.astype(np.float32), PATCH) / MOTION_FRAMES,
        ]
        quarters = _means(luma.astype(np.float32), PATCH // 2)
        for size in PATCH_SIZES:
            counts, mean, square, moved = means
            sizes = np.full(mean.shape[:2], size, np.float32)
            yield np.dstack([counts, mean, square - mean**2, self._cross(quarters, size), moved, sizes])
            means, quarters = [_means(part, 2) for part in means], _means(quarters, 2)

    def _cross(self, quarters, size):
        even = quarters[: len(quarters) // 2 * 2, : quarters.shape[1] // 2 * 2]
        a, b, c, d = even[::2, ::2], even[::2, 1::2], even[1::2, ::2], even[1::2, 1::2]
        contrasts = np.dstack([a + c - b - d, a + b - c - d, a + d - b - c]) / 2
        change = abs(contrasts - self._contrasts.get(size, contrasts))
        self._contrasts[size] = contrasts
        self._crossings[size].append(np.dstack([change > limit for limit in CROSSING_THRESHOLDS]))
        return np.sum(self._crossings[size], 0, np.uint8)
