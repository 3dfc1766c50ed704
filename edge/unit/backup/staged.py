"""A checked restore that waits in the state folder. After a power cut, moving it in goes on where it was."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from edge.config import Config
from edge.errors import FlamewatchError
from edge.files import write_whole
from edge.record import Record
from edge.store import database
from edge.store.merge import merge
from edge.thermal import log as thermal_log
from edge.unit.backup.archive import FOLDERS, UNIT_FILES
from edge.unit.camera_folders import camera_folders

STAGED = "restoring"


class Plan(Record):
    FILE_NAME: ClassVar[str] = "plan.json"

    views: dict[str, int] = Field({})  # by camera
    merge: bool = False  # whether the unit's own history is in the restored one
    replaced: str = "replaced"  # the folder for the files that make way


def move_in(config: Config) -> None:
    """Hold the state folder's lock, and call it before anything there is read."""
    state_dir = config.unit.state_dir
    staged = state_dir / STAGED
    try:
        if not staged.is_dir():
            return
        plan = Plan.read(staged / Plan.FILE_NAME)

        def make_way(file: Path) -> None:
            if file.exists():
                _move(file, state_dir / plan.replaced / file.relative_to(state_dir))

        if (restored := staged / "state" / database.FILE_NAME).exists():
            own = state_dir / database.FILE_NAME
            if plan.merge and own.exists():
                with closing((merged := database.Database(restored, create=False)).connection):
                    merge(merged, own)
            else:
                make_way(own)
                own.with_name(f"{own.name}-journal").unlink(missing_ok=True)
            restored.replace(own)
        for name in FOLDERS:
            _add_folder(staged / "state" / name, state_dir / name)
        files = {staged / "state" / name: state_dir / name for name in UNIT_FILES}
        for camera, folder in camera_folders(config).items():
            if camera in plan.views:
                files |= {file: folder / file.name for file in staged.glob(f"views/{plan.views[camera]}/*")}
        for file, target in files.items():
            if file.exists() and not (target.exists() and target.read_bytes() == file.read_bytes()):
                make_way(target)
                _move(file, target)
        shutil.rmtree(staged)
    except (OSError, sqlite3.Error) as error:
        why = getattr(error, "strerror", None) or error
        raise FlamewatchError(f"cannot move in the restore from {staged}: {why}") from None


def _move(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    file.replace(target)


def _add_folder(source: Path, target: Path) -> None:
    """Media keep their names for life, so a file that the unit has stays."""
    if not source.exists():
        return
    if not target.exists():
        source.rename(target)
    elif source.is_dir() and target.is_dir():
        for each in list(source.iterdir()):
            _add_folder(each, target / each.name)
    elif source.is_file() and source.name.endswith(thermal_log.SUFFIX):  # one day, in two parts
        lines = dict.fromkeys(source.read_bytes().splitlines() + target.read_bytes().splitlines())
        write_whole(target, b"".join(line + b"\n" for line in lines), private=False)
