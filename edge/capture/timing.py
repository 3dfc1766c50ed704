"""When a live frame was taken, and whether the decoder is keeping up."""

import math

MAX_LAG_S = 1.0
LOAD_WINDOW_S = 10.0
MIN_WAITING_SHARE = 0.05


class StreamClock:
    """Puts frames on the unit's monotonic clock.

    The camera's timestamps give the spacing, so that a burst from the network still looks like even video.
    They are trusted only while they keep step with the time of arrival: cameras jump, wrap and drift.
    """

    def __init__(self) -> None:
        self._offset = math.inf
        self._t = -math.inf

    def place(self, stamp: float | None, arrival: float) -> float:
        t = arrival
        if stamp is not None:
            if max(self._t, arrival - MAX_LAG_S) < stamp + self._offset <= arrival:
                t = stamp + self._offset
            self._offset = t - stamp
        self._t = max(t, self._t + 1e-6)
        return self._t


class DecoderLoad:
    """A decoder that never has to wait for a packet is reading ever older video from the socket."""

    def __init__(self, t: float) -> None:
        self._since = t
        self._busy_s = 0.0

    def overloaded(self, began: float, ended: float) -> bool:
        """Take the time that one packet needed."""
        self._busy_s += ended - began
        if ended - self._since < LOAD_WINDOW_S:
            return False
        share = self._busy_s / (ended - self._since)
        self._since, self._busy_s = ended, 0.0
        return share > 1 - MIN_WAITING_SHARE
