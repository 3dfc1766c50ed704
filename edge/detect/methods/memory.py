"""What a method remembers of a scene: its background, and its last few seconds."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.stages import ANALYSIS_HZ
from edge.frame import Picture

LEVELS_A_SECOND = 30  # one level a frame at the papers' rate
MOVING_LEVELS = 16


class RunningMedian:
    """A background that steps toward each new picture, and so settles on every pixel's median."""

    def __init__(self) -> None:
        self.background: Picture = np.zeros((0, 0, 3), np.uint8)
        self._t = 0.0

    def moving(self, bgr: Picture, t: float) -> Picture:
        """1 where the picture differs from the background, which then takes its step."""
        if not self.background.size:
            self.background = bgr.copy()
        step = max(1, round((t - self._t) * LEVELS_A_SECOND))
        self._t = t
        above, below = cv2.subtract(bgr, self.background), cv2.subtract(self.background, bgr)
        rise, fall = (cv2.threshold(gap, step, 0, cv2.THRESH_TRUNC)[1] for gap in (above, below))
        self.background = np.asarray(self.background + rise - fall, np.uint8)
        return np.asarray(cv2.cvtColor(above + below, cv2.COLOR_BGR2GRAY) > MOVING_LEVELS).view(np.uint8)


class Ring:
    """Hands out the slots of arrays that hold the last so many frames of the analysis clock."""

    def __init__(self, frames: int) -> None:
        self._times = np.full(frames, -np.inf)
        self._newest = -1

    def advance(self, t: float) -> int:
        """The slot for the frame at `t`."""
        self._newest = (self._newest + 1) % len(self._times)
        self._times[self._newest] = t
        return self._newest

    def recent(self) -> NDArray[np.intp]:
        """Slots, oldest first. A slow source fills fewer, so that the window keeps its length in seconds."""
        order = np.argsort(self._times)
        start = self._times[self._newest] - len(order) / ANALYSIS_HZ
        return np.asarray(order[self._times[order] > start])
