"""The tables of unit.toml."""

import os
import socket
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field

from edge.capture.settings import CameraSettings, WideSettings
from edge.choices import Sensitivity
from edge.errors import FlamewatchError
from edge.incident.settings import (
    MAX_AREAS,
    MAX_MASKED,
    AreaSettings,
    ShapeSettings,
    ZoneSettings,
    masked_share,
)
from edge.model.trouble import DEFAULT_CAMERA
from edge.notify.settings import ChannelSettings
from edge.ptz.settings import MountSettings, PtzSettings
from edge.section import Section
from edge.settings_file import SettingsError, naming, read_tables, settings_from
from edge.store.settings import EvidenceSettings
from edge.thermal.settings import ThermalSettings
from edge.web.settings import ConsoleSettings

MAX_CAMERAS = 32

_Area = TypeVar("_Area", bound=ShapeSettings)


class UnitSettings(Section):
    name: str = Field(default_factory=socket.gethostname, min_length=1, max_length=100)
    """How the room knows this unit. By default, the host name."""
    state_dir: Path = Field(default_factory=lambda: Path(os.environ.get("STATE_DIRECTORY", "state")))
    """The [state folder](install.md#where-things-go). By default systemd's, or else `state`."""


class DetectSettings(Section):
    sensitivity: Sensitivity = Sensitivity.NORMAL
    """Higher [alarms sooner and more often](detector.md#confidence)."""
    models: Path | None = None
    """A folder from `flamewatch train`, in place of the shipped models."""


class WideCamera(WideSettings):
    name: str = Field(DEFAULT_CAMERA, min_length=1, max_length=60)
    """Events carry it as `camera`. For several cameras, write `[[wide]]` above each, with its own name."""
    number: int | None = Field(None, ge=1, le=MAX_CAMERAS)
    """For its DC-09 zone and Modbus addresses. By default its position, so set it before you reorder
    cameras."""
    sensitivity: Sensitivity | None = None
    """In place of that of `[detect]`."""
    mount: MountSettings | None = None
    """A `[wide.mount]` table, with the keys of [`[mount]`](#mount)."""


class Config(Section):
    unit: UnitSettings = Field(default_factory=UnitSettings)
    wide: WideCamera
    zoom: CameraSettings | None = None
    ptz: PtzSettings | None = None
    mount: MountSettings = MountSettings.model_construct()
    detect: DetectSettings = DetectSettings()
    zone: tuple[ZoneSettings, ...] = Field((), max_length=MAX_AREAS * MAX_CAMERAS)
    mask: tuple[AreaSettings, ...] = Field((), max_length=MAX_AREAS * MAX_CAMERAS)
    privacy: tuple[ShapeSettings, ...] = Field((), max_length=MAX_AREAS * MAX_CAMERAS)
    notify: tuple[ChannelSettings, ...] = ()
    evidence: EvidenceSettings = EvidenceSettings.model_construct()
    thermal: ThermalSettings = ThermalSettings.model_construct()
    web: ConsoleSettings | None = None

    @property
    def cameras(self) -> dict[str, WideCamera]:
        return {camera.name: camera for camera in self._wide()}

    def camera(self, name: str | None) -> WideCamera:
        """It needs no naming if there is only one."""
        cameras = self.cameras
        if camera := cameras.get(name or "") or (not name and len(cameras) == 1 and self._wide()[0]):
            return camera
        known = ", ".join(map(repr, cameras))
        raise FlamewatchError(
            f"no camera is named {name!r}: there are {known}" if name else f"name the camera: {known}"
        )

    def number_of(self, camera: str) -> int:
        return self.cameras[camera].number or list(self.cameras).index(camera) + 1

    def mount_of(self, camera: str) -> MountSettings:
        return self.cameras[camera].mount or self.mount

    def sensitivity_of(self, camera: str) -> Sensitivity:
        return self.cameras[camera].sensitivity or self.detect.sensitivity

    def areas_of(self, camera: str, areas: Iterable[_Area]) -> tuple[_Area, ...]:
        return tuple(area for area in areas if area.camera in (None, camera))

    def _wide(self) -> tuple[WideCamera, ...]:
        return (self.wide,)

    def check_across_tables(self) -> None:
        wide = self._wide()
        for index, camera in enumerate(wide):
            earlier = [(other.name, other.number or at + 1) for at, other in enumerate(wide[:index])]
            if camera.name in dict(earlier):
                raise _mistake("wide", index, f"two are named {camera.name!r}; give each its own name")
            if (number := camera.number or index + 1) in dict(earlier).values():
                raise _mistake("wide", index, f"two have the number {number}")
        if dict(self.mount) != dict(MountSettings.model_construct()) and (len(wide) > 1 or wide[0].mount):
            raise SettingsError(
                "[mount]: write each camera's own as [wide.mount], below its table", ("mount",)
            )
        for table, areas in (("zone", self.zone), ("mask", self.mask), ("privacy", self.privacy)):
            names: dict[str, list[str]] = defaultdict(list)
            for index, area in enumerate(areas):
                try:
                    taken = names[self.camera(area.camera).name]
                except FlamewatchError as error:
                    raise _mistake(table, index, f"camera: {error}") from None
                if area.name in taken:
                    raise _mistake(table, index, f"two are named {area.name!r}")
                if len(taken) >= MAX_AREAS:
                    raise _mistake(table, index, f"a camera may have at most {MAX_AREAS}")
                taken.append(area.name)
        for index, channel in enumerate(self.notify):
            if (
                channel.kind == "webhook"
                and channel.camera_ids
                and channel.camera_ids.keys() != self.cameras.keys()
            ):
                raise _mistake("notify", index, f"camera_ids must list {', '.join(map(repr, self.cameras))}")
        if any(masked_share(self.areas_of(camera, self.mask)) > MAX_MASKED for camera in self.cameras):
            raise SettingsError(
                "the masks cover the whole picture, so no fire could raise an alarm", ("mask",)
            )


class _SeveralCameras(Config):
    wide: tuple[WideCamera, ...] = Field(min_length=1, max_length=MAX_CAMERAS)  # type: ignore[assignment]

    def _wide(self) -> tuple[WideCamera, ...]:
        return self.wide


def _mistake(table: str, index: int, problem: str) -> SettingsError:
    return SettingsError(f"[[{table}]] {index + 1}: {problem}", (table, index))


def config_from(tables: dict[str, Any], path: Path) -> Config:
    folder = path.absolute().parent
    config = settings_from(
        _SeveralCameras if isinstance(tables.get("wide"), list) else Config, tables, folder
    )
    config.check_across_tables()
    try:
        return config.model_copy(update={"ptz": config.ptz and config.ptz.resolved(folder)})
    except FlamewatchError as error:
        raise SettingsError(str(error), ("ptz",)) from None


def load_config(path: Path) -> Config:
    with naming(path):
        return config_from(read_tables(path), path)
