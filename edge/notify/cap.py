"""An event as a Common Alerting Protocol 1.2 message."""

import base64
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, tostring

from edge.model.event_type import EventType
from edge.model.events import DrillEvent, Event, FireEvent
from edge.model.wording import details, one_line, place_of

_NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
_STATUS = {EventType.TEST: "Test", EventType.HEARTBEAT: "System"}
_GRADES = {  # category, urgency, severity, certainty
    EventType.SUSPECT: ("Fire", "Expected", "Moderate", "Possible"),
    EventType.ALARM: ("Fire", "Immediate", "Severe", "Observed"),
    EventType.UPDATE: ("Fire", "Immediate", "Severe", "Observed"),
    EventType.ACKNOWLEDGED: ("Fire", "Immediate", "Severe", "Observed"),
    EventType.GONE: ("Fire", "Unknown", "Unknown", "Possible"),  # smoke may be hiding it
    EventType.RESET: ("Fire", "Past", "Minor", "Observed"),
    EventType.TROUBLE_RAISED: ("Infra", "Expected", "Moderate", "Observed"),
    EventType.TROUBLE_CLEARED: ("Infra", "Past", "Minor", "Observed"),
    EventType.PAUSE_STARTED: ("Infra", "Expected", "Minor", "Observed"),
    EventType.PAUSE_ENDED: ("Infra", "Past", "Minor", "Observed"),
}


def to_cap(event: Event, pictures: Mapping[str, bytes]) -> bytes:
    fire, sender = event if isinstance(event, FireEvent) else None, quote(event.unit, safe="")
    follows = [f"{sender},{id},{_time(time)}" for id, time in (fire and fire.follows) or ()]
    suspect = fire is not None and not fire.alarmed
    closes = event.type is EventType.RESET or (event.type is EventType.GONE and suspect)
    kind = "Alert" if event.type is EventType.ALARM or not follows else "Cancel" if closes else "Update"
    graded = EventType.SUSPECT if event.type is EventType.UPDATE and suspect else event.type
    category, urgency, severity, certainty = _GRADES.get(graded, ("Other", "Unknown", "Minor", "Unknown"))

    # The schema fixes the order of the elements.
    alert = Element("alert", xmlns=_NAMESPACE)
    _add(alert, identifier=event.id, sender=sender, sent=_time(event.time))
    status = "Exercise" if isinstance(event, DrillEvent) else _STATUS.get(event.type, "Actual")
    _add(alert, status=status, msgType=kind, scope="Restricted")
    _add(alert, restriction="For the site's monitoring room")
    _add(alert, references=" ".join(follows), incidents=fire.incident_id if fire else None)
    info = SubElement(alert, "info")
    _add(info, category=category, event=event.type, urgency=urgency, severity=severity, certainty=certainty)
    _add(info, senderName=event.unit, headline=(event.summary or "")[:160])
    SubElement(info, "description").text = "\n".join(details(event))
    for key, value in (event.details() | {"incident": fire and fire.incident}).items():
        if value is not None and key != "follows":
            text = value if isinstance(value, str) else json.dumps(value)
            _add(SubElement(info, "parameter"), valueName=key, value=text or " ")
    for name, picture in pictures.items():
        content = base64.b64encode(picture).decode()
        resource = SubElement(info, "resource")
        _add(resource, resourceDesc=f"{name} picture", mimeType="image/jpeg", size=str(len(picture)))
        SubElement(resource, "derefUri").text = content
    area = SubElement(info, "area")
    _add(area, areaDesc=place_of(event))
    if fire and fire.latitude is not None:
        _add(area, circle=f"{fire.latitude:.6f},{fire.longitude:.6f} 0")
    return bytes(tostring(alert, encoding="utf-8", xml_declaration=True))


def _add(parent: Element, **children: str | None) -> None:
    for tag, text in children.items():
        if text:
            SubElement(parent, tag).text = one_line(text)


def _time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}-00:00"  # CAP forbids both Z and fractions
