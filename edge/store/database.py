"""The SQLite file: its schema, and what the unit writes to it and resumes from."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from edge.errors import FlamewatchError
from edge.events import Event, EventType, timestamp
from edge.store.incident import Incident

FILE_NAME = "incidents.db"
VERSION = 1

# `seq` is the order of arrival, which a jump of the wall clock cannot disturb.
_SCHEMA = f"""
BEGIN;
CREATE TABLE incidents (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, unit TEXT NOT NULL, number INTEGER NOT NULL,
    opened TEXT NOT NULL, state TEXT NOT NULL, false_alarm INTEGER NOT NULL, words TEXT NOT NULL,
    json TEXT NOT NULL);
CREATE INDEX incidents_by_number ON incidents (number);
CREATE INDEX incidents_open ON incidents (seq) WHERE state != 'closed';
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL, time TEXT NOT NULL,
    unit TEXT NOT NULL, incident INTEGER, incident_id TEXT, data TEXT NOT NULL);
CREATE INDEX events_by_incident ON events (incident_id);
CREATE TABLE troubles (unit TEXT, key TEXT, event TEXT NOT NULL, PRIMARY KEY (unit, key));
CREATE TABLE outbox (event TEXT, channel TEXT, set_aside TEXT, PRIMARY KEY (event, channel));
PRAGMA user_version = {VERSION};
COMMIT;
"""
EVENT_COLUMNS = "events.id, events.type, events.time, events.unit, events.incident, events.data"


def connect(path: Path, *, create: bool) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    connection = sqlite3.connect(uri, uri=True, timeout=10, check_same_thread=False)
    try:
        # A rollback journal rather than WAL, because it can be read on a full or read-only disk.
        connection.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version == 0 and create:
            connection.executescript(_SCHEMA)
        elif version != VERSION:
            raise FlamewatchError(f"{path} has format {version}, and this Flamewatch reads format {VERSION}")
    except BaseException:
        connection.close()
        raise
    return connection


def is_damage(error: Exception) -> bool:
    """Whether the file's content is at fault, rather than the disk under it."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF  # none for an unreadable row
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last: a lost table
    return type(error) in (sqlite3.DatabaseError, sqlite3.OperationalError) and code in damage


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError) as error:
        raise sqlite3.DatabaseError("a row is damaged") from error


def read_event(id: str, type: str, time: str, unit: str, incident: int | None, data: str) -> Event:
    with _parsing():
        return Event(id, EventType(type), datetime.fromisoformat(time), unit, incident, json.loads(data))


def read_incident(stored: str) -> Incident:
    with _parsing():
        return Incident.from_json(json.loads(stored))


class Database:
    """Holds any number of units. Writes last once `connection` commits."""

    def __init__(self, state_dir: Path) -> None:
        self.connection = connect(state_dir / FILE_NAME, create=True)

    def add(self, event: Event, channels: Iterable[str] = ()) -> bool:
        """Record an event and queue it for the channels. A repeat changes nothing and gives False."""
        execute = self.connection.execute
        row = (event.id, event.type.value, timestamp(event.time), event.unit, event.incident)
        data = json.dumps(dict(event.data))
        insert = "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        if not execute(insert, (*row, event.incident_id, data)).rowcount:
            return False
        for channel in channels:
            execute("REPLACE INTO outbox VALUES (?, ?, NULL)", (event.id, channel))
        trouble = (event.unit, event.data.get("key"))
        if event.incident_id:
            self._advance_incident(event)
        elif event.type is EventType.TROUBLE_RAISED:
            execute("REPLACE INTO troubles VALUES (?, ?, ?)", (*trouble, event.id))
        elif event.type is EventType.TROUBLE_CLEARED:
            execute("DELETE FROM troubles WHERE unit = ? AND key = ?", trouble)
        return True

    def _advance_incident(self, event: Event) -> None:
        query = "SELECT seq, json FROM incidents WHERE id = ?"
        seq, stored = self.connection.execute(query, (event.incident_id,)).fetchone() or (None, "")
        incident = (read_incident(stored) if seq else Incident.opened_by(event)).after(event)
        searchable = (incident.unit, incident.data.get("zone"), incident.acknowledged_by, incident.reset_by)
        words = "\n".join(str(text) for text in (*searchable, *(incident.data.get("reasons") or ())) if text)
        self.connection.execute(
            "REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (seq, incident.id, incident.unit, incident.number, timestamp(incident.opened),
             incident.state.value, incident.false_alarm, words.casefold(), json.dumps(incident.to_json())),
        )  # fmt: skip

    def settle(self, event_id: str, channel: str, set_aside: str | None) -> None:
        """Take an event off a channel's queue: delivered, or set aside for the reason given."""
        if set_aside is None:
            self.connection.execute("DELETE FROM outbox WHERE event = ? AND channel = ?", (event_id, channel))
        else:
            update = "UPDATE outbox SET set_aside = ? WHERE event = ? AND channel = ?"
            self.connection.execute(update, (set_aside, event_id, channel))

    def last_incident_number(self) -> int:
        return int(self.connection.execute("SELECT max(number) FROM incidents").fetchone()[0] or 0)

    def standing(self) -> Iterator[Event]:
        """The events of open incidents and troubles, oldest first."""
        rows = self.connection.execute(
            f"""SELECT {EVENT_COLUMNS} FROM events WHERE id IN (SELECT event FROM troubles)
                OR incident_id IN (SELECT id FROM incidents INDEXED BY incidents_open WHERE state != 'closed')
                ORDER BY seq"""
        )
        return (read_event(*row) for row in rows)

    def waiting(self) -> Iterator[tuple[str, Event]]:
        """Each undelivered event with its channel, oldest first."""
        rows = self.connection.execute(
            f"""SELECT channel, {EVENT_COLUMNS} FROM outbox CROSS JOIN events ON events.id = outbox.event
                WHERE set_aside IS NULL ORDER BY events.seq"""
        )
        return ((channel, read_event(*row)) for channel, *row in rows)
