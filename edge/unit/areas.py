"""One camera's zones and masks: those of unit.toml, and those drawn at the console."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from edge.choices import Sensitivity
from edge.config import Config
from edge.errors import FlamewatchError
from edge.incident.areas import Area, share_covered
from edge.incident.manager import Areas
from edge.incident.settings import MAX_AREAS, MAX_MASKED, AreaSettings, ZoneSettings, masked_share
from edge.model.trouble import ReportTrouble
from edge.record import Record
from edge.region import Box
from edge.schedule import in_hours

FILE_NAME = "areas.json"
_MARGIN = 0.25  # of the flame's size, as it wavers
_LEAST_MARGIN = 0.015
_IN_ZONE = 0.8  # of a region, for a zone to make it harder to alarm
_WATCHFULNESS = list(Sensitivity).index

log = logging.getLogger(__name__)


class AreaKind(StrEnum):
    ZONE = "zone"
    MASK = "mask"


class _Drawn(ZoneSettings):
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
    """`apply` gets the areas in force whenever they change. `local` gives the time, if it can be trusted."""

    def __init__(
        self,
        camera: str,
        folder: Path,
        apply: Callable[[Areas], None],
        local: Callable[[], datetime | None],
        report: ReportTrouble,
    ) -> None:
        self.scheduled = False
        self._camera = camera
        self._path = folder / FILE_NAME
        self._apply = apply
        self._local = local
        self._report = report
        self._writing = threading.Lock()
        self._enforcing = threading.Lock()  # apart, so that a schedule never waits for the disk
        self._drawn = _AreasFile()
        self._given: dict[AreaKind, tuple[AreaSettings, ...]] = dict.fromkeys(AreaKind, ())
        self._usual = Sensitivity.NORMAL
        self._sensitivities: list[tuple[Area, Sensitivity]] = []
        self._enforced: object = None
        try:
            self._drawn = _AreasFile.read(self._path)
        except FlamewatchError as error:
            report("areas.file", f"The zones and masks drawn at the console are not in use: {error}")

    def configure(self, config: Config) -> None:
        self._given = {kind: config.areas_of(self._camera, getattr(config, kind)) for kind in AreaKind}
        self._usual = config.sensitivity_of(self._camera)
        self._enforce()

    def follow_schedules(self) -> None:
        if self.scheduled:
            self._enforce()

    def sensitivity_at(self, box: Box) -> Sensitivity:
        """A zone raises it for whatever touches it, and lowers it only for what lies inside."""
        shares = [(share_covered(box, [zone]), level) for zone, level in self._sensitivities]
        inside = any(share >= _IN_ZONE for share, _ in shares)
        return max(
            [level for share, level in shares if share] + [self._usual] * (not inside), key=_WATCHFULNESS
        )

    def zone_names(self) -> tuple[str, ...]:
        return tuple(zone.name for zone in (*self._given[AreaKind.ZONE], *self._drawn.zone))

    def describe(self, kind: AreaKind) -> list[dict[str, Any]]:
        """`by` and `added` are None for those of unit.toml."""
        return [
            {"name": each.name, "points": each.area().points, "in_hours": self._applies(each)}
            | {key: getattr(each, key, None) for key in ("hours", "sensitivity", "by", "added")}
            for each in self.all(kind)
        ]

    def add(self, kind: AreaKind, area: AreaSettings, by: str, replaces: str | None = None) -> None:
        with self._writing:
            kept = getattr(self._drawn, kind) if replaces is None else self._without(kind, replaces)
            others = (*kept, *self._given[kind])
            if any(other.name == area.name for other in others):
                raise FlamewatchError(f"there is already a {kind} named {area.name!r}")
            if len(others) >= MAX_AREAS:
                raise FlamewatchError(f"there may be at most {MAX_AREAS} {kind}s")
            if kind is AreaKind.MASK and masked_share((*others, area)) > MAX_MASKED:
                raise FlamewatchError(
                    "the masks would cover the whole picture, so no fire could raise an alarm"
                )
            drawn = _Drawn.model_validate(dict(area) | {"camera": None, "by": by, "added": datetime.now(UTC)})
            self._keep(kind, (*kept, drawn))
        log.warning("%r drew the %s %r", by, kind, area.name)

    def remove(self, kind: AreaKind, name: str, by: str) -> None:
        with self._writing:
            self._keep(kind, self._without(kind, name))
        log.warning("%r removed the %s %r", by, kind, name)

    def _without(self, kind: AreaKind, name: str) -> tuple[_Drawn, ...]:
        drawn = getattr(self._drawn, kind)
        if all(each.name != name for each in drawn):
            raise FlamewatchError(f"no {kind} named {name!r} was drawn at the console")
        return tuple(each for each in drawn if each.name != name)

    def all(self, kind: AreaKind) -> tuple[AreaSettings, ...]:
        return (*getattr(self._drawn, kind), *self._given[kind])

    def _applies(self, area: AreaSettings) -> bool:
        return not area.hours or in_hours(area.hours, self._local())

    def _keep(self, kind: AreaKind, areas: tuple[_Drawn, ...]) -> None:
        drawn = self._drawn.model_copy(update={kind.value: areas})
        drawn.write(self._path)
        self._drawn = drawn
        self._report("areas.file", None)
        self._enforce()

    def _enforce(self) -> None:
        with self._enforcing:
            zones, masks = self.all(AreaKind.ZONE), self.all(AreaKind.MASK)
            self.scheduled = any(each.hours for each in (*zones, *masks))
            levels = [(zone, level) for zone in zones if (level := self._level(zone))]
            masks = tuple(filter(self._applies, masks))
            if (in_force := (zones, levels, masks)) == self._enforced:
                return
            self._enforced = in_force
            self._sensitivities = [(zone.area(), level) for zone, level in levels]
            message = None
            if masked_share(masks) > MAX_MASKED:
                masks = tuple(mask for mask in masks if not isinstance(mask, _Drawn))
                message = (
                    "With those of unit.toml the drawn masks would cover the whole picture, so they are off"
                )
            self._report("areas.masks", message)
            self._apply(Areas([zone.area() for zone in zones], [mask.area() for mask in masks]))

    def _level(self, zone: AreaSettings) -> Sensitivity | None:
        if not (isinstance(zone, ZoneSettings) and zone.sensitivity):
            return None
        if zone.hours and not self._local():
            return max(zone.sensitivity, self._usual, key=_WATCHFULNESS)
        return zone.sensitivity if self._applies(zone) else None
