"""Pictures and clips on disk, a folder for each incident, within a quota."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from edge.events import Event
from edge.store.files import write_whole

_ROOT = Path("evidence", "v1")
_FIRST_FILES = 3  # an open incident keeps its first wide picture, zoom picture and clip
_DISK_RESERVE = 200_000_000  # bytes left for the database and the system
PICTURE_NAMES = ("wide", "zoom")
CLIP = "clip.mp4"
FILE_NAMES = ("wide.jpg", "zoom.jpg", CLIP)


def folder_of(state_dir: Path, number: int, incident_id: str) -> Path:
    return state_dir / _ROOT / f"{number:06}-{quote(incident_id, safe='')}"


def file_of(state_dir: Path, event: Event, name: str) -> Path:
    """Where an incident's event keeps "wide.jpg", "zoom.jpg" or "clip.mp4"."""
    assert event.incident is not None and event.incident_id
    return folder_of(state_dir, event.incident, event.incident_id) / quote(f"{event.id}-{name}", safe="")


def last_incident_number(state_dir: Path) -> int:
    """Keeps the numbers rising when the database has been lost."""
    try:
        numbers = [folder.name.partition("-")[0] for folder in (state_dir / _ROOT).iterdir()]
    except OSError:
        return 0
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


class Evidence:
    """The files are the only record of themselves, so the quota holds even if the database is lost."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._folders: dict[Path, dict[str, int]] = {}  # sizes by file name; both levels oldest first
        files = [(file, file.stat()) for file in (state_dir / _ROOT).glob("*/*") if file.is_file()]
        for file, stat in sorted(files, key=lambda entry: entry[1].st_mtime_ns):
            self._folders.setdefault(file.parent, {})[file.name] = stat.st_size
        self.size = sum(stat.st_size for _, stat in files)

    def save(self, file: Path, content: bytes) -> None:
        write_whole(file, content, private=False)
        sizes = self._folders.setdefault(file.parent, {})
        self.size += len(content) - sizes.get(file.name, 0)
        sizes[file.name] = len(content)

    def make_room(self, size: int, quota: float, open_folders: Collection[Path]) -> None:
        """For a file of that size. On a nearly full disk, evidence stops growing whatever its quota."""
        over_quota = self.size + size - quota
        cramped = size if shutil.disk_usage(self._state_dir).free < size + _DISK_RESERVE else 0
        doomed, freed = [], 0
        for folder, name in self._least_needed(open_folders):
            if freed >= over_quota and (freed >= cramped or folder in open_folders):
                break
            doomed.append((folder, name))
            freed += self._folders[folder][name]
        for folder, name in doomed:
            (folder / name).unlink(missing_ok=True)
            self.size -= self._folders[folder].pop(name)
            if not self._folders[folder]:
                del self._folders[folder]
                with suppress(OSError):  # somebody put a file of their own there
                    folder.rmdir()

    def _least_needed(self, open_folders: Collection[Path]) -> Iterator[tuple[Path, str]]:
        for of_open, part in (
            (False, slice(None)),
            (True, slice(_FIRST_FILES, None)),
            (True, slice(_FIRST_FILES)),
        ):
            for folder, sizes in self._folders.items():
                if (folder in open_folders) == of_open:
                    yield from ((folder, name) for name in list(sizes)[part])
