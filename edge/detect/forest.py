"""The random forest as flat arrays, behind a gate that spares it most patches."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy import float32, uint8, uint32
from numpy.typing import NDArray

from edge.detect.features import FEATURES, PatchFeatures
from edge.detect.gate import Gate
from edge.detect.store import load_arrays, save_arrays
from edge.detect.sums import PATCH
from edge.frame import Floats, Picture
from edge.jit import kernel

GROUP = 4  # trees between one chance to give a patch up and the next
_BATCH = 256
_ARRAYS = ("features", "thresholds", "leaves", "floors", "importances")


@dataclass(frozen=True, slots=True)
class Forest:
    """Every tree is complete: node n has children 2n and 2n + 1, so a walk needs no pointers or branches."""

    features: NDArray[uint8]  # [tree, node]
    thresholds: Floats  # [tree, node]; greater goes right
    leaves: Floats  # [tree, leaf]: the share of flame
    floors: Floats  # after each group of trees, a patch whose mean so far is lower is given up
    importances: Floats
    gate: Gate

    @classmethod
    def load(cls, path: Path) -> "Forest":
        stored = load_arrays(path)
        return cls(**{name: stored[name] for name in _ARRAYS}, gate=Gate(stored["hidden"], stored["output"]))

    def save(self, path: Path) -> None:
        save_arrays(path, **{name: getattr(self, name) for name in _ARRAYS}, **self.gate._asdict())

    def predict(self, table: Floats) -> Floats:
        """The probability of flame for each row of features, or 0 where the forest was left early."""
        return _predict(self.features, self.thresholds, self.leaves, self.floors, table)

    def score(self, patches: PatchFeatures) -> Picture:
        """For each smallest patch, the highest probability (0 to 255) of any patch that covers it."""
        scores = np.zeros(patches.levels[0].sums.shape[1:], uint8)
        # Room for every patch, but only the pages that are written to are ever allocated.
        table, numbers = np.empty((scores.size, FEATURES), float32), np.empty(scores.size, uint32)
        for level in patches.levels:
            passed = self.gate.sift(level, patches.window, table, numbers)
            _paint(scores, numbers, self.predict(table[:passed]), level.sums.shape[2], level.size // PATCH)
        return scores


@kernel
def _predict(
    features: NDArray[uint8], thresholds: Floats, leaves: Floats, floors: Floats, table: Floats
) -> Floats:
    """A batch of rows goes down each tree a level at a time, so that no step waits for the one before."""
    totals, width = np.zeros(len(table), float32), uint32(leaves.shape[1])
    rows, nodes = np.empty(_BATCH, uint32), np.empty(_BATCH, uint32)
    for first in range(0, len(table), _BATCH):
        count = min(_BATCH, len(table) - first)
        for i in range(count):
            rows[i] = first + i
        for tree in range(GROUP * len(floors)):
            for i in range(count):
                nodes[i] = 1
            while count and nodes[0] < width:
                for i in range(count):
                    node = nodes[i]
                    nodes[i] = (
                        node + node + uint32(table[rows[i], features[tree, node]] > thresholds[tree, node])
                    )
            for i in range(count):
                totals[rows[i]] += leaves[tree, uint32(nodes[i] - width)]
            if tree % GROUP == GROUP - 1:
                floor, kept = floors[tree // GROUP] * float32(tree + 1), uint32(0)
                for i in range(count):
                    row = rows[kept] = rows[i]
                    stays = totals[row] >= floor
                    totals[row] *= stays
                    kept += uint32(stays)
                count = int(kept)
    return totals / float32(len(leaves))


@kernel
def _paint(scores: Picture, patches: NDArray[uint32], probabilities: Floats, columns: int, span: int) -> None:
    for i in range(len(probabilities)):
        score = uint8(255 * probabilities[i] + 0.5)
        if score > 0:
            top, left = patches[i] // columns * span, patches[i] % columns * span
            for y in range(top, top + span):
                for x in range(left, left + span):
                    scores[y, x] = max(scores[y, x], score)
