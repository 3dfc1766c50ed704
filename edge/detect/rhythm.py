"""Whether a region's brightness repeats. Beacons and indicators keep a beat for longer than any flame."""

from collections import deque

import cv2
import numpy as np

from edge.detect.sums import PATCH, Sums
from edge.frame import Picture
from edge.region import Box

_FRAMES = 45  # three seconds of the analysis clock
_LONGEST_S = 1.1  # a slower light is steady for the whole of a look, which the motion network sees
_LEAST_PAIRS = 10
_STEADY_LEVELS = 2.0
_MOST_PATCHES = 64  # those that vary most


class Rhythm:
    def __init__(self) -> None:
        self._past: deque[tuple[float, Picture]] = deque(maxlen=_FRAMES)

    def add(self, t: float, patch_sums: Sums) -> None:
        self._past.append((t, np.asarray(cv2.convertScaleAbs(patch_sums, alpha=1 / PATCH**2), np.uint8)))

    def of(self, box: Box) -> float:
        """The best likeness of the region to its own past, once it has been unlike it: 0 to 1."""
        (first, _), (last, newest) = self._past[0], self._past[-1]
        lags = min(
            len(self._past) - _LEAST_PAIRS, round(_LONGEST_S * (len(self._past) - 1) / (last - first + 1e-9))
        )
        if lags < 2 or self._all_flickers():
            return 0.0
        left, top, right, bottom = np.round(np.multiply(box, newest.shape[::-1] * 2)).astype(int)
        series = np.array(
            [patches[top : bottom + 1, left : right + 1].ravel() for _, patches in self._past], np.float32
        )
        series -= series.mean(0)
        series = series[:, np.argsort((series**2).sum(0))[-_MOST_PATCHES:]]
        products = series @ series.T
        power = products.diagonal() + 1
        likeness = np.array(
            [2 * products.trace(lag) / (power[lag:] + power[:-lag]).sum() for lag in range(1, lags + 1)]
        )
        return float(likeness[np.minimum.accumulate(likeness) < 0].max(initial=0))

    def _all_flickers(self) -> bool:
        """Under a pulsing light a fire pulses too, so a beat says nothing."""
        step = max(len(self._past[0][1]) // 12, 1)
        sample = np.array([patches[::step, ::step].ravel() for _, patches in self._past], np.float32)
        return bool(np.median(sample - sample.mean(0), axis=1).std() > _STEADY_LEVELS)
