"""Every unit's messages come together here, and go on to the page and to the disk."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import Field

from edge.errors import FlamewatchError
from edge.model.advice import advised
from edge.model.commands import IncidentCommand
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.model.incident import Incident
from edge.model.stored import Stored
from edge.notify.mqtt import unit_topic
from edge.record import Record
from edge.room import messages
from edge.room.remote_unit import UNREADABLE_S, RemoteUnit, stand_in
from edge.room.settings import RoomConfig
from edge.store import evidence
from edge.store.writer import StoreWriter
from edge.web.backend import Changes, shown

MAX_UNITS = 10_000
ANSWER_S = 5.0
_EVENTS_REMEMBERED = 20_000

_Key = TypeVar("_Key")

log = logging.getLogger(__name__)


class Roster(Record):
    """On disk, so that a dead unit still shows as lost after the room and the broker have both restarted."""

    client_id: str = Field(default_factory=lambda: f"flamewatchroom{secrets.token_hex(4)}")
    units: frozenset[str] = frozenset()
    retired: frozenset[str] = frozenset()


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
        self._roster_file = self.state_dir / "room.json"
        self.roster = Roster.read(self._roster_file)
        self.roster.write(self._roster_file)
        self._retired = set(self.roster.retired)
        self._units = {name: RemoteUnit(name) for name in self.roster.units}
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
        with self._news:
            if not payload or (retained and name in self._retired):  # an empty one only clears a topic
                return
            if name not in self._units and (len(self._units) >= MAX_UNITS or not 0 < len(name) <= 100):
                limit = f"A unit is being ignored: the room takes {MAX_UNITS}, with names of 100 characters"
                self._ignored_at = time.monotonic()
                self.report("room.full", limit)
                return
            self._retired.discard(name)
            unit = self._units.get(name) or self._units.setdefault(name, RemoteUnit(name))
            try:
                self._touch(unit, self._take(unit, leaf, payload, retained))
            except FlamewatchError as error:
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
            known = {"units": frozenset(self._units), "retired": frozenset(self._retired)}
        if (roster := self.roster.model_copy(update=known)) != self.roster:
            try:
                roster.write(self._roster_file)
                self.roster = roster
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
        key = (incident.unit, command.action, incident.number)
        with self._news:
            if incident.unit not in self._units or self._units[incident.unit].lost:
                raise FlamewatchError(f"{incident.unit} is lost, so nothing can reach it")
            self._replies.pop(key, None)
            self._publish(f"{unit_topic(self._prefix, incident.unit)}/command", command.model_dump_json())
            if not (reply := self._news.wait_for(lambda: self._replies.get(key), ANSWER_S)):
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
                self.store.add(stand_in(EventType.RESET, incident, datetime.now(UTC), by))
            del self._units[name]
            self._retired.add(name)
            self._last_removal = self.changes.count
            self.changes.announce()
        log.warning("%r removed the unit %r", by, name)

    def _take(self, unit: RemoteUnit, leaf: list[str], payload: bytes, retained: bool) -> bool:
        """Whether it is worth waking the pages for."""
        t = time.monotonic()
        match leaf:
            case ["state"]:
                news = unit.take_heartbeat(messages.read_heartbeat(unit.name, payload), retained, t)
                for inferred in () if retained else unit.missed(t):
                    self.store.add(inferred)
                return news
            case ["availability"]:
                unit.take_availability(payload == b"online", t)
            case ["event"]:
                event = messages.read_event(unit.name, payload)
                if event and event.id not in self._recent:
                    self._note(unit, event)
                    self.store.add(event)
            case ["picture", name, event_id] if name in evidence.PICTURE_NAMES:
                self._keep_picture(unit, event_id, name, messages.read_picture(payload))
            case ["reply"] if b'"incident"' in payload:  # without one, it answers somebody's garbled command
                reply = messages.read_reply(payload)
                self._replies[unit.name, reply.action, reply.incident] = reply
                if len(self._replies) > MAX_UNITS:
                    _drop_oldest(self._replies)
                self._news.notify_all()
        return True

    def _note(self, unit: RemoteUnit, event: Event) -> None:
        unit.take_event(event)
        self._recent[event.id] = event
        if len(self._recent) > _EVENTS_REMEMBERED:
            _drop_oldest(self._recent)

    def _keep_picture(self, unit: RemoteUnit, event_id: str, name: str, picture: bytes) -> None:
        event = self._recent.get(event_id)
        if isinstance(event, FireEvent) and event.unit == unit.name:
            self.store.save_file(event, picture, f"{name}.jpg")

    def _resume(self, stored: Stored) -> None:
        with self._news:
            for incident in stored.incidents:
                unit = self._units.setdefault(incident.unit, RemoteUnit(incident.unit))
                if not unit.recorded.incident(incident.id):
                    unit.resume(incident)
                    self._touch(unit)
            self._recent = {event.id: event for event in stored.events} | self._recent

    def _touch(self, unit: RemoteUnit, urgent: bool = True) -> None:
        """What is not urgent, such as a temperature, is announced at the next tick."""
        unit.changed, self._unannounced = self.changes.count, not urgent
        if urgent:
            self.changes.announce()

    def _describe(self, unit: RemoteUnit) -> dict[str, Any]:
        return shown(unit.shown, self.store) | unit.to_json()
