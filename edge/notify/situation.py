"""What stands at this moment, as the events so far tell it. Pure."""

from dataclasses import dataclass, field, replace
from typing import Any

from edge.events import Event, EventType, timestamp
from edge.notify.wording import summary
from edge.store.incident import Incident, State

_CLOSED_REMEMBERED = 100  # a zoom picture may come after its incident was reset
_ALERTS_REMEMBERED = 10


@dataclass
class _Story:
    incident: Incident
    events: list[Event] = field(default_factory=list)
    alerts: list[list[str]] = field(default_factory=list)  # the id and time of each suspect and alarm
    pictures: int = 0  # updates with one, since the last of those


class Situation:
    def __init__(self) -> None:
        self._open: dict[int, _Story] = {}
        self._closed: dict[int, _Story] = {}
        self._troubles: dict[str, Event] = {}

    def take(self, event: Event) -> Event:
        """Note an event, and return it with what a receiver needs to make sense of it alone."""
        if event.incident is None:
            event = replace(event, data={**event.data, "summary": summary(event, {})})
            if event.type is EventType.TROUBLE_RAISED:
                self._troubles[event.data["key"]] = event
            elif event.type is EventType.TROUBLE_CLEARED:
                self._troubles.pop(event.data["key"], None)
            return event

        number = event.incident
        story = self._open.get(number) or self._closed.pop(number, None) or _Story(Incident.opened_by(event))
        context: dict[str, Any] = {
            "incident_id": story.incident.id,
            "alarmed": bool(story.incident.alarmed) or event.type is EventType.ALARM,
            "follows": story.alerts,
            "summary": summary(event, story.incident.data),
        }
        if event.type is EventType.UPDATE and event.pictures:
            context["picture_number"] = story.pictures = story.pictures + 1
        event = replace(event, data={**event.data, **context})
        story.incident = story.incident.after(event)
        if event.data.get("picture_number", 0) > 2 and story.events[-1].type is EventType.UPDATE:
            story.events.pop()  # updates come for as long as it burns, and the newest says it all
        story.events.append(event)
        if event.type in (EventType.SUSPECT, EventType.ALARM):
            story.pictures = 0
            story.alerts = [*story.alerts, [event.id, timestamp(event.time)]][-_ALERTS_REMEMBERED:]
        if story.incident.closed:
            self._open.pop(number, None)
            self._closed[number] = story
            if len(self._closed) > _CLOSED_REMEMBERED:
                del self._closed[next(iter(self._closed))]
        else:
            self._open[number] = story
        return event

    def incidents(self) -> list[Incident]:
        return [story.incident for story in self._open.values()]

    def pictured(self, incident_id: str) -> list[tuple[str, Event]]:
        """The names of an open incident's pictures, each with its event, oldest first."""
        stories = (story for story in self._open.values() if story.incident.id == incident_id)
        return [(name, event) for story in stories for event in story.events for name in event.pictures]

    def troubles(self) -> dict[str, str]:
        return {key: event.data.get("message", key) for key, event in self._troubles.items()}

    def events(self) -> list[Event]:
        """Enough to build this situation again."""
        stories = (*self._closed.values(), *self._open.values())
        return [*self._troubles.values(), *(event for story in stories for event in story.events)]

    def unacknowledged_alarms(self) -> list[Event]:
        return [
            next(event for event in reversed(story.events) if event.type is EventType.ALARM)
            for story in self._open.values()
            if story.incident.state is State.ALARM
        ]

    def to_json(self) -> dict[str, Any]:
        incidents = self.incidents()
        if any(incident.in_alarm for incident in incidents):
            state = "fire"
        else:
            state = "trouble" if self._troubles else "suspect" if incidents else "watching"
        return {
            "state": state,
            "incidents": [incident.to_json() for incident in incidents],
            "troubles": self.troubles(),
        }
