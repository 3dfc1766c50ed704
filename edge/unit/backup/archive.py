"""The backup's format: a ZIP with a manifest, and the few kinds of name that may be in it."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from edge.capture.tamper import REFERENCE_FILE
from edge.config import Config
from edge.errors import FlamewatchError
from edge.model.wire import Text, Time
from edge.ptz import calibration_file
from edge.store import database, evidence, held, negatives
from edge.thermal import log as thermal_log
from edge.unit import areas, drill_results, site_memory_file
from edge.unit.camera_folders import address_digest
from edge.web import accounts, tls

VERSION = 1
MANIFEST = "backup.json"
SETTINGS = "unit.toml"
MAX_FILES = 1_000_000
_MAX_SMALL_FILE = 16_000_000  # the manifest, settings, users and a view's files

# What a state folder holds. The rest is made anew: sessions, the socket, the checkpoint and so on.
VIEW_FILES = {
    areas.FILE_NAME: "drawn areas",
    site_memory_file.FILE_NAME: "site memory",
    REFERENCE_FILE: "stored view",
    calibration_file.FILE_NAME: "calibration",
}
UNIT_FILES = (accounts.FILE_NAME, drill_results.FILE_NAME, tls.FILE_NAME)
FOLDERS = (evidence.ROOT.parts[0], held.FOLDER.parts[0], negatives.FOLDER, thermal_log.FOLDER)

_PART = r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,200}"
BESIDE_SETTINGS = re.compile(r"credentials/\w[\w.-]*|\w[\w.-]*\.(toml|pem|crt|cer|key)")
_SMALL = re.compile(
    rf"{re.escape(MANIFEST)}|settings/({BESIDE_SETTINGS.pattern})"
    rf"|state/({'|'.join(map(re.escape, UNIT_FILES))})"
    rf"|views/[0-9]{{1,4}}/({'|'.join(map(re.escape, VIEW_FILES))})"
)
LARGE = re.compile(rf"state/({re.escape(database.FILE_NAME)}|({'|'.join(FOLDERS)})(/{_PART}){{1,3}})")


class BackedUpCamera(BaseModel):
    name: Text
    source: Text  # a digest, without the login
    rotate: int


class Manifest(BaseModel):
    version: int = VERSION
    flamewatch: Text
    made: Time
    unit: Text
    cameras: list[BackedUpCamera] = Field(max_length=10_000)  # each has the folder views/INDEX
    head: Text
    files: int  # but for the manifest


class _Versioned(BaseModel):
    version: int


def head_digest(config: Config) -> str:
    """A calibration holds for one zoom camera on one head."""
    zoom, ptz = config.zoom, config.ptz
    return f"{zoom and address_digest(zoom.address())} {ptz and address_digest(f'{ptz.port} {ptz.address}')}"


class Archive:
    """Opening it checks the names and sizes, and `extract` the content."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._zip = zipfile.ZipFile(path)
        try:
            self.manifest = self._checked_manifest()
        except BaseException:
            self._zip.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def size(self) -> int:
        return sum(member.file_size for member in self._zip.infolist())

    def extract(self, prefix: str, folder: Path) -> None:
        """As plain files for their owner alone, whatever the archive says they are."""
        for member in self._zip.infolist():
            if member.filename.startswith(prefix):
                file = folder / member.filename
                try:
                    file.parent.mkdir(0o700, parents=True, exist_ok=True)
                    file.touch(0o600, exist_ok=False)
                except (FileExistsError, NotADirectoryError):
                    raise self._refusal(f"it holds {member.filename!r} twice") from None
                with file.open("wb") as copy:
                    copy.writelines(self._chunks(member))

    def _chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        with self._reading(), self._zip.open(member) as content:
            while chunk := content.read(2**18):
                yield chunk

    def _checked_manifest(self) -> Manifest:
        members = self._zip.infolist()
        if MANIFEST not in self._zip.NameToInfo or self._zip.getinfo(MANIFEST).file_size > _MAX_SMALL_FILE:
            raise self._refusal(f"it has no {MANIFEST}, so `flamewatch backup` did not make it")
        for member in members:
            # Python unpacks the other methods without a limit on memory.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise self._refusal("it was packed again in another way")
        content = b"".join(self._chunks(self._zip.getinfo(MANIFEST)))
        try:
            if (version := _Versioned.model_validate_json(content).version) != VERSION:
                raise self._refusal(f"it has format {version}, and the newest known is {VERSION}")
            manifest = Manifest.model_validate_json(content)
        except ValidationError:
            raise self._refusal(f"its {MANIFEST} is damaged") from None
        for member in members:
            small = _SMALL.fullmatch(member.filename) and member.file_size <= _MAX_SMALL_FILE
            if not (small or LARGE.fullmatch(member.filename)):
                raise self._refusal(f"no backup holds a file like {member.filename[:200]!r}")
        if len(members) - 1 != manifest.files or manifest.files > MAX_FILES:
            raise self._refusal(
                f"it holds {len(members) - 1} files, and not the {manifest.files} that it should"
            )
        return manifest

    def _refusal(self, why: str) -> FlamewatchError:
        return FlamewatchError(f"{self.path} cannot be restored: {why}")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._refusal(error.strerror or "it is damaged") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
            raise self._refusal("it is damaged, cut short, or not a backup") from None
