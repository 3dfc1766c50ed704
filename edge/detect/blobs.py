"""Joins burning patches into proposals."""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Picture
from edge.jit import inline, kernel

_REACH = 2  # patches this near each other are one blob, so a flame's tongues stay with it


@inline
def _near(at: int, length: int) -> range:
    return range(max(at - _REACH, 0), min(at + _REACH + 1, length))


@kernel
def find_blobs(scores: Picture, threshold: int, core: float) -> NDArray[np.int32]:
    """A row for each blob, the strongest first: left, top, right, bottom, then its peak's column, row and
    score. Right and bottom are exclusive.

    A blob takes the patches that reach the threshold and `core` times its own best score. Otherwise a flame
    would merge with everything doubtful around it, and be too small a part of what the verifiers see.
    """
    rows, columns = scores.shape
    seeds = np.flatnonzero(scores >= threshold)
    taken, stack = np.zeros(scores.shape, np.bool_), np.empty(len(seeds), np.int64)
    blobs, count = np.empty((len(seeds), 7), np.int32), 0
    for seed in _best_first(seeds, scores.ravel()):
        y, x = divmod(seed, columns)
        if taken[y, x]:
            continue
        skirt = False  # of a stronger blob
        for near_y in _near(y, rows):
            for near_x in _near(x, columns):
                skirt |= taken[near_y, near_x]
        stack[0], depth, taken[y, x], best = seed, 1, True, np.int64(scores[y, x])
        if skirt:
            continue
        least = max(threshold, int(core * best))
        left, top, right, bottom, peak_x, peak_y, densest = x, y, x, y, x, y, 0
        while depth:
            depth -= 1
            y, x = divmod(stack[depth], columns)
            left, top, right, bottom = min(left, x), min(top, y), max(right, x + 1), max(bottom, y + 1)
            density = 8 * int(scores[y, x])
            for near_y in _near(y, rows):
                for near_x in _near(x, columns):
                    density += scores[near_y, near_x]
                    if scores[near_y, near_x] >= least and not taken[near_y, near_x]:
                        stack[depth], taken[near_y, near_x] = near_y * columns + near_x, True
                        depth += 1
            if density > densest:
                peak_x, peak_y, densest = x, y, density
        blobs[count] = (left, top, right, bottom, peak_x, peak_y, best)
        count += 1
    return blobs[:count]


@inline
def _best_first(patches: NDArray[np.int64], scores: Picture) -> NDArray[np.int64]:
    """A counting sort."""
    starts, ordered = np.zeros(257, np.int64), np.empty_like(patches)
    for patch in patches:
        starts[256 - scores[patch]] += 1
    starts = np.cumsum(starts)
    for patch in patches:
        ordered[starts[255 - scores[patch]]] = patch
        starts[255 - scores[patch]] += 1
    return ordered
