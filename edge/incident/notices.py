"""What the incident machine says to the room."""

from dataclasses import dataclass
from enum import StrEnum

from edge.events import EventType
from edge.region import Box


class Cause(StrEnum):
    """Why an alarm sounds."""

    DETECTED = "flame detected"
    ZOOM = "flame confirmed by the zoom camera"
    RETURNED = "flame has returned"
    GROWN = "flame has grown"


@dataclass(frozen=True, slots=True)
class Fire:
    """An incident, or an announced suspect, at one moment."""

    number: int
    box: Box
    confidence: float = 0.0
    reasons: tuple[str, ...] = ()
    zone: str | None = None
    acknowledged: bool = False
    gone: bool = False
    alarms: int = 0  # none for a suspect


@dataclass(frozen=True, slots=True)
class Notice:
    type: EventType
    fire: Fire
    cause: Cause | None = None
    by: str | None = None
