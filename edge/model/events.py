"""What the unit tells the monitoring room and its own store. The types are the same on every channel."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, SkipValidation

from edge.model.detection import Detection
from edge.model.event_type import AUDIT_KINDS, EventType
from edge.model.trouble import DEFAULT_CAMERA
from edge.model.wire import Count, Id, RoundedBox, Text, Time, Wire, timestamp

ALERTS_KEPT = 10

Alerts = Annotated[tuple[tuple[Id, Time], ...], Field(max_length=ALERTS_KEPT)]


class Event(Wire, frozen=True):
    id: Id  # the same on every retry and every channel
    type: EventType
    time: Time
    unit: Text
    camera: Text | None = None
    summary: Text | None = None
    by: Text | None = None
    pictures: Annotated[Mapping[str, bytes], SkipValidation] = Field({}, exclude=True, repr=False)  # JPEGs

    @property
    def subject(self) -> str:
        """What it is about. A later event on the same subject may outdate it."""
        return self.id

    def details(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"id", "type", "time", "unit", "incident"})

    def envelope(self, **extras: Any) -> dict[str, Any]:
        """As the webhook and MQTT send it."""
        data = {"incident": None} | self.model_dump(mode="json", exclude={"type", "time"}) | extras
        return {"type": self.type.value, "timestamp": timestamp(self.time), "data": data}


class FireEvent(Event, Detection, frozen=True):
    nullable = Detection.nullable

    incident: Count
    incident_id: Id
    alarmed: bool | None = None
    follows: Alerts | None = None  # the incident's earlier suspects and alarms
    other_zones: tuple[Text, ...] | None = None  # in which an alarm's flame lies, besides `zone`
    peak: Detection | None = None
    extent: RoundedBox | None = None  # around everywhere that its flame has been
    picture_number: Count | None = None  # of the zoom pictures since the alarm
    in_view: bool | None = None  # whether the wide camera saw flame as the zoom camera looked
    false_alarm: bool | None = None
    amends: bool | None = None  # it marks a closed incident false, or without `false_alarm` undoes that
    repeat: bool | None = None
    inferred: bool | None = None  # the room wrote it, in place of one that never came

    @property
    def subject(self) -> str:
        return self.incident_id

    @property
    def detection(self) -> Detection:
        return Detection.model_construct(**{name: getattr(self, name) for name in Detection.model_fields})


class HeldEvent(Event, Detection, frozen=True):
    """Flame that would have alarmed but for a mask or a pause."""

    held_by: Text  # "the mask 'Flare'", or "the pause of 'Bay'"


class DrillEvent(Event, Detection, frozen=True):
    """A test that tells of a painted flame."""

    drill: Literal[True] = True
    relay: bool = False  # whether the alarm relay is to move


class TroubleEvent(Event, frozen=True):
    key: Text
    message: Text = ""
    count: Count | None = None  # how often the fault has come

    @property
    def subject(self) -> str:
        return self.key


class Pause(Wire, frozen=True):
    camera: Text | None = DEFAULT_CAMERA
    zone: Text
    by: Text | None = None
    until: Time

    @property
    def subject(self) -> str:
        return f"pause {self.camera!r} {self.zone!r}"


class PauseEvent(Pause, Event, frozen=True):
    @property
    def pause(self) -> Pause:
        return Pause(camera=self.camera, zone=self.zone, by=self.by, until=self.until)


class AuditEvent(Event, frozen=True):
    tables: tuple[Text, ...] | None = None  # of unit.toml, that changed
    name: Text | None = None  # of a zone or mask
    points: tuple[tuple[float, float], ...] | None = None
    address: Text | None = None  # from which a login came
    unlogged: Count | None = None  # logins like it since the last entry
    incident_id: Id | None = None
    version: Text | None = None


_CLASSES: dict[str, type[Event]] = {
    "fire": FireEvent,
    "trouble": TroubleEvent,
    "pause": PauseEvent,
    "flame": HeldEvent,
}
_CLASSES |= dict.fromkeys(AUDIT_KINDS, AuditEvent)


def event_from(fields: Mapping[str, Any]) -> Event:
    """Raises ValidationError."""
    kind = _CLASSES.get(
        str(fields.get("type")).partition(".")[0], DrillEvent if fields.get("drill") else Event
    )
    return kind.model_validate({**fields, "pictures": {}})
