"""A backup's database, made fit to take the place of the unit's own.

The history of both is kept, so a restore erases nothing from the log. What stands and what waits to be sent
is the unit's own: a backup tells of the past, and must neither ring an old alarm nor silence flame.
"""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from edge.model.event_type import EventType
from edge.model.events import Event, PauseEvent
from edge.model.wire import new_id
from edge.model.wording import event_of, summarised
from edge.store.database import Database

_MERGED = "merged up to"


class Ended(NamedTuple):
    """What was current at the time of the backup, and of which the unit knows nothing."""

    incidents: list[int]
    pauses: list[str]
    undelivered: int


def open_foreign(path: Path) -> Database:
    """Raises sqlite3.Error unless it is whole and holds this schema, with no code of its own."""
    database = Database(path, create=True)
    try:
        if not database.is_as_made():
            raise sqlite3.DatabaseError("its tables are not those of a unit")
        if database.rows("PRAGMA quick_check(1)") != [("ok",)]:
            raise sqlite3.DatabaseError("it is damaged")
        database.migrate()
    except BaseException:
        database.connection.close()
        raise
    return database


def bring_up_to_date(restored: Database, own: Path | None, unit: str, by: str, time: datetime) -> Ended:
    """Merge the unit's own database into it, and end whatever only the backup holds to be current."""
    reason = f"it came from a backup, restored on {time:%Y-%m-%d at %H:%M:%S} UTC"
    standing = restored.events("id IN (SELECT event FROM troubles)")
    with restored.connection:
        restored.rows("DELETE FROM troubles")
        restored.rows("UPDATE ages SET seq = min(seq, (SELECT coalesce(max(seq), 0) FROM events))")
        restored.rows("DELETE FROM notes WHERE key = ?", _MERGED)
        restored.rows("UPDATE outbox SET set_aside = ? WHERE set_aside IS NULL", reason)
    known, still_open = set[str](), set[str]()
    if own:
        merge(restored, own)
        with closing((database := Database(own, create=False)).connection):
            known = {each.subject for each in database.events("id IN (SELECT event FROM troubles)")}
            known |= {each.subject for each in standing if database.events("id = ?", each.id)}
            still_open = {each.id for each in database.incidents("state != 'closed'")}
    stale = [each for each in standing if each.subject not in known]
    incidents = [each for each in restored.incidents("state != 'closed'") if each.id not in still_open]
    channels = note if isinstance(note := restored.note("channels"), dict) else {}
    with restored.connection:
        for incident in incidents:
            restored.add(event_of(incident, EventType.RESET, time, f"{by} (restore)"))
        for event in stale:
            # Its receivers may still show it. If the backup is another unit's, that one speaks for itself.
            restored.add(_ending(event, time), None, channels if event.unit == unit else ())
    [(undelivered,)] = restored.rows("SELECT count(DISTINCT event) FROM outbox WHERE set_aside = ?", reason)
    pauses = [each.zone for each in stale if isinstance(each, PauseEvent)]
    return Ended([each.number for each in incidents], pauses, undelivered)


def merge(restored: Database, own: Path) -> None:
    """Again and again if need be: each time takes only what is new."""
    with closing((database := Database(own, create=False)).connection):
        database.migrate()
    merged = restored.note(_MERGED) or 0
    restored.rows("ATTACH ? AS own", str(own))
    with restored.connection:
        [(newest,)] = restored.rows("SELECT coalesce(max(seq), 0) FROM main.events")
        restored.rows(
            """INSERT OR IGNORE INTO main.events
               SELECT NULL, id, type, time, unit, incident, incident_id, data FROM own.events
               WHERE seq > ? ORDER BY seq""",
            merged,
        )
        restored.rows(
            """REPLACE INTO main.incidents
               SELECT (SELECT seq FROM main.incidents WHERE id = theirs.id),
                      id, unit, number, opened, state, false_alarm, words, json
               FROM own.incidents AS theirs WHERE id IN (
                   SELECT id FROM own.incidents WHERE state != 'closed'
                   UNION SELECT incident_id FROM main.events WHERE seq > ?)
               ORDER BY theirs.seq""",
            newest,
        )
        for statement in (
            "DELETE FROM main.outbox WHERE event IN (SELECT id FROM own.events)",
            "REPLACE INTO main.outbox SELECT * FROM own.outbox",
            "DELETE FROM main.troubles",
            "INSERT INTO main.troubles SELECT * FROM own.troubles",
            "REPLACE INTO main.notes SELECT * FROM own.notes WHERE key IN ('channels', 'signalled')",
        ):
            restored.rows(statement)
        restored.set_note(_MERGED, restored.rows("SELECT coalesce(max(seq), 0) FROM own.events")[0][0])
    restored.rows("DETACH own")


def _ending(beginning: Event, time: datetime) -> Event:
    type = EventType.PAUSE_ENDED if isinstance(beginning, PauseEvent) else EventType.TROUBLE_CLEARED
    what = {"id": new_id(), "type": type, "time": time, "by": None}
    return summarised(beginning.model_validate(dict(beginning) | what))
