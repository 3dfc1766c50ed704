"""Joins burning patches into sightings."""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Picture
from edge.jit import kernel

_REACH = 2  # patches this near each other are one blob, so a flame's tongues stay with it


@kernel
def find_blobs(scores: Picture, threshold: int) -> NDArray[np.int32]:
    """A row for each blob of patches at or over the threshold: left, top, right, bottom, then its peak's
    column, row and score. Right and bottom are exclusive."""
    rows, columns = scores.shape
    unseen = scores.ravel().copy()
    stack = np.empty(len(unseen), np.int32)
    blobs, count = np.empty(((rows // _REACH + 1) * (columns // _REACH + 1), 7), np.int32), 0
    for seed in range(len(unseen)):
        if unseen[seed] < threshold:
            continue
        stack[0], depth, unseen[seed] = seed, 1, 0
        left, top, right, bottom = columns, rows, 0, 0
        peak_x = peak_y = densest = best = 0
        while depth:
            depth -= 1
            y, x = divmod(stack[depth], columns)
            left, top, right, bottom = min(left, x), min(top, y), max(right, x + 1), max(bottom, y + 1)
            density = 8 * int(scores[y, x])
            for near_y in range(max(y - _REACH, 0), min(y + _REACH + 1, rows)):
                for near in range(
                    near_y * columns + max(x - _REACH, 0), near_y * columns + min(x + _REACH + 1, columns)
                ):
                    density += scores[near_y, near - near_y * columns]
                    if unseen[near] >= threshold:
                        stack[depth], unseen[near] = near, 0
                        depth += 1
            best = max(best, int(scores[y, x]))
            if density > densest:
                peak_x, peak_y, densest = x, y, density
        blobs[count] = (left, top, right, bottom, peak_x, peak_y, best)
        count += 1
    return blobs[:count]
