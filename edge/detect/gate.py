"""The gate: a tiny network, taught by the forest, that spares it the patches it would dismiss."""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint16, uint32, uint64
from numpy.typing import NDArray

from edge.detect.features import FEATURES, TILE, Level, describe, flat
from edge.detect.sums import Sums
from edge.frame import Floats
from edge.jit import kernel


class Gate(NamedTuple):
    """One hidden layer of rectifiers. A patch passes if the output is not negative."""

    hidden: Floats  # [unit, weight of each feature and then the bias]
    output: Floats  # [weight of each unit and then the bias]

    def margins(self, table: Floats) -> Floats:
        units = np.maximum(table @ self.hidden[:, :-1].T + self.hidden[:, -1], 0)
        return np.asarray(units @ self.output[:-1] + self.output[-1], np.float32)

    def sift(self, level: Level, window: int, table: Floats, patches: NDArray[uint32]) -> int:
        """Write the features and number of each patch that passes, and return how many did."""
        return _sift(*self, flat(level.sums), flat(level.crossings), level.size, window, table, patches)


@kernel
def _sift(
    hidden: Floats, output: Floats, sums: Sums, crossings: NDArray[uint16], size: int, window: int,
    table: Floats, patches: NDArray[uint32],
) -> int:  # fmt: skip
    tile, passed = np.empty((FEATURES + 1) * TILE, float32), 0
    margins = FEATURES * TILE  # the tile's last row
    for first in range(0, sums.shape[1], TILE):
        count = min(TILE, sums.shape[1] - first)
        describe(sums, crossings, size, window, first, count, tile)
        for i in range(count):
            tile[uint64(margins + i)] = output[-1]
        for unit in range(len(hidden)):
            weight = output[unit]
            for i in range(count):
                total = hidden[unit, FEATURES]
                for feature in range(FEATURES):
                    total += hidden[unit, feature] * tile[uint64(feature * TILE + i)]
                tile[uint64(margins + i)] += weight * max(total, float32(0))
        for i in range(count):
            if tile[uint64(margins + i)] >= 0:
                for feature in range(FEATURES):
                    table[passed, feature] = tile[uint64(feature * TILE + i)]
                patches[passed] = first + i
                passed += 1
    return passed
