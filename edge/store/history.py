"""Reading the store, safely beside the unit that writes it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Self

from edge.errors import FlamewatchError
from edge.events import Event, timestamp
from edge.store import evidence
from edge.store.database import EVENT_COLUMNS, FILE_NAME, connect, read_event, read_incident
from edge.store.incident import Incident

_PAGE = 500  # rows read under one lock, so that a long export never holds up the unit


@dataclass(frozen=True, slots=True)
class Query:
    words: str = ""  # each must occur in the unit, zone, reasons or the names of who acted, in any case
    unit: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    open_only: bool = False
    false_only: bool = False
    older_than: str | None = None  # an incident's id, to go on from the end of a page

    def conditions(self) -> tuple[list[str], list[Any]]:
        tests: list[tuple[str, Any]] = [
            ("instr(words, ?)", word) for word in self.words.casefold().split()[:20]
        ]
        optional = [
            ("unit = ?", self.unit),
            ("opened >= ?", self.since and timestamp(self.since)),
            ("opened < ?", self.until and timestamp(self.until)),
            ("seq < (SELECT seq FROM incidents WHERE id = ?)", self.older_than),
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
            "data": dict(event.data),
            "files": {name: str(file) for name, file in self.files.items()},
            "undelivered": self.undelivered,
        }


class History:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._path = state_dir / FILE_NAME
        with self._reading():
            if not self._path.exists():
                raise FlamewatchError(f"there is no history in {state_dir}: the unit has not run there yet")
            self._connection = connect(self._path, create=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def search(self, query: Query, limit: int | None = None) -> Iterator[Incident]:
        """Newest first."""
        return islice(self._pages(query, min(limit or _PAGE, _PAGE)), limit)

    def _pages(self, query: Query, size: int) -> Iterator[Incident]:
        conditions, values = query.conditions()
        where = " AND ".join(["seq < ?", *conditions])
        select = f"SELECT seq, json FROM incidents WHERE {where} ORDER BY seq DESC LIMIT {size}"
        last = 2**63 - 1
        with self._reading():
            while rows := self._rows(select, (last, *values)):
                yield from (read_incident(stored) for _, stored in rows)
                last = rows[-1][0]

    def incident(self, name: int | str) -> Incident:
        """By id, or the latest with that number."""
        column = "number" if isinstance(name, int) else "id"
        with self._reading():
            for (stored,) in self._rows(
                f"SELECT json FROM incidents WHERE {column} = ? ORDER BY seq DESC", (name,)
            ):
                return read_incident(stored)
        raise FlamewatchError(f"there is no incident {name}")

    def entries(self, incident: Incident) -> list[Entry]:
        select = f"SELECT {EVENT_COLUMNS} FROM events WHERE incident_id = ? ORDER BY seq"
        with self._reading():
            folder = evidence.folder_of(self._state_dir, incident.number, incident.id)
            names = evidence.FILE_NAMES if folder.exists() else ()
            return [self._entry(read_event(*row), names) for row in self._rows(select, (incident.id,))]

    def _entry(self, event: Event, names: Sequence[str]) -> Entry:
        files = {name: evidence.file_of(self._state_dir, event, name) for name in names}
        undelivered = self._rows("SELECT channel, set_aside FROM outbox WHERE event = ?", (event.id,))
        return Entry(event, {name: file for name, file in files.items() if file.exists()}, dict(undelivered))

    def _rows(self, select: str, values: Sequence[Any]) -> list[Any]:
        return self._connection.execute(select, values).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise FlamewatchError(
                f"cannot read {self._path}: {getattr(error, 'strerror', None) or error}"
            ) from None
