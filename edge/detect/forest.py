"""The random forest as flat arrays, behind a gate that spares it most patches."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy import float32, uint8, uint16, uint32
from numpy.typing import NDArray

from edge.detect.features import FEATURES, PatchFeatures, describe, flat
from edge.detect.store import load_arrays, save_arrays
from edge.detect.sums import COLOUR, MOTION, Sums
from edge.frame import Floats, Picture
from edge.jit import inline, kernel

GROUP = 4  # trees walked side by side, so that one's memory wait hides behind the others


class Gate(NamedTuple):
    """The least a patch must show, as means over its pixels, to be worth the forest."""

    red: float
    red_motion: float  # |red now − red then|, not yet divided by the number of frames
    red_over_blue: float


@dataclass(frozen=True, slots=True)
class Forest:
    """Every tree is complete: node n has children 2n and 2n + 1, so a walk needs no pointers or branches."""

    features: NDArray[uint8]  # [tree, node]
    thresholds: Floats  # [tree, node]; greater goes right
    leaves: Floats  # [tree, leaf]: the share of flame
    floors: Floats  # after each group of trees, a patch whose mean so far is lower is given up
    gate: Gate
    importances: Floats

    @classmethod
    def load(cls, path: Path) -> "Forest":
        stored = load_arrays(path)
        trees = (stored[name] for name in ("features", "thresholds", "leaves", "floors"))
        features, thresholds, leaves, floors = trees
        return cls(
            features, thresholds, leaves, floors, Gate(*stored["gate"].tolist()), stored["importances"]
        )

    def save(self, path: Path) -> None:
        save_arrays(path, **{name: getattr(self, name) for name in self.__slots__})

    def predict(self, table: Floats) -> Floats:
        """The probability of flame for each row of features, or 0 where the forest was left early."""
        return _predict(self.features, self.thresholds, self.leaves, self.floors, table)

    def score(self, patches: PatchFeatures) -> Picture:
        """For each smallest patch, the highest probability (0 to 255) of any patch that covers it."""
        scores = np.zeros(patches.levels[0].sums.shape[1:], uint8)
        for level in patches.levels:
            _score_level(
                (self.features, self.thresholds, self.leaves, self.floors), tuple(self.gate),
                flat(level.sums), flat(level.crossings), level.sums.shape[2], level.size, patches.window,
                scores, level.size // patches.levels[0].size,
            )  # fmt: skip
        return scores


@inline
def _walk(features: NDArray[uint8], thresholds: Floats, leaves: Floats, floors: Floats, row: Floats) -> float:
    width = uint32(leaves.shape[1])
    total = float32(0)
    for group in range(len(floors)):
        tree = GROUP * group
        a = b = c = d = uint32(1)
        while a < width:
            a = uint32(a + a + uint32(row[features[tree, a]] > thresholds[tree, a]))
            b = uint32(b + b + uint32(row[features[tree + 1, b]] > thresholds[tree + 1, b]))
            c = uint32(c + c + uint32(row[features[tree + 2, c]] > thresholds[tree + 2, c]))
            d = uint32(d + d + uint32(row[features[tree + 3, d]] > thresholds[tree + 3, d]))
        total += leaves[tree, a - width] + leaves[tree + 1, b - width]
        total += leaves[tree + 2, c - width] + leaves[tree + 3, d - width]
        if total < floors[group] * float32(tree + GROUP):
            return 0.0
    return float(total) / len(leaves)


@kernel
def _predict(
    features: NDArray[uint8], thresholds: Floats, leaves: Floats, floors: Floats, table: Floats
) -> Floats:
    probabilities = np.empty(len(table), float32)
    for i in range(len(table)):
        probabilities[i] = _walk(features, thresholds, leaves, floors, table[i])
    return probabilities


@kernel
def _score_level(
    trees: tuple[NDArray[uint8], Floats, Floats, Floats], gate: tuple[float, ...],
    sums: Sums, crossings: NDArray[uint16], columns: int, size: int, window: int,
    scores: Picture, span: int,
) -> None:  # fmt: skip
    area = size * size
    least_red, least_motion, least_warmth = gate[0] * area, gate[1] * area, gate[2] * area
    red, blue, motion = sums[COLOUR], sums[COLOUR + 2], sums[MOTION]
    passed, count = np.empty(len(red) + 1, uint32), 0
    for patch in range(len(red)):
        passed[count] = patch
        count += (
            (red[patch] >= least_red)
            & (motion[patch] >= least_motion)
            & (red[patch] - blue[patch] >= least_warmth)
        )
    row = np.empty(FEATURES, float32)
    features, thresholds, leaves, floors = trees
    for patch in passed[:count]:
        describe(sums, crossings, size, window, patch, row)
        score = uint8(255 * _walk(features, thresholds, leaves, floors, row) + 0.5)
        if score:
            top, left = patch // columns * span, patch % columns * span
            for y in range(top, top + span):
                for x in range(left, left + span):
                    scores[y, x] = max(scores[y, x], score)
