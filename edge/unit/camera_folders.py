"""Where each wide camera keeps what belongs to its view: drawn areas, the stored view and the calibration."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from pydantic import Field

from edge.capture.settings import CameraSettings
from edge.config import Config, WideCamera
from edge.errors import FlamewatchError
from edge.record import Record
from edge.section import Section

FILE_NAME = "cameras.json"
_FIRST = "."  # the state folder itself


class KnownCamera(Section):
    name: str
    source: str  # a digest, without the login
    folder: str = Field(pattern=r"^(\.|cameras/\d+)$")


class KnownCameras(Record):
    cameras: tuple[KnownCamera, ...] = ()


def source_digest(camera: CameraSettings) -> str:
    return address_digest(camera.address())


def address_digest(address: str) -> str:
    return hashlib.sha256(re.sub(r"//.*@", "//", address).encode()).hexdigest()[:16]


def match_cameras(olds: Sequence[tuple[str, str]], config: Config) -> dict[int, WideCamera]:
    """Which camera each earlier one, given by its name and source digest, has become. By its index."""
    matches, free = dict[int, WideCamera](), config.cameras
    for by_name, by_source in ((True, True), (False, True), (True, False)):
        for index, (name, source) in enumerate(olds):
            named = (each for each in free.values() if each.name == name or not by_name)
            camera = next((each for each in named if source_digest(each) == source or not by_source), None)
            if camera and index not in matches:
                matches[index] = free.pop(camera.name)
    return matches


def camera_folders(config: Config) -> dict[str, Path]:
    folders, news = find_folders(config)
    with suppress(FlamewatchError):  # the store reports a bad disk, and the same choice is made again
        if news:
            news.write(config.unit.state_dir / FILE_NAME)
    return folders


def find_folders(config: Config) -> tuple[dict[str, Path], KnownCameras | None]:
    """A folder follows its camera through a new name or a new source, and never through a new position."""
    file, known = config.unit.state_dir / FILE_NAME, KnownCameras()
    with suppress(FlamewatchError):
        known = KnownCameras.read(file)
    sources = {name: source_digest(camera) for name, camera in config.cameras.items()}
    matches = match_cameras([(old.name, old.source) for old in known.cameras], config)
    folders = {camera.name: known.cameras[index].folder for index, camera in matches.items()}
    free = [old for index, old in enumerate(known.cameras) if index not in matches]
    taken = {old.folder for old in known.cameras}
    fresh = (folder for n in count(1) if (folder := f"cameras/{n}" if n > 1 else _FIRST) not in taken)
    now = [
        KnownCamera(name=name, source=source, folder=folders.get(name) or next(fresh))
        for name, source in sources.items()
    ]
    news = KnownCameras(cameras=(*now, *free)) if (*now, *free) != known.cameras else None
    return {each.name: config.unit.state_dir / each.folder for each in now}, news
