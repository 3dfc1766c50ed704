"""Pictures and clips on disk, a folder for each incident, within a quota."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from edge.files import write_whole
from edge.model.incident import Incident

ROOT = Path("evidence", "v1")
KEEP_MARK = "keep"  # a file that keeps its folder, and the incident's record, from deletion
KEPT_SHARE = 0.9  # of the quota: new alarms always have the rest
_DISK_RESERVE = 200_000_000  # bytes left for the database and the system
CROWDED_DAY = 10  # incidents of one unit; the lesser ones beyond that are a nuisance
PICTURE_NAMES = ("wide", "zoom")
CLIP = "clip.mp4"
FILE_NAMES = ("wide.jpg", "zoom.jpg", CLIP)


def folder_of(state_dir: Path, number: int, incident_id: str) -> Path:
    return state_dir / ROOT / f"{number:06}-{quote(incident_id, safe='')}"


def file_name(event_id: str, name: str) -> str:
    """Under which an event keeps "wide.jpg", "zoom.jpg" or "clip.mp4" in its incident's folder."""
    return quote(f"{event_id}-{name}", safe="")


def is_cramped(state_dir: Path, size: int) -> bool:
    return shutil.disk_usage(state_dir).free < size + _DISK_RESERVE


def is_readable(file: Path) -> bool:
    return os.access(file, os.R_OK)


def last_number(state_dir: Path) -> int:
    """Keeps the numbers rising when the database has been lost."""
    try:
        return max(map(_number, (state_dir / ROOT).iterdir()), default=0)
    except OSError:
        return 0


def key_files(incident: Incident) -> dict[str, tuple[str, str]]:
    """The event and the name of what shows the first alarm, the peak and the latest alarm."""
    events = incident.key_events.to_json()
    files = {role: (id, f"{role.rpartition('_')[2]}.jpg") for role, id in events.items()}
    clips = {
        role.replace("wide", "clip"): id for role, id in events.items() if role in ("wide", "latest_wide")
    }
    return files | {role: (id, CLIP) for role, id in clips.items()}


class _Worth(NamedTuple):
    open: bool
    real: bool  # it alarmed, and nobody called it false
    day: tuple[str, date]
    severity: float
    key_files: frozenset[str]


class Evidence:
    """The files are the only record of themselves, so the quota holds even if the database is lost."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._folders: dict[Path, dict[str, int]] = {}  # sizes by file name
        self._worth: dict[Path, _Worth] = {}
        self.kept: set[Path] = set()  # folders
        for file in (state_dir / ROOT).glob("*/*"):
            if file.name == KEEP_MARK:
                self.kept.add(file.parent)
            elif file.is_file():
                self._folders.setdefault(file.parent, {})[file.name] = file.stat().st_size
        self.size = sum(sum(sizes.values()) for sizes in self._folders.values())

    def incident_ids(self) -> list[str]:
        return [incident_of(folder)[1] for folder in self._folders]

    def has(self, file: Path) -> bool:
        return file.name in self._folders.get(file.parent, ())

    def note(self, incident: Incident) -> None:
        self._worth[folder_of(self._state_dir, incident.number, incident.id)] = _Worth(
            not incident.closed,
            bool(incident.alarmed) and not incident.false_alarm,
            (incident.unit, incident.opened.date()),
            incident.peak.severity if incident.peak else 0.0,
            frozenset(file_name(*each) for each in key_files(incident).values()),
        )

    def note_earlier(self, incidents: Iterable[Incident]) -> None:
        """Give those of earlier runs, oldest first."""
        later, self._worth = self._worth, {}
        for incident in incidents:
            self.note(incident)
        self._worth |= later

    def forget_emptied(self) -> None:
        self._worth = {
            each: worth for each, worth in self._worth.items() if worth.open or each in self._folders
        }

    def save(self, file: Path, content: bytes) -> None:
        write_whole(file, content, private=False)
        sizes = self._folders.setdefault(file.parent, {})
        self.size += len(content) - sizes.get(file.name, 0)
        sizes[file.name] = len(content)

    def keep(self, folder: Path) -> None:
        write_whole(folder / KEEP_MARK, b"", private=False)
        self.kept.add(folder)

    def release(self, folder: Path) -> None:
        (folder / KEEP_MARK).unlink(missing_ok=True)
        self.kept.discard(folder)
        with suppress(OSError):
            folder.rmdir()

    def kept_size(self) -> int:
        return sum(sum(self._folders.get(folder, {}).values()) for folder in self.kept)

    def delete(self, folder: Path) -> int:
        """Returns how many files went."""
        return len([self._delete(folder, name) for name in list(self._folders.get(folder, ()))])

    def delete_all_but(self, ids: set[str]) -> int:
        return sum(self.delete(each) for each in list(self._folders) if incident_of(each)[1] not in ids)

    def must_make_room(self, size: int, quota: float) -> bool:
        return self.size + size > quota or is_cramped(self._state_dir, size)

    def make_room(self, size: int, quota: float) -> None:
        """For so many bytes more. On a nearly full disk, evidence stops growing whatever its quota."""
        quota = max(quota, self.kept_size() + (1 - KEPT_SHARE) * quota)
        over_quota, cramped, freed = self.size + size - quota, size * is_cramped(self._state_dir, size), 0
        for folder, name, needed in self._least_needed() if max(over_quota, cramped) > 0 else ():
            if freed >= over_quota and (freed >= cramped or needed):
                break
            freed += self._delete(folder, name)

    def _delete(self, folder: Path, name: str) -> int:
        (folder / name).unlink(missing_ok=True)
        size = self._folders[folder].pop(name)
        self.size -= size
        if not self._folders[folder]:
            del self._folders[folder]
            with suppress(OSError):  # somebody put a file of their own there
                folder.rmdir()
        return size

    def _least_needed(self) -> Iterator[tuple[Path, str, bool]]:
        """Each file, and whether an open incident needs it. The order never rests on the clock alone."""
        known = {each: self._worth[each] for each in self._folders if each in self._worth}
        known = {each: worth for each, worth in known.items() if each not in self.kept}
        surplus = {
            folder: [name for name in self._folders[folder] if name not in worth.key_files]
            for folder, worth in known.items()
        }
        for folder in sorted(surplus, key=lambda folder: -len(surplus[folder])):
            yield from ((folder, name, False) for name in surplus[folder])

        days = defaultdict(list)
        for folder in sorted(known, key=lambda folder: -known[folder].severity):
            days[known[folder].day].append(folder)
        crowd = {folder for folders in days.values() for folder in folders[CROWDED_DAY:]}
        arrival = {folder: place for place, folder in enumerate(self._worth)}

        def rank(folder: Path) -> tuple[bool, bool, int]:
            if not (worth := known.get(folder)):  # its record is lost, so it may be of a real fire
                return False, True, _number(folder) - 2**53
            return worth.open, worth.real and folder not in crowd, arrival[folder]

        for folder in sorted(self._folders.keys() - self.kept, key=rank):
            names = sorted(self._folders[folder], key=lambda name: not name.endswith(CLIP))
            yield from ((folder, name, rank(folder)[0]) for name in names)


def incident_of(folder: Path) -> tuple[int, str]:
    """Its number and id."""
    return _number(folder), folder.name.partition("-")[2]


def _number(folder: Path) -> int:
    digits = folder.name.partition("-")[0]
    return int(digits) if digits.isdecimal() else 0
