"""Writes to the database, held back while the disk fails and carried over when the file is damaged."""

import logging
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

from edge.errors import FlamewatchError
from edge.events import Event
from edge.store.database import FILE_NAME, Database, is_damage

log = logging.getLogger(__name__)

_MAX_UNSAVED = 100_000
_DAMAGED = "damaged-"


class Added(NamedTuple):
    event: Event
    channels: Sequence[str]


class Settled(NamedTuple):
    event_id: str
    channel: str
    set_aside: str | None


Write: TypeAlias = Added | Settled


@dataclass
class Unfinished:
    """What a unit must carry across a restart, or into a new database."""

    standing: list[Event] = field(default_factory=list)  # of open incidents and troubles
    waiting: list[tuple[str, Event]] = field(default_factory=list)  # undelivered, with the channel's name
    last_incident: int = 0


class Ledger:
    def __init__(self, state_dir: Path, unfinished: Callable[[], Unfinished]) -> None:
        self._state_dir = state_dir
        self._unfinished = unfinished
        self._database: Database | None = None
        self._unsaved: deque[Write] = deque(maxlen=_MAX_UNSAVED)
        self._damaged = False
        self._needs_refill = False
        self._may_keep_damaged = True

    def resume(self) -> Unfinished:
        """What the last run left. Of a damaged file, whatever can still be read."""
        left, numbers = Unfinished(), [0]
        parts: tuple[Callable[[], None], ...] = (
            lambda: numbers.append(self._open().last_incident_number()),
            lambda: left.standing.extend(self._open().standing()),
            lambda: left.waiting.extend(self._open().waiting()),
        )
        for read in parts:
            try:
                read()
            except (sqlite3.Error, OSError, FlamewatchError) as error:  # `commit` meets it too, and raises
                self._damaged |= is_damage(error)
        events = (*left.standing, *(event for _, event in left.waiting))
        left.last_incident = max(numbers + [event.incident or 0 for event in events])
        return left

    def take(self, writes: Iterable[Write]) -> None:
        self._unsaved.extend(writes)

    def commit(self) -> None:
        try:
            self._commit()
        except sqlite3.Error as error:
            self.close()
            if not is_damage(error) or self._needs_refill:  # a new file that fails too is not set aside
                raise
            self._damaged = True
            self._commit()

    def damaged_file(self) -> Path | None:
        """The latest one set aside, until somebody removes it."""
        if not self._may_keep_damaged:
            return None
        kept = max(self._state_dir.glob(f"{_DAMAGED}*{FILE_NAME}"), default=None)
        self._may_keep_damaged = kept is not None
        return kept

    def close(self) -> None:
        if self._database:
            self._database.connection.close()
            self._database = None

    def _open(self) -> Database:
        if self._database is None:
            self._state_dir.mkdir(parents=True, exist_ok=True)
            self._database = Database(self._state_dir)
        return self._database

    def _commit(self) -> None:
        if self._damaged:
            self._set_file_aside()
        database = self._open()
        with database.connection:
            for write in self._with_memory() if self._needs_refill else self._unsaved:
                try:
                    database.add(*write) if isinstance(write, Added) else database.settle(*write)
                except (ValueError, TypeError, OverflowError, sqlite3.ProgrammingError):
                    log.exception("Cannot store an event")  # and it must not keep the others from the disk
        self._unsaved.clear()
        self._needs_refill = False

    def _set_file_aside(self) -> None:
        self.close()
        prefix = f"{_DAMAGED}{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-"
        for name in (f"{FILE_NAME}-journal", FILE_NAME):
            with suppress(FileNotFoundError):
                (self._state_dir / name).rename(self._state_dir / (prefix + name))
        self._damaged, self._needs_refill, self._may_keep_damaged = False, True, True

    def _with_memory(self) -> list[Write]:
        """The unsaved writes, and all that the running unit still knows, for a new file."""
        unfinished = self._unfinished()
        known = {event.id: (event, list[str]()) for event in unfinished.standing}
        known |= {write.event.id: (write.event, []) for write in self._unsaved if isinstance(write, Added)}
        for channel, event in unfinished.waiting:
            known.setdefault(event.id, (event, []))[1].append(channel)
        added = sorted((Added(*each) for each in known.values()), key=lambda write: write.event.time)
        return [*added, *(write for write in self._unsaved if isinstance(write, Settled))]
