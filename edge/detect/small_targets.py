"""Small targets: a few pixels that keep flickering in calm surroundings. A patch's means would lose them."""

import numpy as np
from numpy import uint8, uint16, uint32, uint64

from edge.detect.sums import PATCH
from edge.frame import Frame, Picture
from edge.jit import inline, kernel, read_only

# From one search to the next; above sensor noise. By day a flame may change in redness alone.
_LUMA_CHANGE, _RED_CHANGE = 8, 4
_MEMORY = 10  # searches
_RESTLESS = 115  # of 255: the share of them in which a target changes
_RING = 2  # patches away: sixteen of them
_CALM = 4  # the whole ring may be this many times as restless as the target
_DIMMEST, _BRIGHTER = 110, 30  # levels of red in a target's best pixel: in itself, and over the ring
_BLUEST = 125  # of V


class SmallTargets:
    def __init__(self) -> None:
        self._last: tuple[Picture, Picture, Picture] | None = None

    def mark(self, frame: Frame, scores: Picture, score: int) -> None:
        """Raise each target's patch to at least `score`."""
        luma, red = read_only(frame.planes[0]), read_only(frame.planes[2])
        old_luma, old_red, unrest = self._last or (luma, red, np.zeros_like(scores))
        _follow(luma, old_luma, red, old_red, unrest)
        _mark(unrest, luma, red, scores, score)
        self._last = luma, red, unrest


@inline
def _compare(now: Picture, before: Picture, row: int, patch: int, limit: int, changed: Picture) -> None:
    """Which columns of one row of patches hold a pixel that changed."""
    changed[:] = 0
    for y in range(row * patch, (row + 1) * patch):
        new, old = now[y], before[y]
        for x in range(len(changed)):
            a, b = new[uint64(x)], old[uint64(x)]
            changed[uint64(x)] |= uint8(uint8(max(a, b) - min(a, b)) > uint8(limit))


@kernel
def _follow(luma: Picture, old_luma: Picture, red: Picture, old_red: Picture, unrest: Picture) -> None:
    lights, reds = np.empty(unrest.shape[1], uint64), np.empty(unrest.shape[1], uint32)  # a byte a column
    for row in range(len(unrest)):
        _compare(luma, old_luma, row, PATCH, _LUMA_CHANGE, lights.view(uint8))
        _compare(red, old_red, row, PATCH // 2, _RED_CHANGE, reds.view(uint8))
        for column in range(len(lights)):
            changed = (lights[column] | reds[column]) != 0
            total = uint16(unrest[row, column] * (_MEMORY - 1) + 255 * changed)
            unrest[row, column] = total // uint16(_MEMORY)


@kernel
def _mark(unrest: Picture, luma: Picture, red: Picture, scores: Picture, score: int) -> None:
    for row in range(_RING, unrest.shape[0] - _RING):
        for column in range(_RING, unrest.shape[1] - _RING):
            own = unrest[row, column]
            if (
                own >= _RESTLESS
                and scores[row, column] < score
                and 8 * _RING * _ring_mean(unrest, row, column, 1) <= _CALM * own
                and _glows(luma, red, row, column)
            ):
                scores[row, column] = score


@inline
def _ring_mean(plane: Picture, row: int, column: int, patch: int) -> float:
    """Of one sample from the middle of each patch of the ring."""
    y, x, far, total = row * patch + patch // 2, column * patch + patch // 2, _RING * patch, 0.0
    for along in range(-far, far, patch):
        total += plane[y - far, x + along] + plane[y + along, x + far]
        total += plane[y + far, x - along] + plane[y - along, x - far]
    return total / (8 * _RING)


@inline
def _glows(luma: Picture, red: Picture, row: int, column: int) -> bool:
    """Whether one pixel is bright and not bluish, and stands out from the ring."""
    dark, cool = _ring_mean(luma, row, column, PATCH), _ring_mean(red, row, column, PATCH // 2)
    for y in range(row * PATCH, (row + 1) * PATCH):
        for x in range(column * PATCH, (column + 1) * PATCH):
            light, warmth = float(luma[y, x]), float(red[y // 2, x // 2])
            stands_out = light - dark + 2 * max(warmth - cool, 0) > _BRIGHTER
            if stands_out and warmth >= _BLUEST and light + 1.4 * (warmth - 128) > _DIMMEST:
                return True
    return False
