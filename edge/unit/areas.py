"""The zones and masks in force: those of unit.toml, and those drawn at the console."""

import logging
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from edge.config import Config
from edge.errors import FlamewatchError
from edge.incident.manager import Areas
from edge.incident.settings import MAX_AREAS, MAX_MASKED, AreaSettings, masked_share
from edge.model.trouble import ReportTrouble
from edge.record import Record
from edge.region import Box

FILE_NAME = "areas.json"
_MARGIN = 0.25  # of the flame's size, as it wavers
_LEAST_MARGIN = 0.015

log = logging.getLogger(__name__)


class AreaKind(StrEnum):
    ZONE = "zone"
    MASK = "mask"


class _Drawn(AreaSettings):
    by: str
    added: datetime


class _AreasFile(Record):
    zone: tuple[_Drawn, ...] = ()
    mask: tuple[_Drawn, ...] = ()


def propose_mask(incident: int, seen: Box) -> AreaSettings:
    """A little larger than wherever the false alarm was seen."""
    box = seen.padded(*(max(_MARGIN * side, _LEAST_MARGIN) for side in (seen.width, seen.height)))
    sides = tuple(round(min(max(side, 0.0), 1.0), 4) for side in box)
    return AreaSettings(name=f"False alarm {incident}", box=sides)


class AreaBook:
    """`apply` gets each camera's areas whenever they change."""

    def __init__(
        self, config: Config, apply: Callable[[Mapping[str, Areas]], None], report: ReportTrouble
    ) -> None:
        self._path = config.unit.state_dir / FILE_NAME
        self._apply = apply
        self._report = report
        self._lock = threading.Lock()
        self._drawn = _AreasFile()
        try:
            self._drawn = _AreasFile.read(self._path)
        except FlamewatchError as error:
            report("areas.file", f"The zones and masks drawn at the console are not in use: {error}")
        self.configure(config)

    def configure(self, config: Config) -> None:
        with self._lock:
            self._config = config
            self._enforce()

    def describe(self, kind: AreaKind) -> list[dict[str, Any]]:
        """`by` and `added` are None for those of unit.toml."""
        return [
            {"name": each.name, "points": each.area().points}
            | {key: getattr(each, key, None) for key in ("by", "added")}
            for each in getattr(self._in_force, kind)
        ]

    def add(self, kind: AreaKind, area: AreaSettings, by: str) -> None:
        with self._lock:
            drawn = getattr(self._drawn, kind)
            others = (*drawn, *getattr(self._config, kind))
            if any(other.name == area.name for other in others):
                raise FlamewatchError(f"there is already a {kind} named {area.name!r}")
            if len(others) >= MAX_AREAS:
                raise FlamewatchError(f"there may be at most {MAX_AREAS} {kind}s")
            if kind is AreaKind.MASK and masked_share((*others, area)) > MAX_MASKED:
                raise FlamewatchError(
                    "the masks would cover the whole picture, so no fire could raise an alarm"
                )
            self._keep(kind, (*drawn, _Drawn(**dict(area), by=by, added=datetime.now(UTC))))
        log.warning("%r added the %s %r", by, kind, area.name)

    def remove(self, kind: AreaKind, name: str, by: str) -> None:
        with self._lock:
            drawn = getattr(self._drawn, kind)
            if all(each.name != name for each in drawn):
                raise FlamewatchError(f"no {kind} named {name!r} was drawn at the console")
            self._keep(kind, tuple(each for each in drawn if each.name != name))
        log.warning("%r removed the %s %r", by, kind, name)

    def _keep(self, kind: AreaKind, areas: tuple[_Drawn, ...]) -> None:
        drawn = self._drawn.model_copy(update={kind.value: areas})
        drawn.write(self._path)
        self._drawn = drawn
        self._report("areas.file", None)
        self._enforce()

    def _enforce(self) -> None:
        config = self._config
        # Among zones that hold a fire equally the first names it, so the small ones come first.
        zones = (*sorted(self._drawn.zone, key=lambda zone: zone.area().bounds.area), *config.zone)
        masks = (*self._drawn.mask, *config.mask)
        blinding = masked_share(masks) > MAX_MASKED
        message = (
            "With those of unit.toml the drawn masks would cover the whole picture, so they are not in use"
        )
        self._report("areas.masks", message if blinding else None)
        self._in_force = config.model_copy(update={"zone": zones, "mask": masks})
        areas = Areas(
            [each.area() for each in zones], [each.area() for each in (config.mask if blinding else masks)]
        )
        self._apply(dict.fromkeys(config.cameras, areas))
