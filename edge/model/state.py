"""What stands at this moment. The unit has one, and the room holds one for each unit."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field, OnErrorOmit, computed_field

from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent, Pause, PauseEvent, TroubleEvent
from edge.model.incident import Incident
from edge.model.wire import Count, Text, Wire

MAX_OPEN = 1000  # incidents that the room takes from one unit


class Condition(StrEnum):
    FIRE = "fire"
    TROUBLE = "trouble"
    SUSPECT = "suspect"
    PAUSED = "paused"
    WATCHING = "watching"


class UnitState(Wire, frozen=True):
    incidents: Annotated[tuple[Incident, ...], Field(max_length=MAX_OPEN)]  # those open, oldest first
    troubles: dict[Text, Text]  # messages by key
    paused: tuple[Pause, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state(self) -> Condition:
        conditions = (self.fire, self.troubles, self.incidents, self.paused, True)
        return next(each for each, holds in zip(Condition, conditions, strict=True) if holds)

    @property
    def fire(self) -> bool:
        return any(incident.in_alarm for incident in self.incidents)

    def incident(self, id: str) -> Incident | None:
        return next((each for each in self.incidents if each.id == id), None)

    def after(self, event: Event) -> "UnitState":
        changes: dict[str, Any] = {}
        match event:
            case FireEvent():
                changes["incidents"] = self._incidents_after(event)
            case TroubleEvent(type=EventType.TROUBLE_RAISED):
                changes["troubles"] = self.troubles | {event.key: event.message}
            case TroubleEvent():
                changes["troubles"] = {key: text for key, text in self.troubles.items() if key != event.key}
            case PauseEvent():
                others = tuple(each for each in self.paused if each.subject != event.subject)
                changes["paused"] = (
                    (*others, event.pause) if event.type is EventType.PAUSE_STARTED else others
                )
        return self.model_copy(update=changes)

    def _incidents_after(self, event: FireEvent) -> tuple[Incident, ...]:
        incidents = self.incidents
        if event.type in (EventType.SUSPECT, EventType.ALARM) and not self.incident(event.incident_id):
            incidents += (Incident.opened_by(event),)
        advanced = (each.after(event) if each.id == event.incident_id else each for each in incidents)
        return tuple(each for each in advanced if not each.closed)


QUIET = UnitState(incidents=(), troubles={})


class CameraStatus(Wire, frozen=True):
    name: Text
    number: Count  # for its DC-09 zone and its Modbus addresses
    zones: tuple[Text, ...] = ()
    seeing: bool = True  # fresh, usable pictures are being analysed


class Heartbeat(Event, UnitState, frozen=True):
    """The unit's whole state. It is neither stored nor queued, as only the newest means anything."""

    cameras: tuple[CameraStatus, ...] = ()
    version: Text | None = None  # of Flamewatch
    backlog: Annotated[dict[Text, Count], Field(max_length=500)] = Field({})
    health: Annotated[dict[Text, OnErrorOmit[bool | float | None]], Field(max_length=50)] = Field({})
    interval: Annotated[float, Field(gt=0)] | None = None  # seconds to the next, on MQTT

    @property
    def unit_state(self) -> UnitState:
        return UnitState.model_construct(incidents=self.incidents, troubles=self.troubles, paused=self.paused)
