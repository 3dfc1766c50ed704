"""Restoring a backup. All of it is unpacked and checked first, and the unit moves it in as it starts."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from edge.config import Config, config_from, load_config
from edge.errors import FlamewatchError
from edge.files import lock_folder, write_whole
from edge.model.event_type import EventType
from edge.model.wording import audit_event
from edge.settings_file import read_tables, with_credentials
from edge.store import database
from edge.store.evidence import Evidence, is_cramped
from edge.store.merge import Ended, bring_up_to_date, open_foreign
from edge.store.retention import spare_unrecorded
from edge.store.snapshot import DamagedHistory, snapshot
from edge.unit.backup.archive import SETTINGS, Archive
from edge.unit.backup.staged import STAGED, Plan, move_in
from edge.unit.backup.views import Cameras, sort_views
from edge.unit.camera_folders import find_folders
from edge.unit.control_socket import NotRunning, ask
from edge.unit.last_good import settings_to_start
from edge.web.accounts import Accounts

_RESTART_S = 120.0


def restore(source: Path, path: Path, with_settings: bool, cameras: Cameras, by: str) -> list[str]:
    """`path` is unit.toml, which is restored too if there is none. Returns what to tell the user."""
    with_settings |= not path.exists()
    try:
        with Archive(source) as archive, tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
            archive.extract("settings/", Path(scratch))
            settings = Path(scratch, "settings")
            config = _restored_config(settings, path) if with_settings else settings_to_start(path).config
            state_dir = config.unit.state_dir
            with _as_owner_of(state_dir):
                staging = stack.enter_context(_staging(state_dir))
                plan, said = _stage(archive, staging, config, cameras, by)
                running = _may_restart(state_dir)
                if not running:
                    stack.enter_context(lock_folder(state_dir, "unit or room"))
            said += _put_settings(settings, path, plan, with_settings)
            with _as_owner_of(state_dir):
                plan.write(staging / Plan.FILE_NAME)
                os.sync()  # the unit must not move in files that a power cut would empty
                staging.rename(state_dir / STAGED)
                if running:
                    said += _restart(state_dir)
                else:
                    move_in(config)
                if (state_dir / plan.replaced).exists():
                    said.append(f"The files that it replaced are in {state_dir / plan.replaced}.")
    except OSError as error:
        raise FlamewatchError(f"cannot restore: {error.filename or source}: {error.strerror}") from None
    return said


def _restored_config(settings: Path, path: Path) -> Config:
    """As it will be once its files are in their place."""
    if not (settings / SETTINGS).exists():
        raise FlamewatchError(f"the backup has no settings: write {path}, and restore without --settings")
    if not os.access(path.absolute().parent, os.W_OK):
        raise FlamewatchError(f"cannot write the settings in {path.absolute().parent}")
    try:
        load_config(settings / SETTINGS)
    except FlamewatchError as error:
        why = str(error).removeprefix(f"{settings}/")
        raise FlamewatchError(
            f"the backup's settings cannot be used here, so write your own: {why}"
        ) from None
    tables = with_credentials(read_tables(settings / SETTINGS), settings, ())
    tables.get("ptz", {}).pop("profile", None)  # it would be looked for at once
    return config_from(tables, path)


def _stage(
    archive: Archive, staging: Path, config: Config, cameras: Cameras, by: str
) -> tuple[Plan, list[str]]:
    state_dir, manifest, now = config.unit.state_dir, archive.manifest, datetime.now(UTC)
    if is_cramped(state_dir, archive.size()):
        raise FlamewatchError(f"{state_dir} has no room for the {archive.size() / 1e6:.0f} MB in the backup")
    for part in ("state/", "views/"):
        archive.extract(part, staging)
    (state := staging / "state").mkdir(exist_ok=True)
    users = [account.name for account in Accounts(state).load().all()]
    views, about_views = sort_views(manifest, staging / "views", config, find_folders(config)[0], cameras)

    own_media = Evidence(state_dir)
    about = f"the backup of {manifest.unit!r} made on {manifest.made:%Y-%m-%d at %H:%M} UTC"
    said = [f"Restored {about}, by Flamewatch {manifest.flamewatch}."]
    try:
        own = staging / "own.db" if snapshot(state_dir, staging / "own.db") else None
    except DamagedHistory:
        own = None
        said.append("The unit's own history was damaged, so only the backup's is kept.")
    try:
        with closing((restored := open_foreign(state / database.FILE_NAME)).connection):
            ended = bring_up_to_date(restored, own, config.unit.name, by, now)
            with restored.connection:
                spare_unrecorded(restored, own_media.incident_ids())
                restored.add(
                    audit_event(EventType.RESTORED, config.unit.name, now, f"Restore of {about}", by)
                )
    except (sqlite3.Error, FlamewatchError) as error:
        raise FlamewatchError(f"{archive.path} cannot be restored: its history: {error}") from None
    if (size := max(Evidence(state).size, own_media.size) / 1e6) > config.evidence.quota_mb:
        said.append(f"The media take {size:.0f} MB: raise quota_mb, or the next alarm displaces some.")
    said += [*about_views, *_endings(ended)]
    said += [f"The users are now the backup's: {', '.join(users)}."] * bool(users)
    return Plan(views=views, merge=bool(own), replaced=f"replaced-{now:%Y%m%dT%H%M%S.%f}"), said


def _endings(ended: Ended) -> Iterator[str]:
    if ended.incidents:
        yield f"Incidents that were open then are reset: {', '.join(map(str, ended.incidents))}."
    if ended.pauses:
        yield f"Pauses that were on then are over: {', '.join(ended.pauses)}."
    if ended.undelivered:
        yield f"Events that were waiting then stay in the history, and are not sent: {ended.undelivered}."


def _put_settings(settings: Path, path: Path, plan: Plan, wanted: bool) -> list[str]:
    if not wanted:
        differ = (settings / SETTINGS).exists() and (settings / SETTINGS).read_bytes() != path.read_bytes()
        return [f"{path} stays as it is. The backup's settings differ: --settings restores them."] * differ
    model, said = (path if path.exists() else path.absolute().parent).stat(), []
    # The service may read them through a group, which must be one that they were already shared with.
    shared = model.st_mode & 0o040 and not model.st_mode & 0o004
    for file in sorted(each for each in settings.rglob("*") if each.is_file()):
        target = path if file == settings / SETTINGS else path.parent / file.relative_to(settings)
        if target.exists():
            if target.read_bytes() == file.read_bytes():
                continue
            target.rename(old := target.with_name(f"{target.name}.{plan.replaced}"))
            said.append(f"What was in {target} is now in {old.name}.")
        write_whole(target, file.read_bytes())
        with suppress(PermissionError):
            os.chown(target, model.st_uid, model.st_gid)
            target.chmod(0o640 if shared else 0o600)
    return [f"Restored the settings to {path}. Check their zones and masks if a camera has moved.", *said]


def _may_restart(state_dir: Path) -> bool:
    """Whether a unit is running. It refuses while a fire burns."""
    try:
        ask(state_dir, {"action": "restart", "now": False}, 15)
    except NotRunning:
        return False
    return True


def _restart(state_dir: Path) -> list[str]:
    with suppress(FlamewatchError):  # it may be gone before it answers
        ask(state_dir, {"action": "restart", "now": True}, 15)
    deadline = time.monotonic() + _RESTART_S
    while (state_dir / STAGED).exists():
        if time.monotonic() > deadline:
            raise FlamewatchError("the unit has not taken the restore in: see its troubles, and restart it")
        time.sleep(0.1)
    return ["The unit has restarted with it."]


@contextmanager
def _staging(state_dir: Path) -> Iterator[Path]:
    """A folder that is gone afterwards, unless it has been renamed."""
    new, staging = not state_dir.exists(), state_dir / f"{STAGED}.part"
    state_dir.mkdir(0o700, parents=True, exist_ok=True)
    staging.mkdir(0o700, exist_ok=True)
    with lock_folder(staging, "restore"):
        try:
            if (state_dir / STAGED).exists():
                raise FlamewatchError(
                    f"an earlier restore waits in {state_dir / STAGED}: restart the unit, or delete it"
                )
            for left in staging.iterdir():  # by one that was killed
                shutil.rmtree(left) if left.is_dir() else left.unlink()
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            if new and not any(state_dir.iterdir()):
                state_dir.rmdir()


@contextmanager
def _as_owner_of(folder: Path) -> Iterator[None]:
    """Root, who may write the settings, must not leave files that the service cannot."""
    if os.geteuid() or not folder.exists():
        yield
        return
    group, owner = os.getegid(), folder.stat()
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
