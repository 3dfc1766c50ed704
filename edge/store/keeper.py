"""The one thread that writes to disk. Others hand it work and go on; a failing disk becomes a trouble."""

import logging
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from edge.errors import FlamewatchError
from edge.events import Event, EventType, ReportTrouble
from edge.store import evidence
from edge.store.ledger import Added, Ledger, Settled, Unfinished, Write
from edge.store.negatives import keep_as_negative
from edge.store.pictures import Pictures
from edge.store.settings import EvidenceSettings

log = logging.getLogger(__name__)

RETRY_SECONDS = 5.0
_MAX_UNSAVED_BYTES = 64_000_000
_EVENTS_WITH_PICTURES_IN_MEMORY = 64

_Media: TypeAlias = Event | tuple[Path, bytes]


def _marks_false(event: Event) -> bool:
    return event.type is EventType.RESET and bool(event.data.get("false_alarm"))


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
        self._open_folders = open_folders

        self._changed = threading.Condition()
        self._stopping = False
        self._new_writes: list[Write] = []
        self._new_media: list[_Media] = []
        self._handed = self._stored = 0  # counts of writes, for `flush`

        # The rest belongs to the thread.
        self._ledger = Ledger(state_dir, unfinished)
        self._evidence: evidence.Evidence | None = None
        self._unsaved_files: dict[Path, bytes] = {}
        self._pictures_in_memory: deque[Event] = deque()
        self._marked_false: deque[Path] = deque(maxlen=100)  # folders, whose whole clip may be yet to come
        self._unsaved_negatives: set[Path] = set()
        self._troubles: dict[str, str | None] = {}
        self._retry_at: dict[str, float] = {}
        self._thread = threading.Thread(target=self._run, name="store", daemon=True)

    def resume(self) -> Unfinished:
        left = self._ledger.resume()
        return Unfinished(
            [self._with_pictures(event) for event in left.standing],
            [(channel, self._with_pictures(event)) for channel, event in left.waiting],
            max(left.last_incident, evidence.last_incident_number(self._state_dir)),
        )

    def start(self) -> None:
        self._thread.start()

    def add(self, event: Event, channels: Sequence[str]) -> None:
        with self._changed:
            if event.incident_id and (event.pictures or _marks_false(event)):
                self._new_media.append(event)
            self._hand_over(Added(event, channels))

    def settle(self, event_id: str, channel: str, set_aside: str | None) -> None:
        self._hand_over(Settled(event_id, channel, set_aside))

    def save_clip(self, alarm: Event, clip: bytes) -> None:
        self.save_file(alarm, evidence.CLIP, clip)

    def save_file(self, event: Event, name: str, content: bytes) -> None:
        with self._changed:
            self._new_media.append((evidence.file_of(self._state_dir, event, name), content))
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
            self._ledger.close()

    def _hand_over(self, write: Write) -> None:
        with self._changed:
            self._new_writes.append(write)
            self._handed += 1
            self._changed.notify_all()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._ledger.take(self._new_writes)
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
                return self._ledger.close()
            with self._changed:
                self._changed.wait_for(
                    lambda: self._new_writes or self._new_media or self._stopping,
                    RETRY_SECONDS if any(self._troubles.values()) else None,
                )

    def _attempt(self, key: str, consequence: str, work: Callable[[], None]) -> bool:
        if time.monotonic() < self._retry_at.get(key, 0) and not self._stopping:
            return False
        try:
            work()
        except Exception as error:
            if not isinstance(error, OSError | sqlite3.Error | FlamewatchError):
                log.exception(consequence)
            self._retry_at[key] = time.monotonic() + RETRY_SECONDS
            self._tell(key, f"{consequence}: {getattr(error, 'strerror', None) or error}")
            return False
        self._tell(key, None)
        return True

    def _tell(self, key: str, message: str | None) -> None:
        if key not in self._troubles or message != self._troubles[key]:
            self._troubles[key] = message
            self._report(key, message)

    def _write_database(self) -> None:
        self._ledger.commit()
        message = None
        if kept := self._ledger.damaged_file():
            message = (
                f"The history was damaged and has been started afresh. The old file is kept as {kept.name}; "
                "move it out of the state folder to clear this trouble"
            )
        self._tell("store.damaged", message)

    def _picture_file(self, event: Event, name: str) -> Path:
        return evidence.file_of(self._state_dir, event, f"{name}.jpg")

    def _with_pictures(self, event: Event) -> Event:
        names = evidence.PICTURE_NAMES if event.incident_id else ()
        files = {name: file for name in names if os.access(file := self._picture_file(event, name), os.R_OK)}
        return replace(event, pictures=Pictures(files))

    def _take_media(self, media: Iterable[_Media]) -> None:
        for item in media:
            if isinstance(item, Event) and _marks_false(item):
                folder = evidence.file_of(self._state_dir, item, evidence.CLIP).parent
                self._marked_false.append(folder)
                self._unsaved_negatives.add(folder)
            elif isinstance(item, Event):
                self._pictures_in_memory.append(item)
                for name, picture in item.pictures.items():
                    if picture:
                        self._unsaved_files[self._picture_file(item, name)] = picture
            else:
                self._unsaved_files[item[0]] = item[1]
                if item[0].parent in self._marked_false:
                    self._unsaved_negatives.add(item[0].parent)

    def _write_files(self) -> None:
        self._evidence = self._evidence or evidence.Evidence(self._state_dir)
        quota = self.settings.quota_mb * 1e6
        open_folders = self._open_folders() if self._unsaved_files else ()
        for file, content in list(self._unsaved_files.items()):
            if len(content) <= quota:
                self._evidence.make_room(len(content), quota, open_folders)
                self._evidence.save(file, content)
            else:
                log.warning("%s is larger than the whole evidence quota, and is not kept", file.name)
            del self._unsaved_files[file]
        for folder in list(self._unsaved_negatives):
            keep_as_negative(self._state_dir, folder, quota)
            self._unsaved_negatives.remove(folder)

    def _shed_memory(self) -> None:
        """A long outage, of a receiver or of the disk, must not fill the memory with media."""
        while len(self._pictures_in_memory) > _EVENTS_WITH_PICTURES_IN_MEMORY:
            event = self._pictures_in_memory.popleft()
            if isinstance(event.pictures, Pictures):
                for name in event.pictures:
                    event.pictures.leave_to(name, self._picture_file(event, name))
        unsaved = sum(map(len, self._unsaved_files.values()))
        while unsaved > _MAX_UNSAVED_BYTES:
            unsaved -= len(self._unsaved_files.pop(next(iter(self._unsaved_files))))
