"""Whether the wall clock may decide what is watched."""

import math
import subprocess
from datetime import datetime

from edge.clock import Instant

EARLIEST_YEAR = 2026
_JUMP_S = 60.0
_ASK_AGAIN_S = 5.0


def synchronised() -> bool | None:
    """As systemd knows it, or None where nothing can tell."""
    try:
        ask = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
        answer = subprocess.run(ask, capture_output=True, text=True, timeout=5).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return None
    return {"yes": True, "no": False}.get(answer)


class WallClock:
    """Once right, a clock is trusted until it jumps, so losing the time server changes no schedule."""

    def __init__(self) -> None:
        self._offset = math.inf  # from the monotonic clock, when it was known to be right
        self._asked = -math.inf

    def local(self, now: Instant) -> datetime | None:
        return now.utc.astimezone() if abs(now.utc.timestamp() - now.t - self._offset) < _JUMP_S else None

    def check(self, now: Instant) -> None:
        """It may take seconds."""
        if not self.local(now) and now.t - self._asked >= _ASK_AGAIN_S:
            self._asked = now.t
            if now.utc.year >= EARLIEST_YEAR and synchronised() is not False:
                self._offset = now.utc.timestamp() - now.t
