"""The SQLite file: its schema and rows, and what the unit writes to it and resumes from."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from edge.errors import FlamewatchError
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent, event_from
from edge.model.incident import Incident
from edge.model.wire import timestamp

FILE_NAME = "incidents.db"
VERSION = 2
MAX_EVENTS = 1_000_000
EVENTS_KEPT_AT_EACH_END = 250  # of one incident: a nuisance must not crowd the history out
_RECORD = 2  # an incident's row without this mark is of format 1, and is made anew from its events
_PRUNED_AT_ONCE = 2000

# The log's queries must spell these as their indexes do.
KIND_OF_EVENT = "substr(type, 1, instr(type || '.', '.') - 1)"
CAMERA_OF_EVENT = "CASE WHEN json_valid(data) THEN json_extract(data, '$.camera') END"

# Each script leads to the next format. `seq` is the order of arrival, which the wall clock cannot disturb.
_MIGRATIONS = (
    """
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
    """,
    f"""
    CREATE TABLE ages (ran REAL PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;
    CREATE INDEX incidents_by_time ON incidents (opened);
    CREATE INDEX events_by_time ON events (time);
    CREATE INDEX events_by_kind ON events ({KIND_OF_EVENT});
    CREATE INDEX events_by_camera ON events ({CAMERA_OF_EVENT});
    CREATE TABLE notes (key TEXT PRIMARY KEY, json TEXT NOT NULL);
    INSERT INTO notes SELECT 'rebuild below', coalesce(max(seq), 0) + 1 FROM incidents;
    """,
)
EVENT_COLUMNS = "events.id, events.type, events.time, events.unit, events.incident, events.data"
BEGINS = (EventType.TROUBLE_RAISED, EventType.PAUSE_STARTED)
_ENDS = (EventType.TROUBLE_CLEARED, EventType.PAUSE_ENDED)


def is_damage(error: Exception) -> bool:
    """Whether the file's content is at fault, rather than the disk under it."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last: a lost table
    return type(error) in (sqlite3.DatabaseError, sqlite3.OperationalError) and code in damage


class Database:
    """Holds any number of units. It reads every format; `migrate` before writing, and commit `connection`."""

    def __init__(self, path: Path, *, create: bool) -> None:
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        self.connection = sqlite3.connect(uri, uri=True, timeout=10, check_same_thread=False)
        self.connection.text_factory = lambda raw: raw.decode(errors="replace")
        self.unreadable = 0  # rows passed over
        try:
            # A rollback journal rather than WAL, because it can be read on a full or read-only disk.
            self.connection.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL")
            self.connection.execute("PRAGMA secure_delete = ON")  # or expired records could still be read
            self.version: int = self.connection.execute("PRAGMA user_version").fetchone()[0]
            if not 0 <= self.version <= VERSION:
                raise FlamewatchError(f"{path} has format {self.version}, and the newest known is {VERSION}")
        except BaseException:
            self.connection.close()
            raise

    def migrate(self) -> None:
        if steps := "".join(_MIGRATIONS[self.version :]):
            self.connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;")
            self.version = VERSION

    def is_as_made(self) -> bool:
        """Whether its schema is that of its format, with no trigger or the like added."""
        with closing(sqlite3.connect(":memory:")) as model:
            model.executescript("".join(_MIGRATIONS[: self.version]))
            select = "SELECT sql FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE sqlite_stat_(%'"
            made, found = (
                {"".join(str(sql).split()) for (sql,) in each.execute(select)}
                for each in (model, self.connection)
            )
        return made == found

    def rows(self, select: str, *values: object) -> list[Any]:
        return self.connection.execute(select, values).fetchall()

    def event(
        self, id: str, type: str, time: str, unit: str, incident: int | None, data: str
    ) -> Event | None:
        """From EVENT_COLUMNS. One bad row costs only itself."""
        try:
            columns = {"id": id, "type": type, "time": time, "unit": unit, "incident": incident}
            return event_from(json.loads(data) | columns)
        except (ValueError, TypeError):
            self.unreadable += 1
            return None

    def events(self, where: str, *values: object) -> list[Event]:
        rows = self.rows(f"SELECT {EVENT_COLUMNS} FROM events WHERE {where} ORDER BY seq", *values)
        return [event for row in rows if (event := self.event(*row))]

    def incident(self, id: str, stored: str) -> Incident | None:
        """From the columns id and json."""
        with suppress(ValueError, TypeError, KeyError):
            if (fields := json.loads(stored))["record"] == _RECORD:
                return Incident.model_validate(fields)
        incident = None
        for event in self.events("incident_id = ?", id):
            if isinstance(event, FireEvent):
                incident = (incident or Incident.opened_by(event)).after(event)
        self.unreadable += incident is None
        return incident

    def incidents(self, where: str, *values: object) -> list[Incident]:
        rows = self.rows(f"SELECT id, json FROM incidents WHERE {where} ORDER BY seq", *values)
        return [incident for row in rows if (incident := self.incident(*row))]

    def waiting(self) -> Iterator[tuple[str, Event]]:
        """Each undelivered event with its channel, oldest first. An alarm that nobody has is one always."""
        rows = self.rows(
            f"""SELECT channel, {EVENT_COLUMNS} FROM outbox CROSS JOIN events ON events.id = outbox.event
                WHERE set_aside IS NULL OR (type = 'fire.alarm' AND incident_id IN
                    (SELECT id FROM incidents WHERE state != 'closed' AND state = 'alarm'))
                ORDER BY events.seq"""
        )
        return ((channel, event) for channel, *row in rows if (event := self.event(*row)))

    def note(self, key: str) -> Any:
        with suppress(ValueError):
            for (stored,) in (
                self.rows("SELECT json FROM notes WHERE key = ?", key) if self.version > 1 else ()
            ):
                return json.loads(stored)
        return None

    def set_note(self, key: str, value: object) -> None:
        self.rows("REPLACE INTO notes VALUES (?, ?)", key, json.dumps(value))

    def add(
        self, event: Event, record: Incident | None = None, channels: Iterable[str] = ()
    ) -> Incident | None:
        """Record an event and queue it for the channels. A repeat changes nothing.

        Returns its incident: `record`, or if the caller keeps none, what the event makes of the stored one.
        """
        if isinstance(event, FireEvent) and not record:
            stored = self.incidents("id = ?", event.incident_id)
            record = (stored[0] if stored else Incident.opened_by(event)).after(event)
        incident = (event.incident, event.incident_id) if isinstance(event, FireEvent) else (None, None)
        row = (event.id, event.type.value, timestamp(event.time), event.unit, *incident)
        insert = "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        if not self.connection.execute(insert, (*row, json.dumps(event.details()))).rowcount:
            return None
        for channel in channels:
            self.rows("REPLACE INTO outbox VALUES (?, ?, NULL)", event.id, channel)
        if event.type in BEGINS:
            self.rows("REPLACE INTO troubles VALUES (?, ?, ?)", event.unit, event.subject, event.id)
        elif event.type in _ENDS:
            self.rows("DELETE FROM troubles WHERE unit = ? AND key = ?", event.unit, event.subject)
        elif record:
            self.put(record)
            self._thin(record)
        return record

    def put(self, incident: Incident) -> None:
        seen, people = incident.data, (*incident.acknowledgers, incident.reset_by, incident.marked_false_by)
        searchable = (incident.unit, seen.camera, seen.zone, *incident.zones, *people, *(seen.reasons or ()))
        self.rows(
            """REPLACE INTO incidents
               VALUES ((SELECT seq FROM incidents WHERE id = ?1), ?1, ?, ?, ?, ?, ?, ?, ?)""",
            *(incident.id, incident.unit, incident.number, timestamp(incident.opened), incident.state.value),
            incident.false_alarm,
            "\n".join(text for text in searchable if text).casefold(),
            json.dumps(incident.to_json() | {"record": _RECORD}),
        )

    def settle(self, event_id: str, channel: str, set_aside: str | None) -> None:
        """Take an event off a channel's queue: delivered, or set aside for the reason given."""
        if set_aside is None:
            self.rows("DELETE FROM outbox WHERE event = ? AND channel = ?", event_id, channel)
        else:
            self.rows(
                "UPDATE outbox SET set_aside = ? WHERE event = ? AND channel = ?",
                set_aside,
                event_id,
                channel,
            )

    def reroute(self, successors: dict[str, str]) -> None:
        """Pass each channel's queue to its successor. Without one it is set aside."""
        waiting = self.rows("SELECT event, channel FROM outbox WHERE set_aside IS NULL")
        moved = [(event, channel) for event, channel in waiting if successors.get(channel) != channel]
        for event, channel in moved:
            self.settle(event, channel, None if channel in successors else "the channel was removed")
        for event, channel in moved:
            if channel in successors:
                self.rows("REPLACE INTO outbox VALUES (?, ?, NULL)", event, successors[channel])

    def rebuild_some(self, count: int) -> bool:
        """Bring rows of format 1 up to date, so that a search finds them. Returns whether more are left."""
        if (below := self.note("rebuild below") or 0) <= 1:
            return False
        for incident in self.incidents("seq < ? AND seq >= ?", below, below - count):
            self.put(incident)
        self.set_note("rebuild below", below - count)
        return True

    def prune(self, kept: Iterable[str], expired: int = 0) -> bool:
        """Drop events up to the `seq` that has expired, or before the last MAX_EVENTS.

        What stands or waits stays, as do open and kept incidents. Returns whether more may be left.
        """
        # The newest stays, or SQLite would reuse its seq.
        newest = self.rows("SELECT max(seq) FROM events")[0][0] or 0
        old = f"""seq <= max(?1, ?2)
                 AND (seq <= ?1 OR NOT EXISTS (
                     SELECT 1 FROM events AS later WHERE incident_id = events.incident_id AND seq > ?2))
                 AND coalesce(incident_id, '') NOT IN (SELECT value FROM json_each(?3))
                 AND id NOT IN (SELECT event FROM troubles)
                 AND NOT EXISTS (SELECT 1 FROM outbox WHERE event = events.id AND set_aside IS NULL)
                 AND NOT EXISTS (SELECT 1 FROM incidents WHERE id = incident_id AND state != 'closed')
                 LIMIT {_PRUNED_AT_ONCE}"""
        gone = self._delete_events(old, newest - MAX_EVENTS, min(expired, newest - 1), json.dumps(list(kept)))
        for incident_id in set(filter(None, gone)):
            if not self.rows("SELECT 1 FROM events WHERE incident_id = ? LIMIT 1", incident_id):
                self.rows("DELETE FROM incidents WHERE id = ?", incident_id)
        return len(gone) == _PRUNED_AT_ONCE

    def _thin(self, incident: Incident) -> None:
        """Of a long story, keep both ends, what people did, and the key events."""
        kept, keys = EVENTS_KEPT_AT_EACH_END, json.dumps(list(incident.key_events.to_json().values()))
        nth = "(SELECT seq FROM events WHERE incident_id = ?1 ORDER BY seq {} LIMIT 1 OFFSET ?2)"
        middle = f"""incident_id = ?1 AND seq BETWEEN {nth.format("ASC")} AND {nth.format("DESC")}
                     AND type NOT IN ('fire.acknowledged', 'fire.reset')
                     AND id NOT IN (SELECT value FROM json_each(?3))
                     AND NOT EXISTS (SELECT 1 FROM outbox WHERE event = events.id AND set_aside IS NULL)"""
        self._delete_events(middle, incident.id, kept, keys)

    def _delete_events(self, where: str, *values: object) -> list[str | None]:
        """Returns their incidents."""
        rows = self.rows(f"SELECT id, incident_id FROM events WHERE {where}", *values)
        for table, column in (("events", "id"), ("outbox", "event")):
            self.connection.executemany(f"DELETE FROM {table} WHERE {column} = ?", (row[:1] for row in rows))
        return [incident_id for _, incident_id in rows]
