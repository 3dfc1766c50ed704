"""One unit, as the room believes it to be. Pure.

Two streams tell of it. Heartbeats say what stands now, and events say what happened, perhaps long ago.
"""

import uuid
from datetime import datetime, timedelta
from typing import Any

from edge.errors import FlamewatchError
from edge.events import Event, EventType, timestamp
from edge.store.incident import Incident
from edge.web.room.messages import MAX_OPEN, Heartbeat

MISSED_BEATS = 2.5
UNREADABLE_S = 600.0
_USUAL_INTERVAL_S = 10.0
_RACE = timedelta(seconds=1)  # an event is stamped a moment before the unit's own state has it
_SETTLE_S = 5.0
_OPENING = (EventType.SUSPECT, EventType.ALARM)


def _advance(incidents: dict[str, Incident], event: Event) -> None:
    id = event.incident_id
    if id and (id in incidents or event.type in _OPENING):
        incidents[id] = (incidents.get(id) or Incident.opened_by(event)).after(event)
        if incidents[id].closed:
            del incidents[id]


class Remote:
    def __init__(self, name: str) -> None:
        self.name = name
        self.incidents: dict[str, Incident] = {}  # open now
        self.recorded: dict[str, Incident] = {}  # open in the room's history
        self.lost = True
        self.changed = 0  # the room's count of changes when this one last looked different
        self._beat: Heartbeat | None = None
        self._heard = 0.0
        self._newest_event: datetime | None = None
        self._tested: datetime | None = None
        self._disagreed: dict[str, float] = {}
        self._unreadable: tuple[str, float] | None = None

    def take_event(self, event: Event) -> None:
        if event.type in _OPENING and len(self.recorded) >= MAX_OPEN:
            raise FlamewatchError(f"more than {MAX_OPEN} open incidents")
        _advance(self.recorded, event)
        if self._beat is None or event.time >= self._beat.time - _RACE:
            _advance(self.incidents, event)
        self._newest_event = event.time
        if event.type is EventType.TEST:
            self._tested = event.time

    def take_heartbeat(self, beat: Heartbeat, retained: bool, t: float) -> bool:
        """Whether it is news. The broker's retained copy may be older than the events it queued."""
        before = (self.incidents, self._beat and self._beat.troubles, self.lost)
        self._heard = t
        self.lost &= retained  # for a retained one, the retained availability decides
        self._beat = beat
        if not (retained and self._newest_event and self._newest_event > beat.time):
            self.incidents = dict(beat.incidents)
        return before != (self.incidents, beat.troubles, self.lost)

    def take_availability(self, online: bool, t: float) -> None:
        self.lost, self._heard = not online, t

    def take_unreadable(self, why: str, t: float) -> None:
        self._unreadable = (why, t)

    def tick(self, t: float) -> bool:
        """Whether time alone has changed anything."""
        interval = self._beat.interval if self._beat else _USUAL_INTERVAL_S
        silent = not self.lost and t - self._heard > MISSED_BEATS * interval
        forgiven = self._unreadable is not None and t - self._unreadable[1] > UNREADABLE_S
        self.lost |= silent
        self._unreadable = None if forgiven else self._unreadable
        return silent or forgiven

    def missed(self, t: float) -> list[Event]:
        """Stand-ins for events that never came, so that the history agrees with the unit."""
        differing = self.incidents.keys() ^ self.recorded.keys()
        self._disagreed = {id: self._disagreed.get(id, t) for id in differing}
        if not self._beat or any(self._beat.backlog.values()):  # they may yet come
            return []
        events = []
        for id in (id for id, since in self._disagreed.items() if t - since >= _SETTLE_S):
            if incident := self.incidents.get(id):
                opening = EventType.ALARM if incident.alarmed else EventType.SUSPECT
                events.append(
                    stand_in(opening, incident, incident.alarmed or incident.opened, **incident.data)
                )
                if by := incident.acknowledged_by:
                    events.append(stand_in(EventType.ACKNOWLEDGED, incident, self._beat.time, by=by))
            else:
                events.append(stand_in(EventType.RESET, self.recorded[id], self._beat.time))
        for event in events:
            _advance(self.recorded, event)
        return events

    def to_json(self) -> dict[str, Any]:
        beat = self._beat
        troubles = dict(beat.troubles) if beat else {}
        if self._unreadable:
            troubles["room.unreadable"] = (
                f"It sent a message that the room cannot read: {self._unreadable[0]}"
            )
        states = [
            ("fire", any(incident.in_alarm for incident in self.incidents.values())),
            ("lost", self.lost),
            ("trouble", troubles or not beat),
            ("suspect", self.incidents),
        ]
        return {
            "name": self.name,
            "state": next((state for state, applies in states if applies), "watching"),
            "lost": self.lost,
            "heard": beat and timestamp(beat.time),
            "tested": self._tested and timestamp(self._tested),
            "troubles": troubles,
            "backlog": beat.backlog if beat else {},
            "health": beat.health if beat else {},
        }


def stand_in(type: EventType, incident: Incident, time: datetime, **facts: Any) -> Event:
    """An event that the room writes itself."""
    data = facts | {"incident_id": incident.id, "inferred": True}
    return Event(uuid.uuid4().hex, type, time, incident.unit, incident.number, data)
