"""Writes to the database, held back while the disk fails and carried over if the file is damaged or lost."""

import json
import logging
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

from pydantic import TypeAdapter, ValidationError

from edge.errors import FlamewatchError
from edge.model.events import Event
from edge.model.incident import Incident
from edge.model.stored import Stored, successors
from edge.store.database import BEGINS, FILE_NAME, Database, is_damage

log = logging.getLogger(__name__)

_MAX_UNSAVED = 100_000
_REBUILT_AT_ONCE = 100
_ZONES = TypeAdapter(dict[str, list[int]])
_DAMAGED = "damaged-"
_SIGNS_OF_USE = (f"{FILE_NAME}-journal", "evidence", "thermal")


class Added(NamedTuple):
    event: Event
    record: Incident | None
    channels: Sequence[str]


class Settled(NamedTuple):
    event_id: str
    channel: str
    set_aside: str | None


class Routed(NamedTuple):
    """The channels from now on."""

    addresses: Mapping[str, str | None]


class Signalled(NamedTuple):
    zones: Mapping[str, list[int]]


Write: TypeAlias = Added | Settled | Routed | Signalled


class WriteBuffer:
    """Its methods raise sqlite3.Error, OSError or FlamewatchError while the disk fails. Try again later."""

    def __init__(self, state_dir: Path, addresses: Mapping[str, str | None] | None) -> None:
        """Without `addresses`, the channels and their queues stay as they are."""
        self.unreadable = 0  # rows passed over at the start
        self.more_to_rebuild = True
        self._path = state_dir / FILE_NAME
        self._database: Database | None = None
        self._unsaved: deque[Write] = deque(maxlen=_MAX_UNSAVED)
        self._unsaved += [] if addresses is None else [Routed(addresses)]
        self._first_addresses = self._addresses = addresses or {}
        self._used: bool | None = None
        self._damaged = self._needs_refill = False
        # All that a new file would need.
        self._incidents: dict[str, Incident] = {}
        self._standing: dict[tuple[str, str], Event] = {}
        self._waiting: dict[tuple[str, str], Event] = {}

    def load(self) -> Stored:
        """What the last run left. Of a damaged file, whatever can still be read."""
        stored = Stored()
        try:
            database = self._open()
            if database.version:
                self._read(database, stored)
                self.unreadable = database.unreadable
        except sqlite3.Error as error:
            self.close()
            if not is_damage(error):
                raise
            self._damaged = True
        self._incidents = {each.id: each for each in stored.incidents} | self._incidents
        self._standing = {(each.unit, each.subject): each for each in stored.standing} | self._standing
        self._waiting = {(event.id, channel): event for channel, event in stored.waiting} | self._waiting
        return stored

    def take(self, writes: Iterable[Write]) -> None:
        for write in writes:
            self._unsaved.append(write)
            self._remember(write)

    def commit(self, now: datetime) -> list[Incident]:
        """Returns the incidents that changed."""
        try:
            return self._commit(now)
        except sqlite3.Error as error:
            self.close()
            if not is_damage(error) or self._needs_refill:  # a new file that fails too is not set aside
                raise
            self._damaged = True
            return self._commit(now)

    def incidents(self, ids: Iterable[str]) -> list[Incident]:
        """Oldest first, as far as they can be read."""
        try:
            return self._open().incidents("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
        except (sqlite3.Error, FlamewatchError):
            return []

    def seqs(self, event_ids: Iterable[str]) -> dict[str, int]:
        """Their order of arrival, as far as it can be read."""
        select = "SELECT id, seq FROM events WHERE id IN (SELECT value FROM json_each(?))"
        try:
            return dict(self._open().rows(select, json.dumps(list(event_ids))))
        except (sqlite3.Error, FlamewatchError):
            return {}

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        """For upkeep, after a `commit`. Damage that it meets is dealt with at the next."""
        try:
            with (database := self._open()).connection:
                yield database
        except sqlite3.Error as error:
            self.close()
            self._damaged = is_damage(error)
            raise

    def damaged_file(self) -> Path | None:
        """The latest one set aside, until somebody removes it."""
        return max(self._path.parent.glob(f"{_DAMAGED}*{FILE_NAME}"), default=None)

    def close(self) -> None:
        if self._database:
            self._database.connection.close()
            self._database = None

    def _open(self) -> Database:
        folder = self._path.parent
        folder.mkdir(parents=True, exist_ok=True)
        if self._used is None:
            self._used = any((folder / name).exists() for name in _SIGNS_OF_USE)
        if self._used and not self._needs_refill and not (self._path.exists() and self._path.stat().st_size):
            raise sqlite3.DatabaseError("the file is empty or missing")
        self._database = self._database or Database(self._path, create=True)
        return self._database

    def _read(self, database: Database, stored: Stored) -> None:
        stored.last_number = database.rows("SELECT max(number) FROM incidents WHERE number < 1e15")[0][0] or 0
        still_open = "IN (SELECT id FROM incidents INDEXED BY incidents_open WHERE state != 'closed')"
        stored.incidents = database.incidents(f"id {still_open}")
        stored.events = database.events(f"incident_id {still_open}")
        stored.standing = database.events("id IN (SELECT event FROM troubles)")
        with suppress(ValidationError):
            stored.signalled = _ZONES.validate_python(database.note("signalled"))
        heirs = _heirs(database, self._first_addresses)
        stored.waiting = [
            (heirs[channel], event) for channel, event in database.waiting() if channel in heirs
        ]

    def _remember(self, write: Write) -> None:
        match write:
            case Added(event, record, channels):
                self._waiting |= {(event.id, channel): event for channel in channels}
                self._standing.pop((event.unit, event.subject), None)
                if event.type in BEGINS:
                    self._standing[event.unit, event.subject] = event
                if record:
                    self._keep(record)
            case Settled(event_id, channel):
                self._waiting.pop((event_id, channel), None)
            case Routed(addresses):
                heirs, self._addresses = successors(self._addresses, addresses), addresses
                self._waiting = {
                    (id, heirs[to]): each for (id, to), each in self._waiting.items() if to in heirs
                }

    def _keep(self, incident: Incident) -> None:
        self._incidents[incident.id] = incident
        if incident.closed:
            del self._incidents[incident.id]

    def _commit(self, now: datetime) -> list[Incident]:
        if self._damaged:
            self._set_file_aside(now)
        database = self._open()
        database.migrate()
        with database.connection:
            if self._needs_refill:
                self._refill(database)
            changed = [record for write in self._unsaved if (record := _write(database, write))]
            self.more_to_rebuild = database.rebuild_some(_REBUILT_AT_ONCE)
        self._unsaved.clear()
        self._needs_refill, self._used = False, True
        for record in changed:
            self._keep(record)
        return changed

    def _set_file_aside(self, now: datetime) -> None:
        self.close()
        self._path.touch()  # of a lost file, an empty one stands as the reminder
        for path in (self._path.with_name(f"{FILE_NAME}-journal"), self._path):
            with suppress(FileNotFoundError):
                path.rename(path.with_name(f"{_DAMAGED}{now:%Y%m%dT%H%M%S.%f}-{path.name}"))
        self._damaged, self._needs_refill = False, True

    def _refill(self, database: Database) -> None:
        """The unsaved writes follow, and have the last word."""
        database.set_note("channels", dict(self._addresses))
        unsaved = {write.event.id for write in self._unsaved if isinstance(write, Added)}
        events = {event.id: (event, list[str]()) for event in self._standing.values()}
        for (_, channel), event in self._waiting.items():
            events.setdefault(event.id, (event, []))[1].append(channel)
        for event, channels in sorted(events.values(), key=lambda each: each[0].time):
            if event.id not in unsaved:
                database.add(event, None, channels)
        for incident in self._incidents.values():
            database.put(incident)


def _heirs(database: Database, addresses: Mapping[str, str | None]) -> dict[str, str]:
    known = database.note("channels")
    return successors(known if isinstance(known, dict) else dict.fromkeys(addresses), addresses)


def _write(database: Database, write: Write) -> Incident | None:
    try:
        match write:
            case Added():
                return database.add(*write)
            case Settled():
                database.settle(*write)
            case Routed(addresses):
                database.reroute(_heirs(database, addresses))
                database.set_note("channels", dict(addresses))
            case Signalled(zones):
                database.set_note("signalled", zones)
    except (ValueError, TypeError, OverflowError, sqlite3.ProgrammingError):
        log.exception("Cannot store an event")  # and it must not keep the others from the disk
    return None
