"""A camera's newest frame, and waiting until it shows where the head has come to rest."""

import math
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from edge.frame import Frame, resize
from edge.ptz.clock import TICK, Clock

_STILL = 0.4  # pixels of a picture 320 wide
_STILL_FOR = 0.06  # seconds
_PATIENCE = 1.5  # seconds by which video may be later than it should be
_STALE = 3.0  # longer than an idle camera's pause between key frames


class Arrival(NamedTuple):
    frame: Frame
    at: float


class FrameSource(Protocol):
    @property
    def newest(self) -> Arrival | None: ...

    @property
    def aspect(self) -> float: ...


class LatestFrame:
    """Filled by a capture thread. Asking for a frame keeps the camera from idling; its aspect does not."""

    def __init__(self, clock: Clock) -> None:
        self.asked_at = -math.inf
        self.aspect = 16 / 9
        self._newest: Arrival | None = None
        self._clock = clock

    @property
    def newest(self) -> Arrival | None:
        self.asked_at = self._clock.now()
        return self._newest

    def offer(self, frame: Frame) -> None:
        self.aspect = frame.aspect
        self._newest = Arrival(frame, self._clock.now())


class Feed:
    def __init__(self, source: FrameSource, clock: Clock) -> None:
        self._source, self._clock = source, clock

    @property
    def aspect(self) -> float:
        return self._source.aspect

    def current(self) -> Frame | None:
        """None while the camera is lost."""
        newest = self._source.newest
        return newest.frame if newest and newest.at > self._clock.now() - _STALE else None

    def after(self, t: float, patience: float = _PATIENCE) -> Arrival | None:
        """The newest frame, as soon as there is one that arrived later than `t`."""
        self._clock.sleep(t - self._clock.now())
        deadline = self._clock.now() + patience
        while (newest := self._source.newest) is None or newest.at <= t:
            if self._clock.now() > deadline:
                return None
            self._clock.sleep(TICK)
        return newest

    def settled(self, t: float, unlike: Frame | None, patience: float = _PATIENCE) -> Frame | None:
        """The first frame after `t` that is still, and no longer like one from before the move.

        When patience runs out it is simply the newest frame.
        """
        last = self.after(t - _STILL_FOR)
        while last and (this := self.after(last.at + _STILL_FOR)):
            still = same_view(last.frame, this.frame) is not False
            if (still and not (unlike and same_view(unlike, this.frame))) or this.at > t + patience:
                return this.frame
            last = this
        return None


def has_detail(frame: Frame | None) -> bool:
    return frame is not None and same_view(frame, frame) is not None


def same_view(a: Frame, b: Frame) -> bool | None:
    """Whether the camera stood still between two frames, or None if the scene is too blank to tell."""
    size = (320, math.ceil(320 * a.height / a.width))
    before, after = resize(a.luma, size), resize(b.luma, size)
    strength = cv2.cornerMinEigenVal(before, 7)
    if strength.max() < 1e-4:
        return None
    # One point from each cell of a grid, so that a flame or a lorry cannot outvote the background.
    rows, columns = size[1] // 20, size[0] // 20
    cells = strength[: rows * 20].reshape(rows, 20, columns, 20).swapaxes(1, 2).reshape(rows, columns, 400)
    row, column = np.nonzero(cells.max(axis=2) > 3e-5)
    if len(row) < 16:
        return None
    y, x = np.divmod(cells.argmax(axis=2)[row, column], 20)
    points = np.column_stack([column * 20 + x, row * 20 + y]).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(11, 11), maxLevel=2
    )
    shifts = np.where(found.ravel(), np.linalg.norm(moved - points, axis=1), 1e3)
    return bool(np.quantile(shifts, 0.3) < _STILL)
