"""What `Incidents` says has happened."""

from dataclasses import dataclass
from enum import StrEnum

from edge.model.event_type import EventType
from edge.region import Box


class Cause(StrEnum):
    """Why an alarm sounds."""

    DETECTED = "flame detected"
    ZOOM = "flame confirmed by the zoom camera"
    RETURNED = "flame has returned"
    RESTARTED = "flame is seen after the unit was down"
    GROWN = "flame has grown"
    SPREAD = "flame has reached another zone"
    SEAT = "flame has started at a separate seat"


@dataclass(frozen=True, slots=True)
class Fire:
    """The flame of an incident, or an announced suspect, as it was last seen."""

    number: int
    box: Box
    confidence: float = 0.0
    reasons: tuple[str, ...] = ()
    zone: str | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    type: EventType
    fire: Fire
    cause: Cause | None = None
