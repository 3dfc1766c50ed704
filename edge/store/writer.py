"""The one worker that writes to disk. Others hand it work and go on; a failing disk becomes a trouble."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from edge.clock import Now, system_now
from edge.errors import FlamewatchError
from edge.files import lock_folder
from edge.model.commands import MediaAction
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent, HeldEvent
from edge.model.incident import Incident
from edge.model.stored import Stored
from edge.model.trouble import ReportTrouble
from edge.model.wording import audit_event
from edge.pictures import Pictures
from edge.store import evidence, held
from edge.store.media import Media
from edge.store.negatives import delete_negatives, keep_as_negative
from edge.store.retention import Retention
from edge.store.settings import RetentionSettings
from edge.store.write_buffer import Added, Write, WriteBuffer

log = logging.getLogger(__name__)

RETRY_S = 5.0
_IDLE_S = 1.0
_REST_S = 0.1  # between batches of old rows, so that the detector has the interpreter
_MAX_UNSAVED_BYTES = 64_000_000
_EVENTS_WITH_PICTURES_IN_MEMORY = 64
_MEDIA_ACTIONS = {
    "keep": (EventType.MEDIA_KEPT, "kept from deletion"),
    "release": (EventType.MEDIA_RELEASED, "released for deletion"),
    "delete": (EventType.MEDIA_DELETED, "deleted"),
}


class StoreWriter:
    def __init__(
        self,
        name: str,
        state_dir: Path,
        settings: RetentionSettings,
        report: ReportTrouble,
        on_loaded: Callable[[Stored], None],
        addresses: Mapping[str, str | None] | None = None,
        now: Now = system_now,
    ) -> None:
        """`on_loaded` gets what the last run left, once, as soon as that can be read."""
        self.settings = settings
        self.beat = now().t
        self.tried = threading.Event()  # to load
        self.state_dir = state_dir
        self._name = name  # of the unit, in the log
        self._report = report
        self._on_loaded = on_loaded
        self._now = now

        self._changed = threading.Condition()
        self._new_writes: list[Write] = []
        self._unsaved_files: dict[Path, Callable[[], bytes]] = {}
        self._handed = self._stored = 0  # counts, for `flush`

        self._media_lock = threading.Lock()  # the worker and a person's request take turns
        self._media: Media | None = None

        # The rest belongs to the worker.
        self._buffer = WriteBuffer(state_dir, addresses)
        self._retention = Retention(self.beat)
        self._loaded = False
        self._indexed = False  # whether the evidence knows the incidents of earlier runs
        self._records: dict[str, Incident] = {}  # those that the evidence has not been told of
        self._pictures_in_memory: deque[FireEvent] = deque()
        self._marked_false: deque[Path] = deque(maxlen=100)  # folders, whose whole clip may be yet to come
        self._unsaved_negatives: set[Path] = set()
        self._unmarked: set[int] = set()  # incidents that are no longer called false
        self._retry_at: dict[str, float] = {}

    @property
    def failing(self) -> bool:
        """Whether events or files wait in memory for a disk that refuses them."""
        return "store.database" in self._retry_at or "store.evidence" in self._retry_at

    @property
    def revision(self) -> int:
        """It rises whenever more has been stored."""
        return self._stored

    def add(self, event: Event, record: Incident | None = None, channels: Sequence[str] = ()) -> None:
        with self._changed:
            if isinstance(event, FireEvent):
                for name in event.pictures:
                    self._unsaved_files[self._file(event, f"{name}.jpg")] = partial(_picture, event, name)
            elif isinstance(event, HeldEvent) and "wide" in event.pictures:
                file = held.picture_file(self.state_dir, event.id)
                self._unsaved_files[file] = partial(_picture, event, "wide")
            self.write(Added(event, record, channels))

    def audit(self, type: EventType, summary: str, by: str | None = None, **facts: Any) -> None:
        """Log what was done, and by whom."""
        self.add(audit_event(type, self._name, self._now().utc, summary, by, **facts))

    def write(self, write: Write) -> None:
        with self._changed:
            self._new_writes.append(write)
            self._hand_over()

    def save_file(self, event: FireEvent, content: bytes, name: str) -> None:
        with self._changed:
            self._unsaved_files[self._file(event, name)] = lambda: content
            self._hand_over()

    def has_file(self, file: Path) -> bool:
        """Without waiting for the disk."""
        return file in self._unsaved_files or bool(self._media and self._media.evidence.has(file))

    def unsaved_file(self, file: Path) -> bytes | None:
        return content() if (content := self._unsaved_files.get(file)) else None

    def act_on_media(self, incident: Incident, action: MediaAction, by: str) -> None:
        """Keep an incident's pictures, clips and record, stop keeping them, or delete the media."""
        try:
            with self._media_lock:
                self._opened_media().act(incident, action)
        except OSError as error:
            raise FlamewatchError(f"cannot {action} the media: {error.strerror}") from None
        type, done = _MEDIA_ACTIONS[action]
        summary = f"Media of incident {incident.number} at {incident.unit} {done}"
        about = {"camera": incident.data.camera, "incident_id": incident.id}
        self.add(audit_event(type, incident.unit, self._now().utc, summary, by, **about))

    def flush(self, timeout: float) -> bool:
        """Wait until every event handed over so far would survive a power cut, and its files are tried."""
        with self._changed:
            handed = self._handed
            return self._changed.wait_for(lambda: self._stored >= handed, timeout)

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            seen = self.step()
            busy = self._buffer.more_to_rebuild or self._retention.more_to_prune
            rest = _REST_S if busy and not self._retry_at else _IDLE_S
            with self._changed:
                self._changed.wait_for(lambda: self._handed > seen or stop.is_set(), rest)  # noqa: B023
        self.close()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def close(self) -> None:
        self._retry_at.clear()
        self._retention.closing = True
        if self.step() < self._handed:  # it logged something itself
            self.step()
        self._buffer.close()

    def step(self) -> int:
        """Write what can be written. Returns how much had been handed over."""
        with self._changed:
            writes, self._new_writes, handed = self._new_writes, [], self._handed
            files = self._unsaved_files.copy()  # a later one would meet the quota before its incident did
        self._buffer.take(writes)
        self._note_events(writes)
        recorded = self._attempt("store.database", "Alarms are sent but not recorded", self._write_database)
        self.tried.set()
        with self._media_lock:
            if recorded:
                self._attempt("store.retention", "Old records and media are not being deleted", self._expire)
            save = partial(self._write_files, files)
            self._attempt("store.evidence", "Pictures and clips are not being saved", save)
        self._shed_memory()
        with self._changed:
            self._stored = handed if recorded else self._stored
            self._changed.notify_all()
        self.beat = self._now().t
        return handed

    def _hand_over(self) -> None:
        self._handed += 1
        self._changed.notify_all()

    def _attempt(self, key: str, consequence: str, work: Callable[[], None]) -> bool:
        if self._now().t < self._retry_at.get(key, 0):
            return False
        try:
            work()
        except Exception as error:
            if not isinstance(error, OSError | sqlite3.Error | FlamewatchError):
                log.exception(consequence)
            self._retry_at[key] = self._now().t + RETRY_S
            self._report(key, f"{consequence}: {getattr(error, 'strerror', None) or error}")
            return False
        self._retry_at.pop(key, None)
        self._report(key, None)
        return True

    def _write_database(self) -> None:
        if not self._loaded:
            self._load()
        self._commit()
        message = None
        if kept := self._buffer.damaged_file():
            message = (
                "The history was damaged or lost, perhaps with undelivered alarms, and is started afresh. "
                f"What was left is kept as {kept.name}"
            )
        elif count := self._buffer.unreadable:
            message = f"{count} of the stored records that still matter cannot be read"
        self._report("store.damaged", message)

    def _commit(self) -> None:
        self._records |= {record.id: record for record in self._buffer.commit(self._now().utc)}

    def _load(self) -> None:
        stored, self._loaded = self._buffer.load(), True
        try:
            self._commit()
        finally:
            stored.last_number = max(stored.last_number, evidence.last_number(self.state_dir))
            stored.waiting = [(channel, self.with_pictures(event)) for channel, event in stored.waiting]
            self._on_loaded(stored)

    def _file(self, event: FireEvent, name: str) -> Path:
        folder = evidence.folder_of(self.state_dir, event.incident, event.incident_id)
        return folder / evidence.file_name(event.id, name)

    def with_pictures(self, event: Event) -> Event:
        """Of an earlier run."""
        if not isinstance(event, FireEvent):
            return event
        files = {name: self._file(event, f"{name}.jpg") for name in evidence.PICTURE_NAMES}
        pictures = Pictures({name: file for name, file in files.items() if evidence.is_readable(file)})
        return event.model_copy(update={"pictures": pictures})

    def _note_events(self, writes: Sequence[Write]) -> None:
        for event, record, _ in (write for write in writes if isinstance(write, Added)):
            if record:
                self._records[record.id] = record
            if isinstance(event, FireEvent) and event.pictures:
                self._pictures_in_memory.append(event)
            if isinstance(event, FireEvent) and event.false_alarm:
                self._marked_false.append(folder := self._file(event, evidence.CLIP).parent)
                self._unsaved_negatives.add(folder)
            elif isinstance(event, FireEvent) and event.amends:
                folder = self._file(event, evidence.CLIP).parent
                self._marked_false = deque((each for each in self._marked_false if each != folder), 100)
                self._unsaved_negatives.discard(folder)
                self._unmarked.add(event.incident)

    def _opened_media(self) -> Media:
        self._media = self._media or Media(self.state_dir, self._buffer.seqs)
        return self._media

    def _expire(self) -> None:
        with self._buffer.transaction() as database:
            count = self._retention.step(database, self._opened_media(), self.settings, self._now().t)
        if count:
            self.audit(EventType.MEDIA_EXPIRED, f"Pictures and clips deleted at their age limit: {count}")

    def _write_files(self, files: Mapping[Path, Callable[[], bytes]]) -> None:
        media = self._opened_media()
        quota = self.settings.quota_mb * 1e6
        size = sum(len(content()) for content in files.values())
        if files and not self._indexed and media.evidence.must_make_room(size, quota):
            media.evidence.note_earlier(self._buffer.incidents(media.evidence.incident_ids()))
            self._indexed = "store.database" not in self._retry_at
        while self._records:
            media.evidence.note(self._records.pop(next(iter(self._records))))
        for file, source in files.items():
            if len(content := source()) > quota:
                log.warning("%s is larger than the whole evidence quota, and is not kept", file.name)
            elif content:
                media.save(file, content, quota)
            with self._changed:
                if self._unsaved_files[file] is source:  # or else the whole clip has come meanwhile
                    del self._unsaved_files[file]
            if file.parent in self._marked_false:
                self._unsaved_negatives.add(file.parent)
            self.beat = self._now().t
        if files and not self._unsaved_files:
            media.evidence.forget_emptied()
        if self._unmarked:
            delete_negatives(self.state_dir, self._unmarked.__contains__)
            self._unmarked.clear()
        for folder in list(self._unsaved_negatives):
            keep_as_negative(self.state_dir, folder, quota)
            self._unsaved_negatives.remove(folder)
        self._report("store.kept", media.kept_trouble(quota))

    def _shed_memory(self) -> None:
        """A long outage, of a receiver or of the disk, must not fill the memory with media."""
        files = self._unsaved_files.copy()
        contents = {file: source() for file, source in files.items()}
        unsaved = sum(map(len, contents.values()))
        with self._changed:
            for file, content in contents.items():
                if unsaved > _MAX_UNSAVED_BYTES:
                    unsaved -= len(content)
                    del self._unsaved_files[file]
                elif self._unsaved_files[file] is files[file]:
                    self._unsaved_files[file] = partial(bytes, content)
        while len(self._pictures_in_memory) > _EVENTS_WITH_PICTURES_IN_MEMORY:
            event = self._pictures_in_memory.popleft()
            if isinstance(event.pictures, Pictures):
                for name in event.pictures:
                    event.pictures.leave_to(name, self._file(event, f"{name}.jpg"))


@contextmanager
def store_at_rest(name: str, state_dir: Path) -> Iterator[StoreWriter]:
    """For a command that writes while no unit runs. It deletes nothing by age."""
    faults: dict[str, str | None] = {}
    with lock_folder(state_dir, "unit or room"):
        store = StoreWriter(
            name, state_dir, RetentionSettings.model_construct(), faults.__setitem__, lambda _: None
        )
        try:
            yield store
        finally:
            store.close()
    if fault := faults.get("store.database"):
        raise FlamewatchError(f"cannot write the log in {state_dir}: {fault.partition(': ')[2]}")


def _picture(event: Event, name: str) -> bytes:
    return event.pictures[name]
