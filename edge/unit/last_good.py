"""Settings to watch on when unit.toml has a mistake: the last that worked, or else what can be understood."""

import copy
import logging
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from edge.config import Config, config_from
from edge.errors import FlamewatchError
from edge.incident.settings import ShapeSettings
from edge.notify.settings import UnusableSettings
from edge.record import Record
from edge.settings_file import SettingsError, naming, read_tables, read_text

_MOST_MISTAKES = 50
# Each of their keys has a safe default. Any other table is left out whole: half a mask could blind.
_KEY_BY_KEY = {"unit", "wide", "zoom", "mount", "detect", "evidence", "thermal", "web"}
_WHOLE_PICTURE = ShapeSettings(name="in place of a privacy area with a mistake", box=(0, 0, 1, 1))

log = logging.getLogger(__name__)


class SettingsInUse(NamedTuple):
    config: Config
    tables: dict[str, Any]
    trouble: str | None = None


class _LastGood(Record):
    tables: dict[str, Any] = Field({})


def read_settings(path: Path) -> SettingsInUse:
    with naming(path):
        tables = read_tables(path)
        return SettingsInUse(config_from(tables, path), tables)


def settings_to_start(path: Path) -> SettingsInUse:
    """Raises only if nothing names a camera."""
    try:
        return read_settings(path)
    except FlamewatchError as error:
        for what, tables in _fallbacks(path):
            with suppress(FlamewatchError, RecursionError):
                return SettingsInUse(_salvaged(tables, path), tables, f"{what}: {error}")
        raise


def remember(path: Path, settings: SettingsInUse) -> None:
    record = _LastGood(tables=settings.tables)
    try:
        if not settings.trouble and record.tables != _remembered(path):
            record.write(_file(path))
    except FlamewatchError as error:
        log.warning("These settings are not kept as the last that worked: %s", error)


def _file(path: Path) -> Path:
    """Not in `state_dir`, which the broken file may no longer name."""
    return Path(os.environ.get("STATE_DIRECTORY") or path.parent, f".{path.name}.last-good.json")


def _remembered(path: Path) -> dict[str, Any]:
    try:
        return _LastGood.read(_file(path)).tables
    except FlamewatchError:
        return {}


def _fallbacks(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "The unit runs on the last settings that worked, as far as they still do", _remembered(path)
    with suppress(FlamewatchError, RecursionError):
        yield "The unit runs without the settings that it cannot understand", _readable(read_text(path))


def _readable(text: str) -> dict[str, Any]:
    """Without the lines that are not TOML, and then without masks, which may have lost their limits."""
    lines = text.splitlines()
    for mistakes in range(_MOST_MISTAKES):
        try:
            return tomllib.loads("\n".join(lines)) | ({"mask": []} if mistakes else {})
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            del lines[int(line[1]) - 1 if line else -1]
    return {}


def _salvaged(tables: dict[str, Any], path: Path) -> Config:
    tables, unusable, changes = copy.deepcopy(tables), [], dict[str, Any]()
    for _ in range(_MOST_MISTAKES):
        try:
            config = config_from(tables, path)
        except SettingsError as error:
            if error.place[:1] == ("privacy",):
                changes["privacy"] = (_WHOLE_PICTURE,)
            if stand_in := _leave_out(tables, error):
                unusable.append(stand_in)
            continue
        channels = list(config.notify)
        for index, channel in reversed(unusable):
            channels.insert(index, channel)  # type: ignore[arg-type]
        return config.model_copy(update=changes | {"notify": tuple(channels)})
    raise FlamewatchError("too many mistakes")


def _leave_out(tables: dict[str, Any], error: SettingsError) -> tuple[int, UnusableSettings] | None:
    """Remove what is wrong. A channel leaves a stand-in, which keeps its place, name and backlog."""
    name, *rest = error.place
    if not isinstance(name, str) or name not in tables:
        raise error
    holder: Any = tables
    key: int | str = name
    if rest and isinstance(rest[0], int):
        holder, key = tables[name], rest.pop(0)
    table = holder[key]
    if isinstance(table, dict):
        inner = next((part for part in rest if part in table), None)
        if inner and (name in _KEY_BY_KEY or (name == "notify" and error.unknown_key)):
            del table[inner]
            return None
        if name == "wide" and "source" in table and table.keys() - {"source", "name"}:
            del table[next(each for each in reversed(table) if each not in ("source", "name"))]
            return None
    del holder[key]
    if name == "notify" and isinstance(key, int) and isinstance(table, dict):
        label = str(table.get("name") or table.get("kind") or "unusable")[:60]
        return key, UnusableSettings(name=label, why=str(error))
    return None
