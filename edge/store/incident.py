"""An incident as its events tell it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from edge.events import Event, EventType, timestamp

# Keys that describe one message rather than the fire.
_ABOUT_THE_EVENT = frozenset(
    {"alarmed", "amends", "by", "false_alarm", "follows", "incident_id", "picture_number", "summary"}
)


class State(StrEnum):
    SUSPECT = "suspect"
    ALARM = "alarm"
    ACKNOWLEDGED = "acknowledged"
    CLOSED = "closed"


@dataclass(frozen=True, slots=True)
class Incident:
    id: str
    unit: str
    number: int
    opened: datetime
    alarmed: datetime | None = None  # the latest alarm
    closed: datetime | None = None
    burning: bool = True
    acknowledged_by: str | None = None
    reset_by: str | None = None
    false_alarm: bool = False
    data: Mapping[str, Any] = field(default_factory=dict)  # of all its events; the newest value wins

    @classmethod
    def opened_by(cls, event: Event) -> "Incident":
        assert event.incident is not None
        return cls(event.incident_id or event.id, event.unit, event.incident, event.time)

    def after(self, event: Event) -> "Incident":
        facts = {key: value for key, value in event.data.items() if key not in _ABOUT_THE_EVENT}
        by = str(event.data.get("by") or "unknown")
        now = replace(self, data={**self.data, **facts})
        match event.type:
            case EventType.SUSPECT if not self.alarmed:
                return replace(now, closed=None, burning=True, reset_by=None)
            case EventType.ALARM:
                now = replace(now, alarmed=event.time, closed=None, burning=True)
                return replace(now, acknowledged_by=None, reset_by=None, false_alarm=False)
            case EventType.GONE:
                return replace(now, burning=False, closed=self.closed if self.alarmed else event.time)
            case EventType.ACKNOWLEDGED:
                return replace(now, acknowledged_by=by)
            case EventType.RESET:
                false_alarm = bool(event.data.get("false_alarm"))
                return replace(now, closed=self.closed or event.time, reset_by=by, false_alarm=false_alarm)
        return now

    @property
    def state(self) -> State:
        if self.closed:
            return State.CLOSED
        if not self.alarmed:
            return State.SUSPECT
        return State.ACKNOWLEDGED if self.acknowledged_by else State.ALARM

    @property
    def in_alarm(self) -> bool:
        return self.state in (State.ALARM, State.ACKNOWLEDGED)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "unit": self.unit,
            "number": self.number,
            "state": self.state.value,
            "opened": timestamp(self.opened),
            "alarmed": self.alarmed and timestamp(self.alarmed),
            "closed": self.closed and timestamp(self.closed),
            "burning": self.burning,
            "acknowledged_by": self.acknowledged_by,
            "reset_by": self.reset_by,
            "false_alarm": self.false_alarm,
            "data": dict(self.data),
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Incident":
        times: dict[str, Any] = {
            key: fields[key] and datetime.fromisoformat(fields[key])
            for key in ("opened", "alarmed", "closed")
        }
        return cls(**{key: value for key, value in fields.items() if key != "state"} | times)
