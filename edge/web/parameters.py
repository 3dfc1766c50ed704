"""Query parameters that several routes share."""

from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, AwareDatetime


def _in_range(time: datetime | None) -> datetime | None:
    if time and not 1970 <= time.year < 9999:
        raise ValueError("that date is out of range")
    return time


Words = Annotated[str | None, Query(max_length=200)]
Moment = Annotated[AwareDatetime | None, AfterValidator(_in_range)]
