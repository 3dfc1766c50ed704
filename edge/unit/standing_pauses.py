"""The pauses that stand, noted in memory that outlasts the process.

A card that went read-only has missed the end of a pause, and nothing on it shows that. So a stored pause goes
on only if it is noted here too, and a reboot ends it.
"""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from edge.errors import FlamewatchError
from edge.files import write_whole
from edge.model.events import Pause

_SHARED_MEMORY = Path("/dev/shm")
_PAUSES = TypeAdapter(tuple[Pause, ...])

log = logging.getLogger(__name__)


def note_pauses(state_dir: Path, pauses: tuple[Pause, ...]) -> None:
    try:
        (file := _file(state_dir)).unlink(missing_ok=True)  # first, so that a failure leaves none standing
        if pauses:
            write_whole(file, _PAUSES.dump_json(pauses))
    except (OSError, FlamewatchError) as error:
        log.warning("A restart will end every pause: %s", error)


def noted_pauses(state_dir: Path) -> tuple[Pause, ...]:
    with suppress(OSError, ValidationError):
        if (file := _file(state_dir)).lstat().st_uid == os.geteuid():  # anybody may write in shared memory
            return _PAUSES.validate_json(file.read_bytes())
    return ()


def _file(state_dir: Path) -> Path:
    folder = os.environ.get("RUNTIME_DIRECTORY") or (_SHARED_MEMORY if _SHARED_MEMORY.is_dir() else state_dir)
    unit = hashlib.sha256(bytes(state_dir.resolve())).hexdigest()[:16]
    return Path(folder, f"flamewatch-pauses-{unit}.json")
