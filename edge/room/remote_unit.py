"""One unit, as the room believes it to be. Pure.

Two streams tell of it. Heartbeats say what stands now, and events say what happened, perhaps long ago.
"""

import re
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from edge.errors import FlamewatchError
from edge.model.advice import advised
from edge.model.commands import IncidentCommand
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.model.incident import Incident, IncidentState
from edge.model.state import MAX_OPEN, QUIET, Heartbeat, UnitState
from edge.model.wire import timestamp
from edge.model.wording import event_of
from edge.room.continuity import Continuity, Mark

MISSED_BEATS = 2.5
UNREADABLE_S = 600.0
_USUAL_INTERVAL_S = 10.0
_RACE = timedelta(seconds=1)  # an event is stamped a moment before the unit's own state has it
_SETTLE_S = 5.0
_DRAINED_S = 30.0  # without an event, though heartbeats pass: what still waits is for another channel


def twin_name(name: str, board: str) -> str:
    """For the second unit to speak under one name."""
    return f"{name} (board {board})"


class RemoteUnit:
    def __init__(self, name: str, mark: Mark) -> None:
        self.name = name
        self.given_name = re.sub(r" \(board [0-9a-f]{6}\)$", "", name)
        self.level = quote(self.given_name, safe="")  # as its topics spell it
        self.board: str | None = None
        self.has_twin = False
        self.continuity = Continuity(mark)
        self.state = QUIET  # now
        self.recorded = QUIET  # as the room's history has it
        self.lost = True
        self.changed = 0  # the room's count of changes when this one last looked different
        self._beat: Heartbeat | None = None
        self._heard = 0.0
        self._newest_event: datetime | None = None
        self._tested: datetime | None = None
        self._backlog_moved: float | None = None  # when it began, or last gave the room an event
        self._disagreed: dict[str, float] = {}
        self._unreadable: tuple[str, float] | None = None

    @property
    def shown(self) -> UnitState:
        own = {}
        if self.has_twin:
            own["room.twin"] = f"Two units are named {self.given_name!r}"
        if self._unreadable:
            own["room.unreadable"] = f"It sent a message that the room cannot read: {self._unreadable[0]}"
        own = {key: advised(key, fact) for key, fact in own.items()}
        return self.state.model_copy(update={"troubles": self.state.troubles | own}) if own else self.state

    def resume(self, incident: Incident) -> None:
        """Take an open incident from the room's history."""
        self.recorded = self.recorded.model_copy(update={"incidents": (*self.recorded.incidents, incident)})
        self.state = self.state.model_copy(update={"incidents": self.recorded.incidents})
        self._newest_event = max(self._newest_event or incident.opened, incident.alarmed or incident.opened)

    def take_event(self, event: Event, t: float) -> None:
        self._backlog_moved = t
        if isinstance(event, FireEvent):
            if len((recorded := self.recorded.after(event)).incidents) > MAX_OPEN:
                raise FlamewatchError(f"more than {MAX_OPEN} open incidents")
            self.recorded = recorded
            if self._beat is None or event.time >= self._beat.time - _RACE:
                self.state = self.state.after(event)
        self._newest_event = event.time
        if event.type is EventType.TEST:
            self._tested = event.time

    def take_record(self, incident: Incident) -> None:
        """The unit's own, in place of what the room made of the events that it got."""
        others = tuple(each for each in self.recorded.incidents if each.id != incident.id)
        self.recorded = self.recorded.model_copy(
            update={"incidents": others + (incident,) * (not incident.closed)}
        )
        self.state = self.state.model_copy(
            update={"incidents": tuple(map(self._as_known, self.state.incidents))}
        )

    def acknowledge_here(self, id: str, by: str, now: datetime) -> list[FireEvent]:
        """For a unit that cannot be reached. Gives the events to store."""
        incident, known = self.state.incident(id), self.recorded.incident(id)
        if not (incident and incident.alarmed):
            raise FlamewatchError("there is no alarm to acknowledge")
        if incident.acknowledged_by:
            return []
        events = (
            [] if _same_alarm(known, incident) else [stand_in(EventType.ALARM, incident, incident.alarmed)]
        )
        events.append(stand_in(EventType.ACKNOWLEDGED, incident, now, by))
        for event in events:
            self.recorded = self.recorded.after(event)
        self.state = self.state.after(events[-1])
        return events

    def unheard_acknowledgements(self) -> list[IncidentCommand]:
        """Those that the room has, of alarms which the last heartbeat still shows as waiting."""
        waiting = (each for each in (self._beat or QUIET).incidents if each.state is IncidentState.ALARM)
        return [
            IncidentCommand(action="acknowledge", incident=each.number, incident_id=each.id, by=by[:100])
            for each in waiting
            if (by := self._as_known(each).acknowledged_by)
        ]

    def take_heartbeat(self, beat: Heartbeat, retained: bool, t: float) -> bool:
        """Whether it is news. The broker's retained copy may be older than the events it queued."""
        before = (self.state, self.lost)
        self._heard = t
        self.lost &= retained  # for a retained one, the retained availability decides
        self._beat = beat
        if not any(beat.backlog.values()):
            self._backlog_moved = None
        elif self._backlog_moved is None:
            self._backlog_moved = t
        incidents = tuple(map(self._as_known, beat.incidents))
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

    def drained(self, t: float) -> bool:
        """Whether the unit has no more events waiting for the broker."""
        return self._backlog_moved is None or t - self._backlog_moved >= _DRAINED_S

    def missed(self, t: float) -> list[FireEvent]:
        """Stand-ins for events that never came, so that the history agrees with the unit."""
        standing, recorded = (
            {each.id: each for each in state.incidents} for state in (self.state, self.recorded)
        )
        self._disagreed = {id: self._disagreed.get(id, t) for id in standing.keys() ^ recorded.keys()}
        if not self._beat or not self.drained(t) or self.continuity.mending:  # they may yet come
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
        beat, condition = self._beat, str(self.shown.state)
        if not self.state.fire:
            condition = "lost" if self.lost else condition if beat else "trouble"
        return {
            "name": self.name,
            "state": condition,
            "lost": self.lost,
            "heard": beat and timestamp(beat.time),
            "tested": self._tested and timestamp(self._tested),
            "version": beat and beat.version,
            "cameras": [each.to_json() for each in beat.cameras] if beat else [],
            "backlog": beat.backlog if beat else {},
            "health": beat.health if beat else {},
        }

    def _as_known(self, incident: Incident) -> Incident:
        """The room has the pictures of the events that it got, and perhaps an acknowledgement of its own."""
        if not (known := self.recorded.incident(incident.id)):
            return incident
        by = incident.acknowledged_by or (known.acknowledged_by if _same_alarm(known, incident) else None)
        return incident.model_copy(update={"key_events": known.key_events, "acknowledged_by": by})


def _same_alarm(known: Incident | None, incident: Incident) -> bool:
    return bool(
        known and known.alarmed and incident.alarmed and abs(known.alarmed - incident.alarmed) < _RACE
    )


def stand_in(type: EventType, incident: Incident, time: datetime, by: str | None = None) -> FireEvent:
    """An event that the room writes itself."""
    return event_of(incident, type, time, by, inferred=True)
