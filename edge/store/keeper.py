"""The one thread that writes to disk. Others hand it work and go on; a failing disk becomes a trouble."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from edge.errors import FlamewatchError
from edge.events import Event, ReportTrouble
from edge.store import evidence
from edge.store.database import FILE_NAME, Database, is_damage
from edge.store.pictures import Pictures
from edge.store.settings import EvidenceSettings

log = logging.getLogger(__name__)

RETRY_SECONDS = 5.0
_MAX_UNSAVED_WRITES = 100_000
_MAX_UNSAVED_BYTES = 64_000_000
_EVENTS_WITH_PICTURES_IN_MEMORY = 64
_DAMAGED = "damaged-"


@dataclass
class Unfinished:
    """What a unit must carry across a restart, or into a new database."""

    standing: list[Event] = field(default_factory=list)  # of open incidents and troubles
    waiting: list[tuple[str, Event]] = field(default_factory=list)  # undelivered, with the channel's name
    last_incident: int = 0


class Keeper:
    def __init__(
        self,
        state_dir: Path,
        settings: EvidenceSettings,
        report_trouble: ReportTrouble,
        unfinished: Callable[[], Unfinished],
        open_folders: Callable[[], Collection[Path]],
    ) -> None:
        self.settings = settings
        self._state_dir = state_dir
        self._report = report_trouble
        self._unfinished = unfinished
        self._open_folders = open_folders
        self._database: Database | None = None
        self._evidence: evidence.Evidence | None = None
        self._damaged = False
        self._needs_refill = False
        self._reported: dict[str, str | None] = {}

        self._changed = threading.Condition()
        self._stopping = False
        self._new_writes: list[Callable[[Database], object]] = []
        self._new_media: list[Event | tuple[Path, bytes]] = []
        self._handed = self._stored = 0  # counts of writes, for `flush`

        self._writes: deque[Callable[[Database], object]] = deque(maxlen=_MAX_UNSAVED_WRITES)
        self._files: dict[Path, bytes] = {}
        self._pictures_in_memory: deque[Event] = deque()
        self._thread = threading.Thread(target=self._run, name="store", daemon=True)

    def resume(self) -> Unfinished:
        """Read what the last run left. Of a damaged file, take whatever can still be read."""
        left = Unfinished(last_incident=evidence.last_incident_number(self._state_dir))

        def read_last_incident(database: Database) -> None:
            left.last_incident = max(left.last_incident, database.last_incident_number())

        parts: list[Callable[[Database], None]] = [
            read_last_incident,
            lambda database: left.standing.extend(database.standing()),
            lambda database: left.waiting.extend(
                (channel, self._with_pictures(event)) for channel, event in database.waiting()
            ),
        ]
        for read in parts:
            try:
                read(self._open())
            except Exception as error:  # the thread meets the same fault, and reports it
                log.warning("Cannot read the store: %s", error)
                self._damaged |= is_damage(error)
        numbers = [event.incident or 0 for event in (*left.standing, *(event for _, event in left.waiting))]
        left.last_incident = max([left.last_incident, *numbers])
        return left

    def _with_pictures(self, event: Event) -> Event:
        if not event.incident_id:
            return event
        files = {
            name: evidence.file_of(self._state_dir, event, f"{name}.jpg") for name in evidence.PICTURE_NAMES
        }
        return replace(
            event, pictures=Pictures({name: file for name, file in files.items() if file.exists()})
        )

    def start(self) -> None:
        self._thread.start()

    def add(self, event: Event, channels: Sequence[str]) -> None:
        with self._changed:
            if event.pictures and event.incident_id:
                self._new_media.append(event)
            self._hand_over(lambda database: database.add(event, channels))

    def settle(self, event_id: str, channel: str, set_aside: str | None) -> None:
        self._hand_over(lambda database: database.settle(event_id, channel, set_aside))

    def _hand_over(self, write: Callable[[Database], object]) -> None:
        with self._changed:
            self._new_writes.append(write)
            self._handed += 1
            self._changed.notify_all()

    def save_clip(self, alarm: Event, clip: bytes) -> None:
        with self._changed:
            self._new_media.append((evidence.file_of(self._state_dir, alarm, evidence.CLIP), clip))
            self._changed.notify_all()

    def flush(self, timeout: float) -> bool:
        """Wait until every event handed over so far would survive a power cut."""
        with self._changed:
            handed = self._handed
            return self._changed.wait_for(lambda: self._stored >= handed, timeout)

    def stop(self, timeout: float) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        if self._thread.is_alive():
            self._thread.join(timeout)
        else:
            self._close()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._writes.extend(self._new_writes)
                media, handed, stopping = self._new_media, self._handed, self._stopping
                self._new_writes, self._new_media = [], []
            if self._attempt("store.database", "Alarms are sent but not recorded", self._write_database):
                with self._changed:
                    self._stored = handed
                    self._changed.notify_all()
            self._take_media(media)
            self._attempt("store.evidence", "Pictures and clips are not being saved", self._write_files)
            self._shed_memory()
            if stopping:
                return self._close()
            with self._changed:
                self._changed.wait_for(
                    lambda: self._new_writes or self._new_media or self._stopping,
                    RETRY_SECONDS if any(self._reported.values()) else None,
                )

    def _attempt(self, key: str, consequence: str, work: Callable[[], None]) -> bool:
        try:
            work()
        except Exception as error:
            if not isinstance(error, OSError | sqlite3.Error | FlamewatchError):
                log.exception(consequence)
            self._tell(key, f"{consequence}: {getattr(error, 'strerror', None) or error}")
            return False
        self._tell(key, None)
        return True

    def _tell(self, key: str, message: str | None) -> None:
        if message or self._reported.get(key, "") is not None:
            self._report(key, message)
        self._reported[key] = message

    def _open(self) -> Database:
        if self._database is None:
            self._state_dir.mkdir(parents=True, exist_ok=True)
            self._database = Database(self._state_dir)
        return self._database

    def _close(self) -> None:
        if self._database:
            self._database.connection.close()
            self._database = None

    def _write_database(self) -> None:
        try:
            self._commit()
        except Exception as error:
            self._close()
            if not is_damage(error) or self._needs_refill:  # a new file that fails too is not set aside
                raise
            self._damaged = True
            self._commit()
        if self._reported.get("store.damaged", "") is not None:
            self._report_damaged_files()

    def _commit(self) -> None:
        if self._damaged:
            self._set_damaged_file_aside()
        database = self._open()
        with database.connection:
            if self._needs_refill:
                _refill(database, self._unfinished())
            for write in self._writes:
                write(database)
        self._writes.clear()
        self._needs_refill = False

    def _set_damaged_file_aside(self) -> None:
        self._close()
        prefix = f"{_DAMAGED}{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-"
        for name in (f"{FILE_NAME}-journal", FILE_NAME):
            with suppress(FileNotFoundError):
                (self._state_dir / name).rename(self._state_dir / (prefix + name))
        self._damaged, self._needs_refill = False, True
        self._reported.pop("store.damaged", None)

    def _report_damaged_files(self) -> None:
        kept = max(self._state_dir.glob(f"{_DAMAGED}*{FILE_NAME}"), default=None)
        message = kept and (
            f"The history was damaged and has been started afresh. The old file is kept as {kept.name}; "
            "move it out of the state folder to clear this trouble"
        )
        self._tell("store.damaged", message)

    def _take_media(self, media: Iterable[Event | tuple[Path, bytes]]) -> None:
        for item in media:
            if isinstance(item, Event):
                self._pictures_in_memory.append(item)
                for name, picture in item.pictures.items():
                    if picture:
                        self._files[evidence.file_of(self._state_dir, item, f"{name}.jpg")] = picture
            else:
                self._files[item[0]] = item[1]

    def _write_files(self) -> None:
        self._evidence = self._evidence or evidence.Evidence(self._state_dir)
        for file, content in list(self._files.items()):
            room = self.settings.quota_mb * 1e6 - len(content)
            if room >= 0:
                if self._evidence.size > room:
                    self._evidence.trim(room, self._open_folders())
                self._evidence.save(file, content)
            del self._files[file]

    def _shed_memory(self) -> None:
        """A long outage, of a receiver or of the disk, must not fill the memory with media."""
        while len(self._pictures_in_memory) > _EVENTS_WITH_PICTURES_IN_MEMORY:
            event = self._pictures_in_memory.popleft()
            if isinstance(event.pictures, Pictures):
                for name in event.pictures:
                    event.pictures.leave_to(name, evidence.file_of(self._state_dir, event, f"{name}.jpg"))
        unsaved = sum(map(len, self._files.values()))
        while unsaved > _MAX_UNSAVED_BYTES:
            unsaved -= len(self._files.pop(next(iter(self._files))))


def _refill(database: Database, unfinished: Unfinished) -> None:
    events = {event.id: event for event in unfinished.standing}
    channels: dict[str, list[str]] = {}
    for channel, event in unfinished.waiting:
        events[event.id] = event
        channels.setdefault(event.id, []).append(channel)
    for event in sorted(events.values(), key=lambda event: event.time):
        database.add(event, channels.get(event.id, ()))
