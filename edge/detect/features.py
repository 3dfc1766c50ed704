"""The 22 features of every patch, at four patch sizes, kept as sums until they are asked for."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy import float32, int32, uint16, uint64
from numpy.typing import NDArray

from edge.detect.colour import NEUTRAL, Cast
from edge.detect.stages import ANALYSIS_HZ
from edge.detect.sums import (
    CHANNELS,
    COLOUR,
    MOTION,
    PATCH,
    SQUARE,
    SQUARE_SHIFT,
    Sums,
    sum_cells,
    sum_patches,
)
from edge.frame import Floats, Frame
from edge.jit import inline, kernel

PATCH_SIZES = (PATCH, 2 * PATCH, 4 * PATCH, 8 * PATCH)
CROSSING_THRESHOLDS = (2, 6, 18)  # change of the difference between two halves, in luma levels a pixel
CROSSING_FRAMES = 10
MOTION_FRAMES = 3

FEATURE_NAMES = (
    *("red over threshold", "red > green > blue", "saturation rule", "warm hue"),
    *(f"{colour} {moment}" for moment in ("mean", "variance") for colour in ("red", "green", "blue")),
    *(
        f"{halves} crossings over {threshold}"
        for threshold in CROSSING_THRESHOLDS
        for halves in ("left/right", "top/bottom", "diagonal")
    ),
    *(f"{colour} motion" for colour in ("red", "green", "blue")),
    "patch size",  # not one of the 22: it lets one forest serve every size
)
FEATURES = len(FEATURE_NAMES)
TILE = 256  # patches described at once: their features stay in the nearest cache


@dataclass(frozen=True, slots=True)
class Level:
    """The patches of one size."""

    size: int
    sums: Sums  # [channel, row, column]
    luma: Sums  # [row, column]
    contrasts: Sums  # [extractor, row, column]: the last frame's difference between halves
    crossings: NDArray[uint16]  # [threshold × extractor, row, column]: one bit a frame, newest lowest


@dataclass
class _Followed:
    frame: Frame
    cast: Cast

    @cached_property
    def balanced(self) -> Frame:
        return self.cast.removed(self.frame)


class PatchFeatures:
    """Follows a run of frames of one size. The last few pixels that fill no patch are left out."""

    def __init__(self, width: int, height: int) -> None:
        shapes = [(size, height // size, width // size) for size in PATCH_SIZES]
        self._levels = [
            Level(
                size,
                np.zeros((CHANNELS, rows, columns), int32),
                np.zeros((rows, columns), int32),
                np.zeros((3, rows, columns), int32),
                np.zeros((9, rows, columns), uint16),
            )
            for size, rows, columns in shapes
            if rows and columns
        ]
        self._cells = np.zeros((height // PATCH * 2, width // PATCH * 2), int32)
        self._frames: deque[_Followed] = deque(maxlen=MOTION_FRAMES + 1)
        self._times: deque[float] = deque(maxlen=CROSSING_FRAMES)
        self._summed = True
        self.window = 1  # how many of the newest crossing bits count

    def update(self, frame: Frame, cast: Cast = NEUTRAL) -> None:
        """Crossings need every frame. The sums of colour cost far more, and wait until they are read."""
        # The paper counts in frames. Here those are frames of the analysis clock, so a slower source looks
        # back over fewer of them to span the same time.
        self.window = max(1, sum(frame.t - t < (CROSSING_FRAMES + 0.5) / ANALYSIS_HZ for t in self._times))
        sum_cells(frame, self._cells)
        quarters = self._cells
        for level in self._levels:
            _cross(
                quarters, level.luma, level.contrasts, level.crossings, level.size**2 // 2, bool(self._times)
            )
            quarters = level.luma
        self._frames.append(_Followed(frame, cast))
        self._times.append(frame.t)
        self._summed = False

    @property
    def balanced(self) -> Frame:
        """The newest frame, without its cast."""
        return self._frames[-1].balanced

    @property
    def luma(self) -> Sums:
        """The sum of each smallest patch."""
        return self._levels[0].luma

    @property
    def levels(self) -> list[Level]:
        if not self._summed:
            *earlier, now = self._frames
            then = now.frame.t - MOTION_FRAMES / ANALYSIS_HZ
            before = min(earlier or [now], key=lambda old: abs(old.frame.t - then))
            sum_patches(now.balanced, before.balanced, self._levels[0].sums)
            for finer, level in pairwise(self._levels):
                _merge(finer.sums, level.sums)
            self._summed = True
        return self._levels

    def table(self, level: Level, patches: Sequence[int] | NDArray[Any]) -> Floats:
        """One row of features for each patch, numbered along the rows of its level."""
        tiles = _table(flat(level.sums), flat(level.crossings), level.size, self.window)
        tile, place = np.divmod(np.asarray(patches, np.intp), TILE)
        return np.asarray(tiles.reshape(-1, FEATURES, TILE)[tile, :, place], np.float32)


def flat(planes: NDArray[Any]) -> NDArray[Any]:
    return planes.reshape(len(planes), -1)


@kernel
def _merge(fine: Sums, coarse: Sums) -> None:
    for channel in range(CHANNELS):
        for row in range(coarse.shape[1]):
            top, bottom, out = fine[channel, 2 * row], fine[channel, 2 * row + 1], coarse[channel, row]
            for i in range(len(out)):
                out[i] = top[2 * i] + top[2 * i + 1] + bottom[2 * i] + bottom[2 * i + 1]


@kernel
def _cross(
    quarters: Sums, luma: Sums, contrasts: Sums, crossings: NDArray[uint16], half_area: int, compare: bool
) -> None:
    _, rows, columns = contrasts.shape
    fresh = np.empty((3, rows * columns), int32)
    for row in range(rows):
        top, bottom = quarters[2 * row], quarters[2 * row + 1]
        sideways, upright, diagonal = (
            fresh[0, row * columns :],
            fresh[1, row * columns :],
            fresh[2, row * columns :],
        )
        for i in range(columns):
            a, b, c, d = top[2 * i], top[2 * i + 1], bottom[2 * i], bottom[2 * i + 1]
            sideways[i], upright[i], diagonal[i] = a + c - b - d, a + b - c - d, a + d - b - c
        for i in range(columns):
            luma[row, i] = top[2 * i] + top[2 * i + 1] + bottom[2 * i] + bottom[2 * i + 1]
    for extractor in range(3):
        new, old = fresh[extractor], contrasts[extractor].reshape(-1)
        for step in range(3 if compare else 0):
            limit, bits = (
                int32(CROSSING_THRESHOLDS[step] * half_area),
                crossings[3 * step + extractor].reshape(-1),
            )
            for i in range(len(bits)):
                bits[i] = (bits[i] << 1) | (abs(int32(new[i] - old[i])) > limit)
        for i in range(len(old)):
            old[i] = new[i]


@kernel
def describe(
    sums: Sums, crossings: NDArray[uint16], size: int, window: int, first: int, count: int, tile: Floats
) -> None:
    """Write feature f of patch `first + i` to `tile[f × TILE + i]`, per pixel so that sizes compare."""
    per_pixel, per_frame = float32(1 / (size * size)), float32(CROSSING_FRAMES / window)
    for rule in range(4):
        for i in range(count):
            tile[uint64(rule * TILE + i)] = float32(sums[rule, uint64(first + i)]) * per_pixel
    for colour in range(3):
        for i in range(count):
            patch, at = uint64(first + i), colour * TILE + i
            mean = float32(sums[COLOUR + colour, patch]) * per_pixel
            square = float32(sums[SQUARE + colour, patch]) * float32(per_pixel * (1 << SQUARE_SHIFT))
            moved = float32(sums[MOTION + colour, patch]) * float32(per_pixel / MOTION_FRAMES)
            tile[uint64(4 * TILE + at)] = mean
            tile[uint64(7 * TILE + at)] = square - mean * mean
            tile[uint64(19 * TILE + at)] = moved
    for kind in range(9):
        for i in range(count):
            bits = uint16(crossings[kind, uint64(first + i)] & ((1 << window) - 1))
            tile[uint64((10 + kind) * TILE + i)] = float32(_set_bits(bits)) * per_frame
    for i in range(count):
        tile[uint64(22 * TILE + i)] = size


@inline
def _set_bits(bits: uint16) -> uint16:
    pairs = uint16(bits - ((bits >> 1) & 0x5555))
    nibbles = uint16((pairs & 0x3333) + ((pairs >> 2) & 0x3333))
    halves = uint16(uint16(nibbles + (nibbles >> 4)) & 0x0F0F)
    return uint16(uint16(halves * 0x0101) >> 8)


@kernel
def _table(sums: Sums, crossings: NDArray[uint16], size: int, window: int) -> Floats:
    patches = sums.shape[1]
    tiles = np.empty((patches // TILE + 1, FEATURES * TILE), float32)
    for first in range(0, patches, TILE):
        describe(sums, crossings, size, window, first, min(TILE, patches - first), tiles[first // TILE])
    return tiles
