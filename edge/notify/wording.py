"""Events in words, for people."""

from collections.abc import Mapping
from typing import Any

from edge.events import Event, EventType

# Controls, line breaks, and the marks that reverse the direction of what follows them.
_UNPRINTABLE = dict.fromkeys(
    (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A), 0xFFFE, 0xFFFF), " "
)
_HEADLINES = {
    EventType.SUSPECT: "Possible fire at {place}",
    EventType.ALARM: "FIRE at {place}",
    EventType.UPDATE: "More on the incident at {place}",
    EventType.GONE: "Flame no longer seen at {place}",
    EventType.ACKNOWLEDGED: "Alarm at {place} acknowledged by {by}",
    EventType.RESET: "Incident at {place} reset by {by}",
    EventType.TROUBLE_RAISED: "Trouble at {place}: {message}",
    EventType.TROUBLE_CLEARED: "Trouble over at {place}: {message}",
    EventType.TEST: "TEST from {place}. There is no fire",
    EventType.HEARTBEAT: "{place} is running",
}


def one_line(text: object) -> str:
    """Safe in a subject, a terminal and XML."""
    return str(text).translate(_UNPRINTABLE)


def place(unit: str, facts: Mapping[str, Any]) -> str:
    return f"{unit}, {facts['zone']}" if facts.get("zone") else unit


def summary(event: Event, facts: Mapping[str, Any]) -> str:
    """One line. `facts` is what earlier events said of the same incident."""
    headline = _HEADLINES[event.type].format(
        place=place(event.unit, {**facts, **event.data}),
        by=event.data.get("by") or "unknown",
        message=event.data.get("message") or event.data.get("key"),
    )
    return one_line(headline + (" as a false alarm" if event.data.get("false_alarm") else ""))


def details(event: Event) -> list[str]:
    lines = [f"Time: {event.time:%Y-%m-%d %H:%M:%S} UTC"]
    if event.incident is not None:
        lines.append(f"Incident: {event.incident}")
    return lines + findings(event.data)


def findings(data: Mapping[str, Any]) -> list[str]:
    lines = []
    if data.get("bearing") is not None:
        origin = {"north": " from north", "camera": " clockwise from the camera's axis"}.get(
            data.get("bearing_from", ""), ""
        )
        lines.append(f"Bearing: {data['bearing']:.0f}°{origin}")
    if data.get("distance") is not None:
        lines.append(f"Distance: {data['distance']:.0f} m")
    if data.get("latitude") is not None:
        lines.append(f"Position: {data['latitude']:.6f}, {data['longitude']:.6f}")
    if data.get("confidence") is not None:
        lines.append(f"Confidence: {data['confidence']:.0%}")
    if data.get("reasons"):
        lines.append(f"Reasons: {one_line('; '.join(data['reasons']))}")
    return lines
