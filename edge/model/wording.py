"""Events in words, for people."""

from datetime import datetime
from typing import Any, TypeVar

from edge.model.detection import Detection
from edge.model.event_type import EventType
from edge.model.events import AuditEvent, DrillEvent, Event, FireEvent, PauseEvent
from edge.model.incident import Incident
from edge.model.trouble import DEFAULT_CAMERA
from edge.model.wire import new_id

_Event = TypeVar("_Event", bound=Event)

# Controls, line breaks, and the marks that reverse the direction of what follows them.
_UNPRINTABLE = dict.fromkeys(
    (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A), 0xFFFE, 0xFFFF), " "
)
_HEADLINES = {
    EventType.SUSPECT: "Possible fire at {place}",
    EventType.ALARM: "FIRE at {place}",
    EventType.UPDATE: "More on the incident at {place}",
    EventType.PEAK: "Flame at {place} is the largest so far",
    EventType.HELD: "Flame at {place} was held back by {event.held_by}",
    EventType.GONE: "Flame no longer seen at {place}",
    EventType.ACKNOWLEDGED: "Alarm at {place} acknowledged by {by}",
    EventType.RESET: "Incident at {place} reset by {by}",
    EventType.ABANDONED: "Incident at {place} was still open when {by} removed the unit",
    EventType.TROUBLE_RAISED: "Trouble at {place}: {event.message}",
    EventType.TROUBLE_CLEARED: "Trouble over at {place}: {event.message}",
    EventType.PAUSE_STARTED: "Alarms at {place} paused by {by} until {event.until:%Y-%m-%d %H:%M} UTC",
    EventType.PAUSE_ENDED: "Alarms at {place} are no longer paused",
    EventType.TEST: "TEST from {place}. There is no fire",
}
_DRILL = "DRILL at {place}, by {by}. There is no fire"


def one_line(text: object) -> str:
    """Safe in a subject, a terminal and XML."""
    return str(text).translate(_UNPRINTABLE)


def place(unit: str, camera: str | None, zone: str | None) -> str:
    return ", ".join(name for name in (unit, camera != DEFAULT_CAMERA and camera, zone) if name)


def place_of(event: Event) -> str:
    if isinstance(event, Detection | PauseEvent):
        return place(event.unit, event.camera, event.zone)
    return event.unit  # a trouble's message names its camera


def summarised(event: _Event) -> _Event:
    headline = (_DRILL if isinstance(event, DrillEvent) else _HEADLINES[event.type]).format(
        event=event, place=place_of(event), by=event.by or "unknown"
    )
    if isinstance(event, FireEvent) and event.false_alarm:
        headline += " as a false alarm"
    elif isinstance(event, FireEvent) and event.amends:
        headline = f"Incident at {place_of(event)} is no longer marked false, by {event.by or 'unknown'}"
    return event.model_copy(update={"summary": one_line(headline)})


def event_of(incident: Incident, type: EventType, time: datetime, by: str | None, **facts: Any) -> FireEvent:
    """One that is written without its unit, from the record alone."""
    about = {"unit": incident.unit, "incident": incident.number, "incident_id": incident.id}
    what = {"id": new_id(), "type": type, "time": time, "by": by}
    return summarised(FireEvent.model_validate(dict(incident.latest or incident.data) | about | what | facts))


def audit_event(
    type: EventType, unit: str, time: datetime, summary: str, by: str | None = None, **facts: Any
) -> AuditEvent:
    summary = one_line(f"{summary} by {by}" if by else summary)
    return AuditEvent(id=new_id(), type=type, time=time, unit=unit, summary=summary, by=by, **facts)


def details(event: Event) -> list[str]:
    lines = [f"Time: {event.time:%Y-%m-%d %H:%M:%S} UTC"]
    if isinstance(event, FireEvent):
        lines += [f"Incident: {event.incident}", *findings(event)]
    return lines


def findings(seen: Detection) -> list[str]:
    lines = []
    if seen.bearing is not None:
        origins = {"north": " from north", "camera": " clockwise from the camera's axis"}
        lines.append(f"Bearing: {seen.bearing:.0f}°{origins.get(seen.bearing_from or '', '')}")
    if seen.distance is not None:
        lines.append(f"Distance: {seen.distance:.0f} m")
    if seen.latitude is not None and seen.longitude is not None:
        lines.append(f"Position: {seen.latitude:.6f}, {seen.longitude:.6f}")
    if seen.confidence is not None:
        lines.append(f"Confidence: {seen.confidence:.0%}")
    if seen.reasons:
        lines.append(f"Reasons: {one_line('; '.join(seen.reasons))}")
    return lines
