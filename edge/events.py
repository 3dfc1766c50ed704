"""What the unit tells the monitoring room. The types are the same on every channel."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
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

    @classmethod
    def new(
        cls, type: EventType, unit: str, incident: int | None = None, data: Mapping[str, Any] | None = None
    ) -> "Event":
        return cls(uuid.uuid4().hex, type, datetime.now(UTC), unit, incident, data or {})

    @property
    def incident_id(self) -> str | None:
        """Names the incident across units and lost disks, which its number cannot. Set on publishing."""
        return self.data.get("incident_id")


class Action(StrEnum):
    ACKNOWLEDGE = "acknowledge"
    RESET = "reset"


@dataclass(frozen=True, slots=True)
class Command:
    """What a person asks of one incident."""

    action: Action
    incident: int
    by: str
    false_alarm: bool = False


def timestamp(time: datetime) -> str:
    """The one spelling of a time in messages and in the store. It sorts as text."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
