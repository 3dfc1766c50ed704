"""Fits the patch forest, with its early exits and its gate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from edge.detect.features import FEATURE_NAMES
from edge.detect.forest import GROUP, Forest
from edge.frame import Floats
from edge.learn.fit_gate import OPEN, fit_gate
from edge.learn.patches import draw

TREES, DEPTH = 24, 11
FLAME_SAMPLES = 30_000
_CLEAR_FOR_EACH_FLAME = 1  # without colour a patch is seldom sure, so the forest is made ready to propose
# The darkest, stillest and bluest flame patches: mislabelled, or cores whose rims are seen anyway.
_DOUBTED_PERCENT = (1.5, 40, 1.5)
_WORTH_KEEPING = 0.3  # early exits spare nearly every patch that the whole forest would score this high
_RED, _GREEN, _BLUE, _MOTION = (
    FEATURE_NAMES.index(name) for name in ("red mean", "green mean", "blue mean", "red motion")
)
_WARM_COUNT, _BRIGHT_COUNT = (
    FEATURE_NAMES.index("red > green > blue"),
    FEATURE_NAMES.index("red over threshold"),
)


def fit_forest(flame_by_scene: Sequence[Floats], clear_by_scene: Sequence[Floats]) -> Forest:
    random = np.random.default_rng(0)
    flame, weights = _pooled(flame_by_scene)
    least = [
        np.percentile(trait, share, weights=weights, method="inverted_cdf")
        for trait, share in zip(_traits(flame).T, _DOUBTED_PERCENT, strict=True)
    ] - np.array([0, 0, 1])  # or grey would sit on the limit of warmth
    weights *= np.all(_traits(flame) >= least, axis=1)
    flame = flame[random.choice(len(flame), FLAME_SAMPLES, p=_evened(weights, _flame_kinds(flame)))]
    clear, weights = _pooled(clear_by_scene)
    plausible = np.all(_traits(clear) >= least, axis=1)
    weights *= plausible
    wanted = _CLEAR_FOR_EACH_FLAME * FLAME_SAMPLES
    first = clear[draw(random, _evened(weights, _clear_kinds(clear)), wanted // 2)]
    # Hard negatives: the other half is what a first, smaller forest takes for flame.
    mistaken = flatten(_classifier(flame[::2], first, 2 * GROUP)).predict(clear)
    hard = clear[draw(random, weights * (mistaken**2 + 1e-4), wanted // 2)]
    forest = flatten(_classifier(flame, np.concatenate([first, hard]), TREES))
    forest = replace(forest, floors=_fit_floors(forest, np.concatenate([flame, hard])))
    # The trees have met only plausible patches, so the gate must also learn to stop the others.
    met, others = np.concatenate([flame, first, hard]), clear[~plausible]
    others = others[draw(random, forest.predict(others) + 0.01, wanted // 4)]
    passes = np.append(forest.predict(met) > 0, np.zeros(len(others), bool))
    return replace(forest, gate=fit_gate(np.concatenate([met, others]), passes))


def _pooled(tables: Sequence[Floats]) -> tuple[Floats, NDArray[np.float64]]:
    """All rows, weighted so that a long or large scene does not drown a small one."""
    return np.concatenate(tables), np.concatenate(
        [np.full(len(table), 1 / (len(table) + 300)) for table in tables]
    )


def _evened(weights: NDArray[np.float64], kinds: NDArray[np.intp]) -> NDArray[np.float64]:
    """Weights under which each kind is drawn about as often. The rarest are not blown up without limit."""
    totals = np.bincount(kinds, weights)
    evened = weights / (totals + 0.3 * totals.mean())[kinds]
    return np.asarray(evened / evened.sum())


def _flame_kinds(table: Floats) -> NDArray[np.intp]:
    """Red, orange, yellow or colourless, each calm, lively or wild."""
    colour = np.digitize(table[:, _GREEN] / (table[:, _RED] + 1), [0.6, 0.82, 0.97])
    return np.asarray(3 * colour + np.digitize(table[:, _MOTION], [3, 9]))


def _clear_kinds(table: Floats) -> NDArray[np.intp]:
    """Fire-coloured or not, moving or still."""
    coloured = (table[:, _WARM_COUNT] > 0.3) & (table[:, _BRIGHT_COUNT] > 0.1)
    return np.asarray(2 * coloured + (table[:, _MOTION] > 1.5), np.intp)


def _traits(table: Floats) -> Floats:
    """How bright, lively and warm each patch is."""
    return np.column_stack([table[:, _RED], table[:, _MOTION], table[:, _RED] - table[:, _BLUE]])


def _classifier(flame: Floats, clear: Floats, trees: int) -> RandomForestClassifier:
    model = RandomForestClassifier(
        trees, max_depth=DEPTH, min_samples_leaf=12, max_samples=0.5, random_state=0
    )
    return model.fit(np.concatenate([flame, clear]), np.arange(len(flame) + len(clear)) < len(flame))


def flatten(model: RandomForestClassifier) -> Forest:
    """The same trees as complete arrays, with no gate or early exit. An early leaf is copied down."""
    width = 1 << model.max_depth
    features = np.zeros((len(model.estimators_), width), np.uint8)
    thresholds, leaves = np.zeros((2, *features.shape), np.float32)
    for index, tree in enumerate(estimator.tree_ for estimator in model.estimators_):
        nodes = np.zeros(1, np.intp)
        while len(nodes) < width:
            row, split = slice(len(nodes), 2 * len(nodes)), tree.children_left[nodes] >= 0
            # scikit-learn compares a float32 with a float64; rounding that down keeps every comparison.
            limit = tree.threshold[nodes].astype(np.float32)
            limit = np.where(limit > tree.threshold[nodes], np.nextafter(limit, np.float32(-np.inf)), limit)
            features[index, row], thresholds[index, row] = tree.feature[nodes] * split, limit * split
            children = np.where(split, [tree.children_left[nodes], tree.children_right[nodes]], nodes)
            nodes = children.T.ravel()
        leaves[index] = tree.value[nodes, 0, 1]
    floors = np.zeros(len(features) // GROUP, np.float32)
    return Forest(features, thresholds, leaves, floors, model.feature_importances_.astype(np.float32), OPEN)


def _fit_floors(forest: Forest, table: Floats) -> Floats:
    kept = table[forest.predict(table) >= _WORTH_KEEPING]
    floors = np.zeros_like(forest.floors)
    for group in range(len(floors) if len(kept) else 0):
        partial = replace(
            forest, leaves=forest.leaves[: GROUP * (group + 1)], floors=forest.floors[: group + 1]
        )
        floors[group] = np.percentile(partial.predict(kept), 0.5)
    return floors
