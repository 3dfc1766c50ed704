"""The time, which logic takes as an argument and tests replace."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias


class Instant(NamedTuple):
    t: float  # monotonic seconds, for every timer
    utc: datetime  # for people; it may be wrong, and may jump


Now: TypeAlias = Callable[[], Instant]


def system_now() -> Instant:
    return Instant(time.monotonic(), datetime.now(UTC))
