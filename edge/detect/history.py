"""What the last few seconds of patch brightness say of a region. All of it survives burning out."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from edge.detect.sums import PATCH, Sums
from edge.frame import Floats, Picture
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
        self._past: deque[tuple[float, Picture]] = deque(maxlen=_FRAMES)
        self._background: Floats | None = None
        self._learnt = -math.inf

    def add(self, t: float, patch_sums: Sums) -> None:
        levels = np.asarray(cv2.convertScaleAbs(patch_sums, alpha=1 / PATCH**2), np.uint8)
        self._past.append((t, levels))
        if self._background is None:
            self._background, self._learnt = levels.astype(np.float32), t
        elif t - self._learnt >= 1:
            cv2.accumulateWeighted(levels, self._background, (t - self._learnt) / _BACKGROUND_S)
            self._learnt = t

    def of(self, box: Box) -> Behaviour:
        if self._background is None or len(self._past) < 4:
            return Behaviour()
        left, top, right, bottom = np.round(np.multiply(box, self._background.shape[::-1] * 2)).astype(int)
        reach = 2 + min(right - left, bottom - top, 6)
        x, y = max(left - reach, 0), max(top - reach, 0)
        near = np.array(
            [levels[y : bottom + reach, x : right + reach] for _, levels in self._past], np.float32
        )
        inside = near[:, top - y : bottom + 1 - y, left - x : right + 1 - x]
        own, total = inside.sum((1, 2)), near.sum((1, 2))
        series = inside.reshape(len(near), -1)
        series = series - series.mean(0)
        series = series[:, np.argsort((series**2).sum(0))[-_MOST_PATCHES:]]
        unrest = np.abs(np.diff(series, axis=0)).mean(1)
        risen = (inside[-1] - self._background[top : bottom + 1, left : right + 1]).max()
        return Behaviour(
            self._periodicity(series),
            max(_correlation(np.diff(own), np.diff(total - own)), 0.0),
            float(np.sort(unrest)[: len(near) // 3].mean() / (unrest.mean() + 0.5)),
            min(max(float(risen) / _BRIGHTER_LEVELS, 0.0), 1.0),
        )

    def _periodicity(self, series: Floats) -> float:
        """The best likeness of the region to its own past, once it has been unlike it."""
        fps = (len(series) - 1) / (self._past[-1][0] - self._past[0][0] + 1e-9)
        lags = min(len(series) - _LEAST_PAIRS, round(_LONGEST_BEAT_S * fps))
        if lags < 2:
            return 0.0
        products = series @ series.T
        power = np.cumsum(np.append(0, products.diagonal() + 1))
        steps = np.arange(1, lags + 1)
        both = power[-1] - power[steps] + power[-1 - steps]
        likeness = 2 * np.array([products.trace(lag) for lag in steps]) / both
        best = float(likeness[np.minimum.accumulate(likeness) < 0].max(initial=0))
        return 0.0 if best > 0.3 and self._all_flickers() else best

    def _all_flickers(self) -> bool:
        """Under a pulsing light a fire pulses too, so a beat says nothing."""
        step = max(len(self._past[0][1]) // 12, 1)
        sample = np.array([patches[::step, ::step].ravel() for _, patches in self._past], np.float32)
        return bool(np.median(sample - sample.mean(0), axis=1).std() > _STEADY_LEVELS)


def _correlation(a: Floats, b: Floats) -> float:
    return float(a @ b / math.sqrt((a @ a + 1) * (b @ b + 1)))
