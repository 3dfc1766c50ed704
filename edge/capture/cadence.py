"""Whether frames come often and evenly enough to follow a flame. An average rate cannot tell."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

WINDOW_S = 20.0
COVERED_S = 0.25  # by one frame
BREAK_S = 2.0  # a little longer, and the detector forgets what it was following
PATCHY_S, STEADY_S = 5.2, 4.0  # of the window without cover; 3 frames a second leave 5


class Pace(NamedTuple):
    fps: float
    uncovered_s: float = 0.0
    breaks: int = 0
    longest_gap: float = 0.0

    @property
    def patchy(self) -> bool:
        return self.uncovered_s > PATCHY_S or self.breaks > 1

    @property
    def steady(self) -> bool:
        """Stricter than not patchy, so that a fault does not chatter."""
        return self.uncovered_s < STEADY_S and not self.breaks


class Cadence:
    """The times of recent frames. One thread adds, and any may ask."""

    def __init__(self, outage_s: float = math.inf) -> None:
        """A gap of `outage_s` or more is reported under another name, and is passed over."""
        self.last = -math.inf
        self._outage_s = outage_s
        self._times: deque[float] = deque()

    def add(self, t: float) -> None:
        self.last = t
        self._times.append(t)
        while len(self._times) > 1 and self._times[1] <= t - WINDOW_S:
            self._times.popleft()

    def pace(self, t: float) -> Pace:
        times = np.array(self._times.copy())
        gaps = np.diff(times)[times[1:] > t - WINDOW_S]
        if not gaps.size:
            return Pace(0.0)
        fps = gaps.size / float(np.clip(t - times[0], 1.0, WINDOW_S))
        gaps = gaps[gaps < self._outage_s]
        uncovered = np.clip(gaps, COVERED_S, BREAK_S) - COVERED_S
        return Pace(fps, float(uncovered.sum()), int(np.sum(gaps > BREAK_S)), float(gaps.max(initial=0)))
