"""Temperature in, analysis rate out."""

import math

RATES_HZ = (15.0, 10.0, 7.5, 5.0)  # the last is the floor: the slowest rate that detection is built for
STEP_C = 3.0
COOL_BY_C = 5.0  # a step is left this far below where it was entered, so that it cannot chatter
SMOOTHING_S = 15.0


class Governor:
    def __init__(self) -> None:
        self.step = 0
        self._smooth: float | None = None
        self._t = 0.0

    @property
    def rate(self) -> float:
        return RATES_HZ[self.step]

    def update(self, temperature: float | None, hot: float, t: float) -> None:
        """Without a reading nothing is shed: the kernel's own throttling still protects the board."""
        if temperature is None:
            self.step, self._smooth = 0, None
            return
        if self._smooth is None:
            self._smooth = temperature
        self._smooth += (temperature - self._smooth) * (1 - math.exp((self._t - t) / SMOOTHING_S))
        self._t = t
        entries = [hot + STEP_C * step for step in range(len(RATES_HZ) - 1)]
        at_least = sum(self._smooth >= entry for entry in entries)
        at_most = sum(self._smooth > entry - COOL_BY_C for entry in entries)
        self.step = min(max(self.step, at_least), at_most)
