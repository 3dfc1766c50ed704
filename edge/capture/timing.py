"""When a frame was taken, and whether the decoder is keeping up and getting whole packets."""

import math

ASSUMED_FPS = 25
MAX_LAG_S = 1.0
LOAD_WINDOW_S = 10.0
MIN_WAITING_SHARE = 0.05
DAMAGE_WINDOW_S = 12.0
MAX_DAMAGED_SHARE = 0.15  # of frames; losing one packet in fifty damages about half as many


class Timeline:
    """Seconds from 0 that always rise, from timestamps that may be missing, repeat or start again."""

    def __init__(self, step: float) -> None:
        self._step = step
        self._t = -step
        self._origin: float | None = None

    def place(self, stamp: float | None) -> float:
        expected = self._t + self._step
        if stamp is not None and (self._origin is None or stamp - self._origin < self._t - 1):
            self._origin = stamp - expected
        if stamp is None or self._origin is None or stamp - self._origin <= self._t + 1e-6:
            self._t = expected
        else:
            self._t = stamp - self._origin
        return self._t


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


class DamageRate:
    """Tells lasting damage from the odd lost packet, which the next key frame mends."""

    def __init__(self) -> None:
        self._since = math.inf
        self._packets = self._damaged = 0

    def lasting(self, intact: bool, t: float) -> bool:
        """Take one decoded packet."""
        self._since = min(self._since, t)
        self._packets += 1
        self._damaged += not intact
        if t - self._since < DAMAGE_WINDOW_S:
            return False
        share = self._damaged / self._packets
        self._since, self._packets, self._damaged = t, 0, 0
        return share > MAX_DAMAGED_SHARE
