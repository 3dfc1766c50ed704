"""Chooses which of a source's frames are analysed."""

import cv2

from edge.detect.stages import ANALYSIS_HZ
from edge.frame import Frame

_JITTER = 0.3  # of a tick: a frame this early still counts, so that a 15 fps source loses none
_LONGEST_REPEAT_S = 0.5  # a picture that stays the same for longer is a still scene, and is analysed as one
# Encoders pad a slow camera by sending a picture again, which would read as a flame standing still.
# Compression leaves the copies a little different, so a repeat is a frame in which no pixel changes by more
# than a share of the largest change in the last new picture, within these limits.
_REPEAT_SHARE = 0.2
_REPEAT_LEVELS = (4.0, 30.0)


class AnalysisClock:
    def __init__(self) -> None:
        self.rate = ANALYSIS_HZ
        self._due = 0.0
        self._last: Frame | None = None
        self._repeat_limit = _REPEAT_LEVELS[0]

    def restart(self) -> None:
        self._last = None

    def due(self, t: float) -> bool:
        return self._last is None or t >= self._due - _JITTER / self.rate

    def admits(self, frame: Frame) -> bool:
        """Whether to analyse this frame. If so, the clock moves on."""
        period = 1 / self.rate
        if self._last is None:
            self._due, self._repeat_limit = frame.t, _REPEAT_LEVELS[0]
        elif not self.due(frame.t):
            return False
        else:
            change = cv2.norm(self._last.luma[::2], frame.luma[::2], cv2.NORM_INF)
            if change <= self._repeat_limit and frame.t - self._last.t <= _LONGEST_REPEAT_S:
                return False
            self._repeat_limit = min(max(_REPEAT_SHARE * change, _REPEAT_LEVELS[0]), _REPEAT_LEVELS[1])
        self._due = max(self._due + period, frame.t + period / 2)
        self._last = frame
        return True
