"""The tables of unit.toml."""

import os
import socket
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from edge.capture.settings import CameraSettings, WideSettings
from edge.choices import Sensitivity
from edge.errors import FlamewatchError
from edge.incident.settings import MAX_AREAS, MAX_MASKED, AreaSettings, masked_share
from edge.model.trouble import DEFAULT_CAMERA
from edge.notify.settings import ChannelSettings
from edge.ptz.settings import MountSettings, PtzSettings
from edge.section import Section
from edge.settings_file import SettingsError, naming, read_tables, settings_from
from edge.store.settings import EvidenceSettings
from edge.thermal.settings import ThermalSettings
from edge.web.settings import ConsoleSettings


class UnitSettings(Section):
    name: str = Field(default_factory=socket.gethostname, min_length=1, max_length=100)
    state_dir: Path = Field(default_factory=lambda: Path(os.environ.get("STATE_DIRECTORY", "state")))


class DetectSettings(Section):
    sensitivity: Sensitivity = Sensitivity.NORMAL
    models: Path | None = None


class Config(Section):
    unit: UnitSettings = Field(default_factory=UnitSettings)
    wide: WideSettings
    zoom: CameraSettings | None = None
    ptz: PtzSettings | None = None
    mount: MountSettings = MountSettings.model_construct()
    detect: DetectSettings = DetectSettings()
    zone: tuple[AreaSettings, ...] = Field((), max_length=MAX_AREAS)
    mask: tuple[AreaSettings, ...] = Field((), max_length=MAX_AREAS)
    notify: tuple[ChannelSettings, ...] = ()
    evidence: EvidenceSettings = EvidenceSettings.model_construct()
    thermal: ThermalSettings = ThermalSettings.model_construct()
    web: ConsoleSettings | None = None

    @field_validator("zone", "mask")
    @classmethod
    def _check_names(cls, areas: tuple[AreaSettings, ...]) -> tuple[AreaSettings, ...]:
        names = [area.name for area in areas]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two are named {twice!r}")
        return areas

    @model_validator(mode="after")
    def _check_masks(self) -> Self:
        if masked_share(self.mask) > MAX_MASKED:
            raise ValueError("the masks cover the whole picture, so no fire could raise an alarm")
        return self

    @property
    def cameras(self) -> dict[str, WideSettings]:
        return {DEFAULT_CAMERA: self.wide}


def config_from(tables: dict[str, Any], path: Path) -> Config:
    folder = path.absolute().parent
    config = settings_from(Config, tables, folder)
    try:
        return config.model_copy(update={"ptz": config.ptz and config.ptz.resolved(folder)})
    except FlamewatchError as error:
        raise SettingsError(str(error), ("ptz",)) from None


def load_config(path: Path) -> Config:
    with naming(path):
        return config_from(read_tables(path), path)
