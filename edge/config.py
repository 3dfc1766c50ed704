"""unit.toml: its tables, and reading it with one clear line for whatever is wrong."""

import difflib
import os
import re
import socket
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from edge.capture.settings import CameraSettings, WideSettings
from edge.choices import Sensitivity
from edge.errors import FlamewatchError
from edge.incident.settings import MAX_AREAS, AreaSettings, masked_share
from edge.notify.settings import ChannelSettings
from edge.ptz.settings import MountSettings, PtzSettings
from edge.runtime.settings import WebSettings
from edge.section import Section
from edge.store.settings import EvidenceSettings
from edge.thermal.settings import ThermalSettings

MAX_BYTES = 1_000_000
MAX_MASKED = 0.95
CREDENTIAL = "credential:"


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
    web: WebSettings | None = None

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


def load_config(path: Path) -> Config:
    """Relative paths in the file start from its folder."""
    folder = path.absolute().parent
    try:
        tables = _with_credentials(_read(path), folder)
        config: Config = _anchored(Config.model_validate(tables, context={"folder": folder}), folder)
        return config.model_copy(update={"ptz": config.ptz.resolved(folder)}) if config.ptz else config
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and the misspelling is the cause.
        first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        problem = _explain(first)
    except RecursionError:
        problem = "its values are nested too deeply"
    except FlamewatchError as error:
        problem = str(error)
    raise FlamewatchError(f"{path}: {problem}")


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise FlamewatchError(f"larger than {MAX_BYTES // 10**6} MB")
        return tomllib.loads(text)
    except OSError as error:
        raise FlamewatchError(error.strerror) from None
    except UnicodeDecodeError:
        raise FlamewatchError("not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        hint = "; text goes in straight quotes, 'like this'" if re.search("value|string", str(error)) else ""
        raise FlamewatchError(f"not valid TOML: {error}{hint}") from None


def _with_credentials(value: Any, folder: Path, key: str = "") -> Any:
    """Replace each "credential:NAME" with what that file holds."""
    match value:
        case dict():
            return {name: _with_credentials(item, folder, name) for name, item in value.items()}
        case list():
            return [_with_credentials(item, folder, key) for item in value]
        case str() if value.startswith(CREDENTIAL):
            return _credential(value.removeprefix(CREDENTIAL), folder)
        case str() if key != "name" and re.search(r"[\x00-\x1f]", value):
            raise FlamewatchError(f"{key} holds a control character; put a backslash in 'single quotes'")
    return value


def _credential(name: str, folder: Path) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise FlamewatchError("a credential's name is a plain file name, as in credential:camera")
    path = folder / "credentials" / name
    if loaded := os.environ.get("CREDENTIALS_DIRECTORY"):
        # systemd's copies date from the start, so the file itself comes first: a reload should see a change.
        places = path, Path(loaded, f"flamewatch_{name}"), Path(loaded, name)
        path = next((place for place in places if os.access(place, os.R_OK)), path)
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        raise FlamewatchError(f"credential {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise FlamewatchError(f"credential {path}: not UTF-8 text") from None


def _anchored(value: Any, folder: Path) -> Any:
    match value:
        case Path():
            return folder / value
        case Section():
            return value.model_copy(update={name: _anchored(item, folder) for name, item in value})
        case tuple():
            return tuple(_anchored(item, folder) for item in value)
    return value


def _explain(error: ErrorDetails) -> str:
    place, table = _locate(error["loc"])
    match error["type"]:
        case "extra_forbidden":
            problem = f"unknown key; {_suggest(str(error['loc'][-1]), table)}"
        case "missing":
            problem = "is required"
        case "union_tag_not_found":
            problem = "kind is required"
        case "union_tag_invalid":
            problem = f"kind should be one of {error['ctx']['expected_tags']}"
        case "string_type":
            problem = "should be text in quotes"
        case "tuple_type" if len(error["loc"]) == 1:
            problem = f"write each one under [[{error['loc'][0]}]], with two brackets"
        case "model_type" | "model_attributes_type":
            problem = "should be a table of keys under a heading"
        case _:
            problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{place}: {problem}" if place else problem


def _locate(loc: tuple[int | str, ...]) -> tuple[str, type[Section]]:
    """Name a place as the file does, such as "[[notify]] 2, url", and give the table it is in."""
    if not loc:
        return "", Config
    name, *rest = loc
    field = Config.model_fields.get(str(name))
    if field is None:
        return repr(name), Config
    place, tables = f"[{name}]", list(_sections(field.annotation))
    if rest and isinstance(rest[0], int):
        place = f"[[{name}]] {int(rest.pop(0)) + 1}"
    if rest and len(tables) > 1:
        kind = rest.pop(0)
        tables = [table for table in tables if kind in get_args(table.model_fields["kind"].annotation)]
    key = str(rest[0]) if rest else ""
    return f"{place} {key if key.isprintable() else repr(key)}".strip(), tables[0]


def _sections(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for part in get_args(annotation):
        yield from _sections(part)


def _suggest(key: str, table: type[Section]) -> str:
    homes = [
        f"[{name}]"
        for name, field in Config.model_fields.items()
        if any(key in section.model_fields for section in _sections(field.annotation))
    ]
    if close := difflib.get_close_matches(
        key.lower(), table.model_fields, n=1, cutoff=0.75 if homes else 0.5
    ):
        return f"did you mean {close[0]}?"
    return (
        f"it belongs under {' or '.join(homes)}" if homes else f"known here: {', '.join(table.model_fields)}"
    )
