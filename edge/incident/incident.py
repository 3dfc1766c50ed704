"""The life of one incident: alarm, acknowledgement, gone, and alarm again."""

from collections.abc import Sequence
from dataclasses import replace

from edge.events import EventType
from edge.incident.footprint import Footprint
from edge.incident.notices import Cause, Fire, Notice
from edge.region import Region

GONE_AFTER_S = 30.0  # of clear view without flame
MARKED_GROWTH = 3.0  # times the area at acknowledgement
GROWTH_HOLD_S = 2.0  # one flare is not growth
PEAK_HALF_LIFE_S = 20.0


class Incident:
    def __init__(self, fire: Fire) -> None:
        self.fire = fire
        self.footprint = Footprint(fire.box)
        self._flameless_s = 0.0
        self._peak_area = self._acknowledged_area = fire.box.area
        self._grown_s = 0.0

    def is_flame(self, region: Region) -> bool:
        """Where only the zoom camera has made out flame, a suspect is all that the wide one can show."""
        return region.fire or (Cause.ZOOM in self.fire.reasons and self.footprint.touches(region.box))

    def see(self, regions: Sequence[Region], elapsed: float) -> Notice | None:
        """Take this frame's flame regions, of which there is at least one."""
        self.footprint.mark(regions, elapsed)
        best = max(regions, key=lambda region: region.confidence)
        self.fire = replace(self.fire, box=self.footprint.box)
        if best.fire:
            self.fire = replace(self.fire, confidence=best.confidence, reasons=best.reasons)
        self._flameless_s = 0.0
        area = sum(region.box.area for region in regions)
        self._peak_area = max(area, self._peak_area * 0.5 ** (elapsed / PEAK_HALF_LIFE_S))
        grown = self.fire.acknowledged and area > MARKED_GROWTH * self._acknowledged_area
        self._grown_s = self._grown_s + elapsed if grown else max(self._grown_s - elapsed, 0.0)
        if self.fire.gone:
            return self.sound(Cause.RETURNED)
        return self.sound(Cause.GROWN) if self._grown_s >= GROWTH_HOLD_S else None

    def still_burning(self) -> None:
        """The zoom camera's word for a flame too small for the wide one."""
        self._flameless_s = 0.0

    def miss(self, elapsed: float) -> Notice | None:
        self._flameless_s += elapsed
        if self.fire.gone or self._flameless_s < GONE_AFTER_S:
            return None
        self.fire = replace(self.fire, gone=True)
        return Notice(EventType.GONE, self.fire)

    def sound(self, cause: Cause) -> Notice:
        self.fire = replace(self.fire, acknowledged=False, gone=False, alarms=self.fire.alarms + 1)
        self._grown_s = self._flameless_s = 0.0
        return Notice(EventType.ALARM, self.fire, cause)

    def acknowledge(self, by: str) -> Notice | None:
        if self.fire.acknowledged:
            return None
        self.fire = replace(self.fire, acknowledged=True)
        self._acknowledged_area = self._peak_area
        return Notice(EventType.ACKNOWLEDGED, self.fire, by=by)
