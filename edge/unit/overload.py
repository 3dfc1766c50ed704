"""When the board cannot analyse all its cameras in time, each gives up the same share. Pure."""

import math

from edge.thermal.governor import RATES_HZ

_SETTLE_S = 20.0  # for a new rate to show in the cameras' pace
_RECOVER_S = 120.0
_ROOM_BELOW = 60.0  # per cent of the board


class LoadShedder:
    def __init__(self) -> None:
        self.step = 0
        self._changed = -math.inf
        self._strained = -math.inf

    @property
    def rate(self) -> float:
        return RATES_HZ[self.step]

    def update(self, behind: int, cameras: int, load: float | None, t: float) -> None:
        """One camera that falls behind alone is its own trouble, and slows no other."""
        if behind > 1 and 2 * behind >= cameras:
            self._strained = t
            if t - self._changed >= _SETTLE_S:
                self.step, self._changed = min(self.step + 1, len(RATES_HZ) - 1), t
        elif self.step and t - max(self._changed, self._strained) >= _RECOVER_S and (load or 0) < _ROOM_BELOW:
            self.step, self._changed = self.step - 1, t
