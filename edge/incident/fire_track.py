"""Following one incident's flame: when it is gone, and when it must sound a new alarm."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from edge.incident.acknowledgement import UNSEEN_S, Acknowledgement
from edge.incident.areas import Area, share_covered
from edge.incident.footprint import JITTER, Footprint, around
from edge.incident.notices import Cause, Fire, Notice
from edge.model.event_type import EventType
from edge.region import Box, Region

GONE_AFTER_S = 30.0  # of clear view without flame
HOLD_S = 2.0  # one flare is not growth, nor one spark a seat
PEAK_HALF_LIFE_S = 20.0
# Shares of the flame, or of a small zone. They differ so that flame on a border does not sound again.
_TOUCHED, _REACHED = 0.1, 0.3


class FireTrack:
    def __init__(self, fire: Fire, masks: Iterable[Area], t: float) -> None:
        self.fire = fire
        self.footprint = Footprint(fire.box)
        self.extent = fire.box
        self.masks = frozenset(masks)  # those that it began under: a later one does not silence it
        self.began = self.seen = t
        self.gone = False
        self.alarms = 0
        self.recent_peak = fire.box.area
        self._flameless_s = 0.0
        self._acknowledgement: Acknowledgement | None = None
        self._in_zone: dict[Area, bool] = {}  # at the last alarm
        self._held_s: dict[Cause, float] = defaultdict(float)

    def lapsed(self, t: float) -> bool:
        """Whether flame here would be news, because none has been seen, for whatever reason."""
        return self.gone or t - self.seen >= UNSEEN_S

    def is_flame(self, region: Region) -> bool:
        """Where only the zoom camera has made out flame, a suspect is all that the wide one can show."""
        return region.fire or (Cause.ZOOM in self.fire.reasons and self.footprint.touches(region.box))

    def see(
        self, regions: Sequence[Region], zones: Sequence[Area], elapsed: float, t: float
    ) -> Notice | None:
        """Take this frame's flame regions, of which there is at least one."""
        back = Cause.RESTARTED if self.seen == -math.inf and not self.gone else Cause.RETURNED
        lapsed = self.lapsed(t)
        self.still_burning(t)
        self.footprint.mark(regions, elapsed)
        self.extent = Box.around([self.extent, self.footprint.box])
        best = max(regions, key=lambda region: region.confidence)
        self.fire = replace(self.fire, box=self.footprint.box)
        if best.fire:
            self.fire = replace(self.fire, confidence=best.confidence, reasons=best.reasons)
        area = sum(region.box.area for region in regions)
        self.recent_peak = max(area, self.recent_peak * 0.5 ** (elapsed / PEAK_HALF_LIFE_S))
        if lapsed:
            return self.sound(back, t)

        news = {Cause.SPREAD: self._in_new_zones(regions, zones)}
        if covered := self._acknowledgement:
            news[Cause.SEAT] = covered.follow(regions, t)
            news[Cause.GROWN] = list(regions) if covered.outgrown(area, self.recent_peak) else []
        for cause, parts in news.items():
            self._held_s[cause] = max(self._held_s[cause] + (elapsed if parts else -elapsed), 0.0)
            if self._held_s[cause] >= HOLD_S:
                notice = self.sound(cause, t)
                return replace(notice, fire=replace(self.fire, box=around(parts)))
        return None

    def still_burning(self, t: float) -> None:
        self.seen, self._flameless_s = t, 0.0

    def miss(self, elapsed: float) -> Notice | None:
        self._flameless_s += elapsed
        if self.gone or self._flameless_s < GONE_AFTER_S:
            return None
        self.gone = True
        return Notice(EventType.GONE, self.fire)

    def sound(self, cause: Cause, t: float) -> Notice:
        self.still_burning(t)
        self.gone, self._acknowledgement = False, None
        self.alarms += 1
        self._held_s.clear()
        spreading = cause in (Cause.SPREAD, Cause.SEAT, Cause.GROWN)
        self._in_zone = {zone: True for zone, inside in self._in_zone.items() if inside and spreading}
        return Notice(EventType.ALARM, self.fire, cause)

    def acknowledge(self, t: float) -> None:
        self._acknowledgement = Acknowledgement(self.recent_peak, self.footprint.parts, t)

    def _in_new_zones(self, regions: Sequence[Region], zones: Sequence[Area]) -> list[Region]:
        for zone in zones:
            if zone not in self._in_zone:
                parts = (part.padded(JITTER, JITTER) for part in self.footprint.parts)
                self._in_zone[zone] = any(_overlap(part, zone) >= _TOUCHED for part in parts)
        outside = [zone for zone in zones if not self._in_zone[zone]]
        return [each for each in regions if any(reaches(each.box, zone) for zone in outside)]


def reaches(box: Box, zone: Area) -> bool:
    return _overlap(box, zone) >= _REACHED


def _overlap(box: Box, zone: Area) -> float:
    return share_covered(box, [zone]) * max(box.area / zone.bounds.area, 1.0)
