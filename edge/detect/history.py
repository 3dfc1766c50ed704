"""What the last few seconds of patch brightness say of a region. All of it survives burning out."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from edge.detect.sums import PATCH, Sums
from edge.frame import Floats, Picture
from edge.jit import inline, kernel
from edge.region import Box

_FRAMES = 45  # three seconds of the analysis clock
_LONGEST_BEAT_S = 1.1  # a slower light is steady for the whole of a look, which the verifier sees
_LEAST_PAIRS = 10
_STEADY_LEVELS = 2.0
_MOST_PATCHES = 64  # those that vary most
_BACKGROUND_S = 30.0
_BRIGHTER_LEVELS = 60.0


class Behaviour(NamedTuple):
    """Each is from 0 to 1."""

    periodicity: float = 0.0  # beacons and indicators keep a beat for longer than any flame
    firelight: float = 0.0  # how closely the light around it flickers in step
    persistence: float = 0.0  # how evenly it has flickered all through; what passes by does not
    appeared: float = 0.0  # how much brighter it is than the place used to be


class PatchHistory:
    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=_FRAMES)
        self._levels = np.empty((_FRAMES, 0, 0), np.uint8)  # a ring
        self._added = 0
        self._background = np.empty((0, 0), np.float32)
        self._learnt = -math.inf

    def add(self, t: float, patch_sums: Sums) -> None:
        if not self._added:
            self._levels = np.empty((_FRAMES, *patch_sums.shape), np.uint8)
        levels = self._levels[self._added % _FRAMES]
        cv2.convertScaleAbs(patch_sums, levels, 1 / PATCH**2)
        if not self._added:
            self._background, self._learnt = levels.astype(np.float32), t
        elif t - self._learnt >= 1:
            cv2.accumulateWeighted(levels, self._background, (t - self._learnt) / _BACKGROUND_S)
            self._learnt = t
        self._times.append(t)
        self._added += 1

    def of(self, box: Box) -> Behaviour:
        if (frames := len(self._times)) < 4:
            return Behaviour()
        sides = self._background.shape[::-1] * 2
        left, top, right, bottom = (round(edge * side) for edge, side in zip(box, sides, strict=True))
        fps = (frames - 1) / (self._times[-1] - self._times[0] + 1e-9)
        lags = min(frames - _LEAST_PAIRS, round(_LONGEST_BEAT_S * fps))
        beat, firelight, persistence, risen = _measure(
            self._levels, self._added - frames, frames, self._background, left, top, right, bottom, lags
        )
        return Behaviour(
            0.0 if beat > 0.3 and self._all_flickers() else beat,
            max(firelight, 0.0),
            persistence,
            min(max(risen / _BRIGHTER_LEVELS, 0.0), 1.0),
        )

    def _all_flickers(self) -> bool:
        """Under a pulsing light a fire pulses too, so a beat says nothing."""
        frames, step = len(self._times), max(len(self._background) // 12, 1)
        sample = self._levels[:frames, ::step, ::step].reshape(frames, -1).astype(np.float32)
        return bool(np.median(sample - sample.mean(0), axis=1).std() > _STEADY_LEVELS)


@kernel
def _measure(
    ring: Picture, oldest: int, frames: int, background: Floats, left: int, top: int, right: int, bottom: int,
    lags: int,
) -> tuple[float, float, float, float]:  # fmt: skip
    """The beat, firelight and persistence of a region, and the levels by which it has risen."""
    rows, columns = background.shape
    reach = 2 + min(right - left, bottom - top, 6)
    near = max(left - reach, 0), max(top - reach, 0), min(right + reach, columns), min(bottom + reach, rows)
    width, height, risen = min(right + 1, columns) - left, min(bottom + 1, rows) - top, -255.0
    inside = np.empty((frames, width * height), np.float32)
    own, around = np.zeros(frames), np.zeros(frames)
    for frame in range(frames):
        levels = ring[(oldest + frame) % _FRAMES]
        for y in range(height):
            for x in range(width):
                inside[frame, uint64(y * width + x)] = levels[uint64(top + y), uint64(left + x)]
        own[frame] = _total(levels, left, top, left + width, top + height)
        around[frame] = _total(levels, *near) - own[frame]
    for patch in range(width * height):
        risen = max(risen, inside[-1, patch] - background[top + patch // width, left + patch % width])
    series = _liveliest(inside)
    return _beat(series, lags), _in_step(own, around), _evenness(series), risen


@inline
def _total(levels: Picture, left: int, top: int, right: int, bottom: int) -> int:
    total = 0
    for y in range(top, bottom):
        for x in range(left, right):
            total += levels[uint64(y), uint64(x)]
    return total


@inline
def _liveliest(inside: Floats) -> Floats:
    """The patches that vary most, each less its mean."""
    frames, patches = inside.shape
    means, squares = np.zeros(patches, np.float32), np.zeros(patches, np.float32)
    for frame in range(frames):
        for patch in range(patches):
            means[patch] += inside[frame, patch] / np.float32(frames)
            squares[patch] += inside[frame, patch] * inside[frame, patch] / np.float32(frames)
    chosen = np.argsort(squares - means * means)[-_MOST_PATCHES:]
    series = np.empty((frames, len(chosen)), np.float32)
    for frame in range(frames):
        for column, patch in enumerate(chosen):
            series[frame, column] = inside[frame, patch] - means[patch]
    return series


@inline
def _beat(series: Floats, lags: int) -> float:
    """The best likeness of the region to its own past, once it has been unlike it."""
    frames, patches = series.shape
    best, unlike = 0.0, False
    for lag in range(1, lags + 1):
        products, powers = np.zeros(patches, np.float32), np.zeros(patches, np.float32)
        for frame in range(frames - lag):
            for patch in range(patches):
                then, now = series[frame, patch], series[uint64(frame + lag), patch]
                products[patch] += then * now
                powers[patch] += then * then + now * now
        likeness = 2 * products.sum() / (powers.sum() + 2 * (frames - lag))
        unlike |= likeness < 0
        best = max(best, likeness * unlike)
    return best


@inline
def _in_step(own: NDArray[np.float64], around: NDArray[np.float64]) -> float:
    """The correlation of their changes."""
    both, own_power, around_power = 0.0, 1.0, 1.0
    for frame in range(1, len(own)):
        a, b = own[frame] - own[frame - 1], around[frame] - around[frame - 1]
        both, own_power, around_power = both + a * b, own_power + a * a, around_power + b * b
    return both / math.sqrt(own_power * around_power)


@inline
def _evenness(series: Floats) -> float:
    """The unrest of the calmest third of the frames, over that of all."""
    frames, patches = series.shape
    unrest = np.zeros(frames - 1, np.float32)
    for patch in range(patches):
        for frame in range(frames - 1):
            unrest[frame] += abs(series[frame + 1, patch] - series[frame, patch]) / np.float32(patches)
    return float(unrest[np.argsort(unrest)[: frames // 3]].mean() / (unrest.mean() + 0.5))
