"""Making a backup, beside the running unit or without one."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edge.config import Config
from edge.errors import FlamewatchError
from edge.files import writing_whole
from edge.settings_file import CREDENTIAL
from edge.store import database
from edge.store.snapshot import snapshot
from edge.unit.backup import archive
from edge.unit.backup.archive import BackedUpCamera, Manifest
from edge.unit.camera_folders import FILE_NAME, KnownCamera, KnownCameras, source_digest
from edge.unit.control_socket import ask
from edge.unit.last_good import settings_to_start
from edge.version import version

_PACKED_ALREADY = (".jpg", ".mp4", ".npz")


def back_up(out: Path, path: Path, with_settings: bool, by: str) -> list[str]:
    """`path` is unit.toml. Returns what to tell the user."""
    config, tables, trouble = settings_to_start(path)
    state_dir, cameras = config.unit.state_dir, _cameras(config)
    if out.suffix.lower() != ".zip":
        raise FlamewatchError(f"{out}: the name must end in .zip")
    if out.resolve().is_relative_to(state_dir.resolve()):
        raise FlamewatchError(f"{out}: a backup in the state folder would be lost with it")
    settings = dict(_settings_files(path, tables)) if with_settings else {}
    with (
        writing_whole(out) as file,
        tempfile.TemporaryDirectory(dir=out.parent) as scratch,  # /tmp may be memory
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed,
    ):
        if has_history := snapshot(state_dir, copy := Path(scratch, database.FILE_NAME)):
            packed.write(copy, f"state/{copy.name}")
            copy.unlink()
        for name, source in settings.items():
            _pack(packed, source, f"settings/{name}")
        for name, source in _state_files(state_dir, cameras):
            _pack(packed, source, name)
        rotations = {name: camera.rotate for name, camera in config.cameras.items()}
        manifest = Manifest(
            flamewatch=version(),
            made=datetime.now(UTC),
            unit=config.unit.name,
            cameras=[
                BackedUpCamera(name=each.name, source=each.source, rotate=rotations.get(each.name, 0))
                for each in cameras
            ],
            head=archive.head_digest(config),
            files=len(packed.infolist()),
        )
        packed.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
    with suppress(FlamewatchError):  # a stopped unit's folder is left exactly as it is
        ask(state_dir, {"action": "backed up", "by": by}, 5)

    said = [f"Wrote {manifest.files} files, {out.stat().st_size / 1e6:.1f} MB, to {out}."]
    said += [f"It has no history, as there is none in {state_dir}."] * (not has_history)
    secrets = "the users' password hashes and the console's key"
    if with_settings:
        secrets = f"the settings with their passwords ({', '.join(settings)}), {secrets}"
        said += [f"The settings in it have a mistake. {trouble}"] * bool(trouble)
    said += [f"Copy the models in {config.detect.models} yourself."] * bool(config.detect.models)
    return [*said, f"It holds {secrets}. It is not encrypted, and only its owner may read it: keep it so."]


def _pack(packed: zipfile.ZipFile, file: Path, name: str) -> None:
    try:
        packed.write(file, name, zipfile.ZIP_STORED if file.suffix in _PACKED_ALREADY else None)
    except FileNotFoundError:
        pass  # there is none, or the quota has just taken it
    except PermissionError as error:
        raise FlamewatchError(f"cannot read {file}: {error.strerror}") from None


def _cameras(config: Config) -> tuple[KnownCamera, ...]:
    """Also those that have been taken out of the settings, and may come back."""
    first = next(iter(config.cameras.values()))
    known = KnownCameras.read(config.unit.state_dir / FILE_NAME).cameras
    return known or (KnownCamera(name=first.name, source=source_digest(first), folder="."),)


def _state_files(state_dir: Path, cameras: tuple[KnownCamera, ...]) -> Iterator[tuple[str, Path]]:
    yield from ((f"state/{name}", state_dir / name) for name in archive.UNIT_FILES)
    for index, camera in enumerate(cameras):
        yield from (
            (f"views/{index}/{name}", state_dir / camera.folder / name) for name in archive.VIEW_FILES
        )
    for folder in archive.FOLDERS:
        for file in (state_dir / folder).rglob("*"):
            name = f"state/{file.relative_to(state_dir)}"
            if archive.LARGE.fullmatch(name) and file.suffix != ".part" and file.is_file():
                yield name, file


def _settings_files(path: Path, tables: dict[str, Any]) -> Iterator[tuple[str, Path]]:
    """With the credentials, certificates and head profile that they name in their own folder."""
    yield archive.SETTINGS, path
    for text in _texts(tables):
        name = text.replace(CREDENTIAL, "credentials/", 1)
        if archive.BESIDE_SETTINGS.fullmatch(name) and (path.parent / name).is_file():
            yield name, path.parent / name


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
