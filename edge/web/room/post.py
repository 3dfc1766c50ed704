"""Every unit's messages come together here, and go on to the page and to the disk."""

import json
import logging
import secrets
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import Field

from edge.errors import FlamewatchError
from edge.events import Command, Event, EventType
from edge.notify.mqtt import unit_topic
from edge.store import evidence
from edge.store.incident import Incident
from edge.store.keeper import Keeper
from edge.store.ledger import Unfinished
from edge.store.record import Record
from edge.store.settings import EvidenceSettings
from edge.web.post import Changes, shown
from edge.web.room import messages
from edge.web.room.remote import UNREADABLE_S, Remote, stand_in
from edge.web.room.settings import RoomConfig

MAX_UNITS = 10_000
ANSWER_S = 5.0
_EVENTS_REMEMBERED = 20_000
_PICTURE_BYTES = 100_000_000

_Key = TypeVar("_Key")

log = logging.getLogger(__name__)


class Roster(Record):
    """On disk, so that a dead unit still shows as lost after the room and the broker have both restarted."""

    client_id: str = Field(default_factory=lambda: f"flamewatchroom{secrets.token_hex(4)}")
    units: frozenset[str] = frozenset()
    retired: frozenset[str] = frozenset()


def _drop_oldest(items: dict[_Key, Any]) -> Any:
    return items.pop(next(iter(items)))


class RoomPost:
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
        self._units = {name: Remote(name) for name in self.roster.units}
        self._last_removal = -1
        self._ignored_at = 0.0
        self._unannounced = False
        self._troubles = {"room.broker": "Connecting to the broker"}
        self._recent: dict[str, Event] = {}  # by id, oldest first: to drop repeats and to place pictures
        self._pictured: dict[str, dict[str, Event]] = {}  # by incident, then by the picture's name
        self._pictures: dict[tuple[str, str], bytes] = {}  # by event and name, oldest first
        self._picture_bytes = 0
        self._replies: dict[tuple[str, str, int], messages.Reply] = {}
        quota = EvidenceSettings.model_validate({"quota_mb": config.room.quota_mb})
        self.keeper = Keeper(self.state_dir, quota, self.report, Unfinished, self._open_folders)
        for event in self.keeper.resume().standing:
            if event.incident_id:
                self._note(self._units.setdefault(event.unit, Remote(event.unit)), event)
                self._pictured.setdefault(event.incident_id, {}).update(dict.fromkeys(event.pictures, event))

    def report(self, key: str, message: str | None) -> None:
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
            unit = self._units.get(name) or self._units.setdefault(name, Remote(name))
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
            standing = {id for unit in self._units.values() for id in (*unit.incidents, *unit.recorded)}
            self._pictured = {id: events for id, events in self._pictured.items() if id in standing}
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
            return next((unit.incidents[id] for unit in self._units.values() if id in unit.incidents), None)

    def picture(self, event_id: str, name: str) -> bytes | None:
        return self._pictures.get((event_id, name))

    def command(self, incident: Incident, command: Command) -> None:
        order = {"action": command.action, "incident": incident.number, "incident_id": incident.id}
        order |= {"by": command.by, "false_alarm": command.false_alarm}
        key = (incident.unit, command.action.value, incident.number)
        with self._news:
            if incident.unit not in self._units or self._units[incident.unit].lost:
                raise FlamewatchError(f"{incident.unit} is lost, so nothing can reach it")
            self._replies.pop(key, None)
            self._publish(f"{unit_topic(self._prefix, incident.unit)}/command", json.dumps(order))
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
            for incident in (unit.recorded | unit.incidents).values():
                self.keeper.add(stand_in(EventType.RESET, incident, datetime.now(UTC), by=by), [])
            del self._units[name]
            self._retired.add(name)
            self._last_removal = self.changes.count
            self.changes.announce()
        log.warning("%r removed the unit %r", by, name)

    def _take(self, unit: Remote, leaf: list[str], payload: bytes, retained: bool) -> bool:
        """Whether it is worth waking the pages for."""
        t = time.monotonic()
        match leaf:
            case ["state"]:
                news = unit.take_heartbeat(messages.read_heartbeat(unit.name, payload), retained, t)
                for event in () if retained else unit.missed(t):
                    self.keeper.add(event, [])
                return news
            case ["availability"]:
                unit.take_availability(payload == b"online", t)
            case ["event"]:
                event = messages.read_event(unit.name, payload)
                if event.id not in self._recent:
                    self._note(unit, event)
                    self.keeper.add(event, [])
            case ["picture", name, event_id] if name in evidence.PICTURE_NAMES:
                self._keep_picture(unit, event_id, name, messages.read_picture(payload))
            case ["reply"] if b'"incident"' in payload:  # without one, it answers somebody's garbled command
                reply = messages.read_reply(payload)
                self._replies[unit.name, reply.action, reply.incident] = reply
                if len(self._replies) > MAX_UNITS:
                    _drop_oldest(self._replies)
                self._news.notify_all()
        return True

    def _note(self, unit: Remote, event: Event) -> None:
        unit.take_event(event)
        self._recent[event.id] = event
        if len(self._recent) > _EVENTS_REMEMBERED:
            _drop_oldest(self._recent)

    def _keep_picture(self, unit: Remote, event_id: str, name: str, picture: bytes) -> None:
        event = self._recent.get(event_id)
        if (
            not (event and event.incident_id and event.unit == unit.name)
            or (event_id, name) in self._pictures
        ):
            return
        self.keeper.save_file(event, f"{name}.jpg", picture)
        self._pictured.setdefault(event.incident_id, {})[name] = event
        self._pictures[event_id, name] = picture
        self._picture_bytes += len(picture)
        while self._picture_bytes > _PICTURE_BYTES:
            self._picture_bytes -= len(_drop_oldest(self._pictures))

    def _touch(self, unit: Remote, urgent: bool = True) -> None:
        """What is not urgent, such as a temperature, is announced at the next tick."""
        unit.changed, self._unannounced = self.changes.count, not urgent
        if urgent:
            self.changes.announce()

    def _describe(self, unit: Remote) -> dict[str, Any]:
        incidents = [shown(each, self._pictured.get(id, {}).items()) for id, each in unit.incidents.items()]
        return unit.to_json() | {"incidents": incidents}

    def _open_folders(self) -> set[Path]:
        with self._news:
            incidents = [each for unit in self._units.values() for each in unit.incidents.values()]
        return {evidence.folder_of(self.state_dir, each.number, each.id) for each in incidents}
