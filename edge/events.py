"""What the unit tells the monitoring room. The types are the same on every channel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeAlias

# Called with a trouble's key and a sentence for the operator while the fault lasts, and with None once it
# is over. Safe to call from any thread, as often as wanted.
ReportTrouble: TypeAlias = Callable[[str, str | None], None]


class EventType(StrEnum):
    SUSPECT = "fire.suspect"
    ALARM = "fire.alarm"
    UPDATE = "fire.update"
    GONE = "fire.gone"
    ACKNOWLEDGED = "fire.acknowledged"
    RESET = "fire.reset"
    TROUBLE_RAISED = "trouble.raised"
    TROUBLE_CLEARED = "trouble.cleared"
    TEST = "test"
    HEARTBEAT = "heartbeat"


@dataclass(frozen=True, slots=True)
class Event:
    id: str  # the same on every retry and every channel
    type: EventType
    time: datetime  # UTC
    unit: str
    incident: int | None = None
    data: Mapping[str, Any] = field(default_factory=dict)  # JSON values
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # JPEGs named "wide" and "zoom"
