"""What the scan of one source tells as it goes. Each scan ends with a Summary or a Failure."""

from typing import NamedTuple, TypeAlias

from edge.region import Box, Region


class Warned(NamedTuple):
    """An alarm, or a suspect."""

    alarm: bool
    t: float
    incident: int
    box: Box
    confidence: float
    reasons: tuple[str, ...]


class Judged(NamedTuple):
    """One frame's verdict."""

    t: float
    fires: list[Region]
    still: bool = False


class Progress(NamedTuple):
    t: float
    seconds: float | None


class Summary(NamedTuple):
    frames: int
    seconds: float
    alarms: int
    suspects: int
    decode_ms: float
    analysis_ms: float
    complete: bool = True  # false if the user stopped it


class Failure(NamedTuple):
    message: str


Report: TypeAlias = Warned | Judged | Progress | Summary | Failure
