"""One unit, as the room believes it to be. Pure.

Two streams tell of it. Heartbeats say what stands now, and events say what happened, perhaps long ago.
"""

from datetime import datetime, timedelta
from typing import Any

from edge.errors import FlamewatchError
from edge.model.advice import advised
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.model.incident import Incident
from edge.model.state import MAX_OPEN, QUIET, Heartbeat, UnitState
from edge.model.wire import new_id, timestamp

MISSED_BEATS = 2.5
UNREADABLE_S = 600.0
_USUAL_INTERVAL_S = 10.0
_RACE = timedelta(seconds=1)  # an event is stamped a moment before the unit's own state has it
_SETTLE_S = 5.0


class RemoteUnit:
    def __init__(self, name: str) -> None:
        self.name = name
        self.state = QUIET  # now
        self.recorded = QUIET  # as the room's history has it
        self.lost = True
        self.changed = 0  # the room's count of changes when this one last looked different
        self._beat: Heartbeat | None = None
        self._heard = 0.0
        self._newest_event: datetime | None = None
        self._tested: datetime | None = None
        self._disagreed: dict[str, float] = {}
        self._unreadable: tuple[str, float] | None = None

    @property
    def shown(self) -> UnitState:
        if not self._unreadable:
            return self.state
        fact = f"It sent a message that the room cannot read: {self._unreadable[0]}"
        trouble = {"room.unreadable": advised("room.unreadable", fact)}
        return self.state.model_copy(update={"troubles": self.state.troubles | trouble})

    def resume(self, incident: Incident) -> None:
        """Take an open incident from the room's history."""
        self.recorded = self.recorded.model_copy(update={"incidents": (*self.recorded.incidents, incident)})
        self.state = self.state.model_copy(update={"incidents": self.recorded.incidents})
        self._newest_event = max(self._newest_event or incident.opened, incident.alarmed or incident.opened)

    def take_event(self, event: Event) -> None:
        if isinstance(event, FireEvent):
            if len((recorded := self.recorded.after(event)).incidents) > MAX_OPEN:
                raise FlamewatchError(f"more than {MAX_OPEN} open incidents")
            self.recorded = recorded
            if self._beat is None or event.time >= self._beat.time - _RACE:
                self.state = self.state.after(event)
        self._newest_event = event.time
        if event.type is EventType.TEST:
            self._tested = event.time

    def take_heartbeat(self, beat: Heartbeat, retained: bool, t: float) -> bool:
        """Whether it is news. The broker's retained copy may be older than the events it queued."""
        before = (self.state, self.lost)
        self._heard = t
        self.lost &= retained  # for a retained one, the retained availability decides
        self._beat = beat
        incidents = tuple(map(self._with_pictures, beat.incidents))
        if retained and self._newest_event and self._newest_event > beat.time:
            incidents = self.state.incidents
        self.state = beat.unit_state.model_copy(update={"incidents": incidents})
        return before != (self.state, self.lost)

    def take_availability(self, online: bool, t: float) -> None:
        self.lost, self._heard = not online, t

    def take_unreadable(self, why: str, t: float) -> None:
        self._unreadable = (why, t)

    def tick(self, t: float) -> bool:
        """Whether time alone has changed anything."""
        interval = (self._beat and self._beat.interval) or _USUAL_INTERVAL_S
        silent = not self.lost and t - self._heard > MISSED_BEATS * interval
        forgiven = self._unreadable is not None and t - self._unreadable[1] > UNREADABLE_S
        self.lost |= silent
        self._unreadable = None if forgiven else self._unreadable
        return silent or forgiven

    def missed(self, t: float) -> list[FireEvent]:
        """Stand-ins for events that never came, so that the history agrees with the unit."""
        standing, recorded = (
            {each.id: each for each in state.incidents} for state in (self.state, self.recorded)
        )
        self._disagreed = {id: self._disagreed.get(id, t) for id in standing.keys() ^ recorded.keys()}
        if not self._beat or any(self._beat.backlog.values()):  # they may yet come
            return []
        events = []
        for id in (id for id, since in self._disagreed.items() if t - since >= _SETTLE_S):
            if incident := standing.get(id):
                opening = EventType.ALARM if incident.alarmed else EventType.SUSPECT
                events.append(stand_in(opening, incident, incident.alarmed or incident.opened))
                if by := incident.acknowledged_by:
                    events.append(stand_in(EventType.ACKNOWLEDGED, incident, self._beat.time, by))
            else:
                events.append(stand_in(EventType.RESET, recorded[id], self._beat.time))
        for event in events:
            self.recorded = self.recorded.after(event)
        return events

    def to_json(self) -> dict[str, Any]:
        """What the room adds to the unit's own state."""
        beat, condition = self._beat, self.shown.state
        return {
            "name": self.name,
            "state": condition
            if self.state.fire
            else "lost"
            if self.lost
            else condition
            if beat
            else "trouble",
            "lost": self.lost,
            "heard": beat and timestamp(beat.time),
            "tested": self._tested and timestamp(self._tested),
            "version": beat and beat.version,
            "backlog": beat.backlog if beat else {},
            "health": beat.health if beat else {},
        }

    def _with_pictures(self, incident: Incident) -> Incident:
        """The room has the pictures of the events that it got, which may not be all."""
        known = self.recorded.incident(incident.id)
        return incident.model_copy(update={"key_events": known.key_events}) if known else incident


def stand_in(type: EventType, incident: Incident, time: datetime, by: str | None = None) -> FireEvent:
    """An event that the room writes itself."""
    about = {"unit": incident.unit, "incident": incident.number, "incident_id": incident.id}
    what = {"id": new_id(), "type": type, "time": time, "by": by, "inferred": True}
    return FireEvent.model_validate(dict(incident.data) | about | what)
