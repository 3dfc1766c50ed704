"""Reading the store, safely beside the unit that writes it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Self

from edge.errors import FlamewatchError
from edge.model.events import Event
from edge.model.incident import Incident
from edge.model.wire import timestamp
from edge.store import evidence
from edge.store.database import FILE_NAME, Database

PAGE = 500  # rows read under one lock, so that a long export never holds up the unit
_NUMBER = re.compile(r"\bincident\s*(?:no\.?|#)?\s*([0-9]{1,15})\b", re.IGNORECASE)


def search_words(text: str) -> list[str]:
    """Without the punctuation that screens put between a place's names."""
    return [word for each in text.split() if (word := each.strip(",:;·“”"))][:20]


@dataclass(frozen=True, slots=True)
class Query:
    words: str = ""  # each must occur in the place, reasons or who acted, in any case. Or "incident 4"
    unit: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    open_only: bool = False
    false_only: bool = False
    older_than: str | None = None  # an incident's id, to go on from the end of a page

    def conditions(self) -> tuple[list[str], list[Any]]:
        tests: list[tuple[str, Any]] = [
            ("instr(words, ?)", word) for word in search_words(_NUMBER.sub(" ", self.words, 1).casefold())
        ]
        number = _NUMBER.search(self.words)
        optional = [
            ("number = ?", number and int(number[1])),
            ("unit = ?", self.unit),
            ("opened >= ?", self.since and timestamp(self.since)),
            ("opened < ?", self.until and timestamp(self.until)),
            ("(opened, seq) < (SELECT opened, seq FROM incidents WHERE id = ?)", self.older_than),
        ]
        tests += [(test, value) for test, value in optional if value is not None]
        flags = ["state != 'closed'"] * self.open_only + ["false_alarm"] * self.false_only
        return [test for test, _ in tests] + flags, [value for _, value in tests]


@dataclass(frozen=True, slots=True)
class Entry:
    """One event of an incident, with its files and the channels that have not had it."""

    event: Event
    files: dict[str, Path]  # by "wide.jpg", "zoom.jpg" and "clip.mp4"
    undelivered: dict[str, str | None]  # by channel: why it was set aside, or None while it waits

    def to_json(self) -> dict[str, Any]:
        event = self.event
        return {
            "id": event.id,
            "type": event.type.value,
            "timestamp": timestamp(event.time),
            "data": event.details(),
            "files": {name: str(file) for name, file in self.files.items()},
            "undelivered": self.undelivered,
        }


class StoreReader:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._path = state_dir / FILE_NAME
        with self._reading():
            if not (self._path.exists() and self._path.stat().st_size):
                raise FlamewatchError(
                    f"there is no history in {state_dir}: the unit has not run there, or it was lost"
                )
            self._database = Database(self._path, create=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.connection.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise FlamewatchError(
                f"cannot read {self._path}: {getattr(error, 'strerror', None) or error}"
            ) from None


class History(StoreReader):
    def search(self, query: Query, limit: int | None = None) -> Iterator[Incident]:
        """The latest to open first."""
        return islice(self._pages(query, min(limit or PAGE, PAGE)), limit)

    def _pages(self, query: Query, size: int) -> Iterator[Incident]:
        conditions, values = query.conditions()
        where = " AND ".join(["(opened, seq) < (?, ?)", *conditions])
        index = "INDEXED BY incidents_open" if query.open_only else ""
        select = f"""SELECT opened, seq, id, json FROM incidents {index}
                     WHERE {where} ORDER BY opened DESC, seq DESC LIMIT {size}"""
        last = ("~", 0)  # after every time
        with self._reading():
            while rows := self._database.rows(select, *last, *values):
                yield from (incident for row in rows if (incident := self._database.incident(*row[2:])))
                last = rows[-1][:2]

    def incident(self, name: int | str, unit: str | None = None) -> Incident:
        """By id, or the latest with that number. Each unit counts for itself, so a room needs `unit` too."""
        column = "number" if isinstance(name, int) else "id"
        with self._reading():
            found = self._database.incidents(f"{column} = ? AND unit = coalesce(?, unit)", name, unit)
        if not found:
            raise FlamewatchError(f"there is no incident {name}{f' at the unit {unit!r}' if unit else ''}")
        if len(units := sorted({repr(each.unit) for each in found})) > 1:
            names = ", ".join(units[:5]) + " and more" * (len(units) > 5)
            raise FlamewatchError(
                f"{len(units)} units have an incident {name} ({names}): name one with --unit"
            )
        return found[-1]

    def event(self, id: str) -> Event | None:
        with self._reading():
            return next(iter(self._database.events("id = ?", id)), None)

    def touched_since(self, time: datetime) -> list[Incident]:
        """Those with an event at or after that time, oldest first."""
        touched = "id IN (SELECT incident_id FROM events WHERE time >= ?)"
        with self._reading():
            return self._database.incidents(touched, timestamp(time))

    def is_kept(self, incident: Incident) -> bool:
        """From deletion."""
        folder = evidence.folder_of(self._state_dir, incident.number, incident.id)
        with self._reading():
            return (folder / evidence.KEEP_MARK).exists()

    def entries(self, incident: Incident) -> list[Entry]:
        folder = evidence.folder_of(self._state_dir, incident.number, incident.id)
        with self._reading():
            saved = {file.name for file in folder.iterdir()} if folder.exists() else set()
            events = self._database.events("incident_id = ?", incident.id)
            return [self._entry(event, folder, saved) for event in events]

    def _entry(self, event: Event, folder: Path, saved: set[str]) -> Entry:
        names = {name: evidence.file_name(event.id, name) for name in evidence.FILE_NAMES if saved}
        files = {name: folder / file for name, file in names.items() if file in saved}
        undelivered = self._database.rows("SELECT channel, set_aside FROM outbox WHERE event = ?", event.id)
        return Entry(event, files, dict(undelivered))
