"""Time, passed in so that whole moves and calibrations can run on a simulated clock."""

import time
from collections.abc import Callable
from typing import Protocol

TICK = 0.02  # seconds between two looks at something that is being waited for


class Clock(Protocol):
    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...


class RealClock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))


class InterruptibleClock:
    """Calls `check` throughout every wait, so that it can end the wait by raising."""

    def __init__(self, clock: Clock, check: Callable[[], None]) -> None:
        self.now = clock.now
        self._sleep, self._check = clock.sleep, check

    def sleep(self, seconds: float) -> None:
        end = self.now() + seconds
        self._check()
        while (left := end - self.now()) > 1e-6:
            self._sleep(min(left, 0.05))
            self._check()
