"""The additive Markov chain: a patch is on fire as far as its recent outputs, weighted by a memory, say so.

P(fire now) = mean + Σ F(r)·(a(t − r) − mean). The memory function F is fitted to sum to one, so the mean
drops out and the chain's output stays on the forest's own scale.
"""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Floats, Picture
from edge.jit import kernel

ORDER = 15  # ticks of the analysis clock: one second


class Chain:
    def __init__(self, memory: Floats, patches: int) -> None:
        # Rounding the running total keeps the weights' sum at exactly 256, which 16 bits just hold.
        self._weights = np.diff(np.round(np.cumsum(memory) * 256), prepend=0).astype(np.uint16)
        self._past = np.zeros((len(memory), patches), np.uint8)
        self._newest = 0

    def update(self, scores: Picture, ticks: int) -> Picture:
        """Add the forest's output, which stands for `ticks` of the clock when the source is slower."""
        for _ in range(min(ticks, len(self._past))):
            self._newest = (self._newest + 1) % len(self._past)
            self._past[self._newest] = scores.ravel()
        return _recall(self._past, self._newest, self._weights).reshape(scores.shape)


@kernel
def _recall(past: Picture, newest: int, weights: NDArray[np.uint16]) -> Picture:
    total = np.zeros(past.shape[1], np.uint16)
    for lag in range(len(weights)):
        scores, weight = past[newest - lag], weights[lag]
        for i in range(len(total)):
            total[i] += weight * scores[i]
    recalled = np.empty(len(total), np.uint8)
    for i in range(len(total)):
        recalled[i] = total[i] >> 8
    return recalled
