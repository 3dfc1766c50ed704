"""Set hours and days, such as "Mon-Fri 06:00-18:00; Sat 22:00-04:00", on the local wall clock."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

_DAY = 24 * 60
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIMES = re.compile(r"(\d{1,2}):(\d\d) *- *(\d{1,2}):(\d\d)$")
_HOW = 'write local times of day, as in "17:00-08:00" or "Mon-Fri 06:00-18:00; Sat 08:00-12:00"'


class _Period(NamedTuple):
    start: int  # minutes after Monday began
    minutes: int


def in_hours(hours: str | None, local: datetime | None) -> bool:
    """Never, without hours or without a clock that can be trusted."""
    if not (hours and local):
        return False
    minute = local.weekday() * _DAY + local.hour * 60 + local.minute
    return any((minute - start) % (7 * _DAY) < minutes for start, minutes in _periods(hours))


@lru_cache(maxsize=8192)
def _periods(hours: str) -> tuple[_Period, ...]:
    """A period that crosses midnight belongs to the day on which it starts."""
    periods = []
    for part in hours.replace("–", "-").strip("; ").split(";"):
        times = _TIMES.search(part := part.strip())
        start, minutes = _span(*map(int, times.groups())) if times else (0, _DAY)
        days = part[: times.start()] if times else part
        if not part:
            raise ValueError(_HOW)
        periods += [_Period(day * _DAY + start, minutes) for day in _days(days.strip())]
    return tuple(periods)


def _span(start_hour: int, start_minute: int, end_hour: int, end_minute: int) -> tuple[int, int]:
    start, end = start_hour * 60 + start_minute, end_hour * 60 + end_minute
    if max(start_minute, end_minute) >= 60 or start >= _DAY or end > _DAY or start == end:
        raise ValueError(f'{_HOW}, or "00:00-24:00" for the whole day')
    return start, (end - start) % _DAY or _DAY


def _days(text: str) -> list[int]:
    days = []
    for item in text.split(",") if text else ["mon-sun"]:
        first, _, last = item.partition("-")
        begin, end = _day(first), _day(last or first)
        days += [(begin + step) % 7 for step in range((end - begin) % 7 + 1)]
    return days


def _day(name: str) -> int:
    name = name.strip().lower()
    for day, whole in enumerate(_DAY_NAMES):
        if len(name) >= 2 and whole.startswith(name):
            return day
    raise ValueError(_HOW)


def _checked(hours: str) -> str:
    _periods(hours)
    return hours


Hours = Annotated[str, Field(max_length=500), AfterValidator(_checked)]
