"""Chooses which of a source's frames are analysed."""

import numpy as np

from edge.detect.stages import ANALYSIS_HZ
from edge.frame import Frame

_JITTER = 0.3  # of a tick: a frame this early still counts, so that a 15 fps source loses none
_LONGEST_REPEAT_S = 0.5  # a picture that stays the same for longer is a still scene, and is analysed as one


class AnalysisClock:
    def __init__(self) -> None:
        self.rate = ANALYSIS_HZ
        self._due = 0.0
        self._last: Frame | None = None

    def restart(self) -> None:
        self._last = None

    def due(self, t: float) -> bool:
        return self._last is None or t >= self._due - _JITTER / self.rate

    def admits(self, frame: Frame) -> bool:
        """Whether to analyse this frame. If so, the clock moves on."""
        period = 1 / self.rate
        if self._last is None:
            self._due = frame.t
        elif not self.due(frame.t) or _repeats(self._last, frame):
            return False
        self._due = max(self._due + period, frame.t + period / 2)
        self._last = frame
        return True


def _repeats(last: Frame, frame: Frame) -> bool:
    """Encoders pad a slow camera by sending a picture again, which would read as a flame standing still."""
    if frame.t - last.t > _LONGEST_REPEAT_S:
        return False
    old, new = last.luma, frame.luma
    return np.array_equal(old[::37], new[::37]) and np.array_equal(old, new)
