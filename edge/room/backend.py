"""Every unit's messages come together here, and go on to the page and to the disk."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel

from edge.errors import FlamewatchError
from edge.model.advice import advised
from edge.model.commands import IncidentCommand
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.model.incident import Incident
from edge.model.stored import Stored
from edge.room import messages
from edge.room.remote_unit import UNREADABLE_S, RemoteUnit, stand_in, twin_name
from edge.room.roster import Roster
from edge.room.settings import RoomConfig
from edge.store import evidence
from edge.store.history import History
from edge.store.writer import StoreWriter
from edge.web.backend import Changes, shown

MAX_UNITS = 10_000
ANSWER_S = 5.0
_EVENTS_REMEMBERED = 20_000

_Key = TypeVar("_Key")

log = logging.getLogger(__name__)


def _drop_oldest(items: dict[_Key, Any]) -> Any:
    return items.pop(next(iter(items)))


class RoomBackend:
    kind = "room"

    def __init__(self, config: RoomConfig, publish: Callable[[str, str], None]) -> None:
        self.state_dir = config.room.state_dir
        self.changes = Changes()
        self._prefix = config.broker.prefix
        self._publish = publish
        self._news = threading.Condition()
        self.roster = Roster(self.state_dir / "room.json")
        self._units = self.roster.units
        self._last_removal = -1
        self._ignored_at = 0.0
        self._unannounced = False
        self._troubles = {"room.broker": "Connecting to the broker"}
        self._recent: dict[str, Event] = {}  # by id, oldest first: to drop repeats and to place pictures
        self._replies: dict[tuple[str, str, int], messages.CommandReply] = {}
        self.store = StoreWriter(self.kind, self.state_dir, config.room, self.report, self._resume)

    def report(self, key: str, message: str | None) -> None:
        message = message and advised(key, message)
        with self._news:
            if message == self._troubles.get(key):
                return
            self._troubles = {each: text for each, text in (self._troubles | {key: message}).items() if text}
            self.changes.announce()
        log.log(logging.WARNING if message else logging.INFO, "%s: %s", key, message or "in order")

    def on_broker_problem(self, why: str | None) -> None:
        self.report("room.broker", why and f"The room hears no unit. It cannot reach the broker: {why}")
        with self._news:
            for unit in self._units.values() if why else ():
                if not unit.lost:
                    unit.take_availability(False, time.monotonic())
                    self._touch(unit)

    def on_message(self, topic: str, payload: bytes, retained: bool) -> None:
        level, *leaf = topic.removeprefix(f"{self._prefix}/").split("/")
        name = unquote(level)
        if not payload:  # it only clears a topic
            return
        pictured = self._event_of_picture(leaf)
        with self._news:
            if retained and name in self.roster.retired and not self.roster.named(name):
                return
            if (len(self._units) >= MAX_UNITS and name not in self._units) or not 0 < len(name) <= 100:
                limit = f"A unit is being ignored: the room takes {MAX_UNITS}, with names of 100 characters"
                self._ignored_at = time.monotonic()
                self.report("room.full", limit)
                return
            try:
                if isinstance(pictured, FireEvent):
                    self._keep_picture(name, pictured, leaf[1], messages.read_picture(payload))
                else:
                    self._take(name, level, leaf, payload, retained)
            except FlamewatchError as error:
                unit = self.roster.unit(name)
                unit.take_unreadable(str(error), time.monotonic())
                self._touch(unit)

    def tick(self, t: float) -> None:
        with self._news:
            for unit in self._units.values():
                if unit.tick(t):
                    self._touch(unit)
            if t - self._ignored_at > UNREADABLE_S:
                self.report("room.full", None)
            if self._unannounced:
                self._unannounced = False
                self.changes.announce()
            roster = self.roster.as_file()
        try:
            self.roster.save(roster)
            self.report("room.roster", None)
        except FlamewatchError as error:
            self.report("room.roster", f"The list of units is not being saved: {error}")

    def snapshot(self, since: int | None) -> dict[str, Any]:
        with self._news:
            whole = since is None or since <= self._last_removal
            units = [each for each in self._units.values() if whole or each.changed >= (since or 0)]
            return {
                "whole": whole,
                "units": [self._describe(each) for each in units],
                "troubles": self._troubles,
            }

    def open_incident(self, id: str) -> Incident | None:
        with self._news:
            return next(filter(None, (unit.state.incident(id) for unit in self._units.values())), None)

    def command(self, incident: Incident, command: IncidentCommand) -> None:
        with self._news:
            unit = self._units.get(incident.unit)
            if unit and unit.lost and command.action == "acknowledge":
                for event in unit.acknowledge_here(incident.id, command.by, datetime.now(UTC)):
                    self.store.add(event)
                self._touch(unit)
                return
            if not unit or unit.lost:
                raise FlamewatchError(f"{incident.unit} is lost, so nothing can reach it")
            key = (unit.given_name, command.action, incident.number)
            self._replies.pop(key, None)
            self._tell(unit, command)
            # A twin hears it too, and refuses.
            self._news.wait_for(
                lambda: (got := self._replies.get(key)) and (got.accepted or not unit.has_twin), ANSWER_S
            )
            if not (reply := self._replies.get(key)):
                raise FlamewatchError(f"{incident.unit} did not answer; it may be set to take no commands")
        if not reply.accepted:
            raise FlamewatchError(f"{incident.unit} refused: {reply.error}")

    def retire(self, name: str, by: str) -> None:
        """Take a lost unit off the page, and close its incidents. It comes back if it speaks again."""
        with self._news:
            unit = self._units.get(name)
            if not (unit and unit.lost) or "room.broker" in self._troubles:
                raise FlamewatchError("only a lost unit can be removed, and only while the broker is reached")
            for incident in {
                each.id: each for each in (*unit.recorded.incidents, *unit.state.incidents)
            }.values():
                self.store.add(stand_in(EventType.ABANDONED, incident, datetime.now(UTC), by))
            self.roster.retire(unit)
            self._last_removal = self.changes.count
            self.changes.announce()
        log.warning("%r removed the unit %r", by, name)

    def _take(self, name: str, level: str, leaf: list[str], payload: bytes, retained: bool) -> None:
        t = time.monotonic()
        match leaf:
            case ["state"]:
                self._take_heartbeat(name, level, messages.read(messages.UnitMessage, payload), retained, t)
            case ["availability"]:
                units = self.roster.named(name) or [self.roster.unit(name)]
                heard = [each for each in units if not each.lost] or units
                if len(heard) == 1:  # twins share the topic, so then only their heartbeats tell
                    heard[0].take_availability(payload == b"online", t)
                    self._touch(heard[0])
            case ["event"]:
                self._take_event(name, messages.read(messages.UnitMessage, payload), t)
            case ["history"]:
                self._take_resent(name, messages.read(messages.Resent, payload), t)
            case ["reply"] if b'"incident"' in payload:  # without one, it answers somebody's garbled command
                reply = messages.read(messages.CommandReply, payload)
                key = (name, reply.action, reply.incident)
                if reply.accepted or key not in self._replies:
                    self._replies[key] = reply
                if len(self._replies) > MAX_UNITS:
                    _drop_oldest(self._replies)
                self._news.notify_all()

    def _take_heartbeat(
        self, name: str, level: str, message: messages.UnitMessage, retained: bool, t: float
    ) -> None:
        origin, beat = message.origin, message.heartbeat(name)
        if retained and origin.board and twin_name(name, origin.board) in self.roster.retired:
            return
        unit = self.roster.sender(name, origin.board, [each.id for each in beat.incidents])
        beat, unit.level = beat if unit.name == name else message.heartbeat(unit.name), level
        self._touch(unit, unit.take_heartbeat(beat, retained, t))
        if retained:
            return
        unit.continuity.follow(origin.previous)
        if unit.drained(t):
            unit.continuity.caught_up(beat.time)
        for inferred in unit.missed(t):
            self.store.add(inferred)
        for command in filter(None, (*unit.unheard_acknowledgements(), unit.continuity.due_request(t))):
            with suppress(FlamewatchError):  # the next heartbeat brings it up again
                self._tell(unit, command)

    def _take_event(self, name: str, message: messages.UnitMessage, t: float) -> None:
        origin = message.origin
        unit = self.roster.sender(name, origin.board, [str(message.data.get("incident_id"))])
        event = message.event(unit.name)
        if event and event.id not in self._recent:
            unit.take_event(event, t)
            self.store.add(event)
            self._remember(event)
        if isinstance(event, FireEvent):
            unit.continuity.follow(origin.previous, event.id)
        self._touch(unit)

    def _take_resent(self, name: str, resent: messages.Resent, t: float) -> None:
        unit = self.roster.sender(name, resent.board)
        if resent.incident:
            record = resent.incident.model_copy(update={"unit": unit.name})
            for event in resent.events_of(unit.name):
                self.store.add(event, record)
                self._remember(event)
            unit.take_record(record)
        unit.continuity.take_answer(t, resent.answers)
        self._touch(unit)

    def _tell(self, unit: RemoteUnit, command: BaseModel) -> None:
        self._publish(f"{self._prefix}/{unit.level}/command", command.model_dump_json())

    def _remember(self, event: Event) -> None:
        self._recent[event.id] = event
        if len(self._recent) > _EVENTS_REMEMBERED:
            _drop_oldest(self._recent)

    def _event_of_picture(self, leaf: list[str]) -> Event | None:
        """It may have come before the room was restarted."""
        match leaf:
            case ["picture" | "history", name, id] if name in evidence.PICTURE_NAMES:
                if event := self._recent.get(id):
                    return event
                with suppress(FlamewatchError), History(self.state_dir) as history:
                    return history.event(id)
        return None

    def _keep_picture(self, name: str, event: FireEvent, picture_name: str, picture: bytes) -> None:
        for unit in self.roster.named(name):
            if unit.name == event.unit:
                self.store.save_file(event, picture, f"{picture_name}.jpg")
                self._touch(unit)

    def _resume(self, stored: Stored) -> None:
        with self._news:
            for incident in stored.incidents:
                unit = self.roster.unit(incident.unit)
                if not unit.recorded.incident(incident.id):
                    unit.resume(incident)
                    self._touch(unit)
            self._recent = {event.id: event for event in stored.events} | self._recent

    def _touch(self, unit: RemoteUnit, urgent: bool = True) -> None:
        """What is not urgent, such as a temperature, is announced at the next tick."""
        unit.changed, self._unannounced = self.changes.count, not urgent
        namesakes = self.roster.named(unit.given_name)
        for each in namesakes:
            has_twin = any(other is not each and not other.lost for other in namesakes) and not each.lost
            if has_twin != each.has_twin:
                each.has_twin, each.changed = has_twin, unit.changed
        if urgent:
            self.changes.announce()

    def _describe(self, unit: RemoteUnit) -> dict[str, Any]:
        return shown(unit.shown, self.store) | unit.to_json()
