"""The log: every event in the store, newest first by order of arrival."""

import glob
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from edge.errors import FlamewatchError
from edge.model.event_type import EventType
from edge.model.events import Event, HeldEvent
from edge.model.wire import timestamp
from edge.store import held
from edge.store.database import CAMERA_OF_EVENT, EVENT_COLUMNS, KIND_OF_EVENT
from edge.store.history import PAGE, StoreReader, search_words

KINDS = tuple(dict.fromkeys(each.partition(".")[0] for each in EventType if each is not EventType.HEARTBEAT))
_SCANNED_AT_ONCE = 50_000  # rows under one lock, so that a fruitless search never holds up the unit
_TEXT = "CASE WHEN json_valid(data) THEN json_extract(data, '$.summary') END"


@dataclass(frozen=True, slots=True)
class LogQuery:
    words: str = ""  # each must occur in the summary, in any case
    kinds: tuple[str, ...] = ()
    camera: str | None = None
    unit: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    older_than: int | None = None  # an entry's `seq`, to go on from the end of a page

    def __post_init__(self) -> None:
        if not set(self.kinds) <= set(KINDS):
            raise FlamewatchError(f"a kind is one of {', '.join(KINDS)}")

    def period(self) -> dict[str, str]:
        limits = {"time >= ?": self.since, "time < ?": self.until}
        return {test: timestamp(time) for test, time in limits.items() if time}

    def conditions(self) -> list[tuple[str, str]]:
        # The + keeps SQLite from the index of times, which is not in the order wanted.
        tests = [(f"+{test}", time) for test, time in self.period().items()]
        optional = [
            (f"{KIND_OF_EVENT} IN (SELECT value FROM json_each(?))", self.kinds and json.dumps(self.kinds)),
            (f"{CAMERA_OF_EVENT} = ?", self.camera),
            ("unit = ?", self.unit),
        ]
        tests += [(test, value) for test, value in optional if value]
        for word in search_words(self.words):
            if word.isascii() and word.isalnum():  # this spares most rows the parsing
                tests.append(("data LIKE ?", f"%{word}%"))
            tests.append((f"{_TEXT} GLOB ?", f"*{''.join(map(_either_case, word))}*"))
        return tests


class LogEntry(NamedTuple):
    seq: int
    event: Event
    picture: Path | None  # of flame that was held back

    def to_json(self) -> dict[str, Any]:
        picture = self.picture and str(self.picture)
        return {"seq": self.seq, **self.event.envelope(), "picture": picture}


class Log(StoreReader):
    def search(self, query: LogQuery, limit: int | None = None) -> Iterator[LogEntry]:
        return islice(self._pages(query, min(limit or PAGE, PAGE)), limit)

    def _pages(self, query: LogQuery, size: int) -> Iterator[LogEntry]:
        tests = query.conditions()
        where = " AND ".join(["seq BETWEEN ? AND ?", *(test for test, _ in tests)])
        select = f"SELECT seq, {EVENT_COLUMNS} FROM events WHERE {where} ORDER BY seq DESC LIMIT {size}"
        with self._reading():
            first, last = self._span(query)
            while last >= first:
                floor = max(first, last - _SCANNED_AT_ONCE)
                rows = self._database.rows(select, floor, last, *(value for _, value in tests))
                for seq, *row in rows:
                    if event := self._database.event(*row):
                        yield LogEntry(seq, event, self._picture(event))
                last = (rows[-1][0] if len(rows) == size else floor) - 1

    def _span(self, query: LogQuery) -> tuple[int, int]:
        """The first and last `seq` that can match."""
        if period := query.period():
            select = f"SELECT min(+seq), max(+seq) FROM events WHERE {' AND '.join(period)}"
        else:
            select = "SELECT (SELECT min(seq) FROM events), (SELECT max(seq) FROM events)"
        [(first, last)] = self._database.rows(select, *period.values())
        return first or 1, min(last or 0, query.older_than - 1) if query.older_than else last or 0

    def _picture(self, event: Event) -> Path | None:
        file = isinstance(event, HeldEvent) and held.picture_file(self._state_dir, event.id)
        return file if file and file.exists() else None


def _either_case(letter: str) -> str:
    """GLOB has classes of any script, where LIKE folds only ASCII."""
    cases = {each for each in (letter, letter.lower(), letter.upper()) if len(each) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 else glob.escape(letter)
