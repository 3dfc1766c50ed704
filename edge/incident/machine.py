"""One incident for each fire: which regions belong to which, and what is held back."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from edge.errors import FlamewatchError
from edge.events import EventType
from edge.incident.areas import Area, share_covered, zone_of
from edge.incident.footprint import cluster
from edge.incident.incident import Incident
from edge.incident.notices import Cause, Fire, Notice
from edge.incident.suspects import Suspect, Suspects
from edge.region import Box, Region

HELD_SHARE = 0.8  # flame with less than this inside masks and paused zones has outgrown them
LONGEST_STEP_S = 1.0  # time between frames beyond this was blindness, which says nothing about a fire
LONGEST_PAUSE_S = 12 * 3600.0


class Incidents:
    """Feed it every frame's regions. Each method returns what the room should hear."""

    def __init__(
        self,
        zones: Sequence[Area] = (),
        masks: Sequence[Area] = (),
        first_number: int = 1,
        suspect_after: float = 30.0,
    ) -> None:
        self.zones = zones
        self.masks = masks
        self._suspect_after = suspect_after
        self._numbers = itertools.count(first_number)
        self._open: dict[int, Incident] = {}
        self._suspects = Suspects()
        self._pauses: dict[str, float] = {}
        self._t = math.inf

    def observe(self, regions: Sequence[Region], t: float, clear_view: bool = True) -> list[Notice]:
        """Without a clear view, as in smoke, flame still alarms but its absence proves nothing."""
        elapsed = min(max(t - self._t, 0.0), LONGEST_STEP_S)
        self._t = t
        flames: dict[Incident, list[Region]] = {incident: [] for incident in self._open.values()}
        strays = []
        for region in regions:
            owner, held = self._owner(region.box), self._held(region.box, t)
            if owner and held and not owner.footprint.touches(region.box):
                continue  # a masked flare beside a fire is no part of it
            if owner and (region.fire or not owner.fire.gone):
                flames[owner].append(region)
            elif not held:
                strays.append(region)

        notices = []
        for incident, parts in flames.items():
            if burning := [part for part in parts if incident.is_flame(part)]:
                notices.append(incident.see(burning, elapsed))
            elif clear_view:
                notices.append(incident.miss(elapsed))
        notices += self._suspects.observe([region for region in strays if not region.fire], t)
        for group in cluster([region for region in strays if region.fire]):
            incident = self._begin(Box.around(region.box for region in group))
            incident.see(group, elapsed)
            notices.append(incident.sound(Cause.DETECTED))
        return self._placed(notices + self._suspects.announce(self._suspect_after, self._numbers, t))

    def promote(self, box: Box, confidence: float, t: float) -> list[Notice]:
        """The zoom camera found flame at a suspect. That stands even if the wide camera has since lost it."""
        incident = self._owner(box)
        if incident is None and self._held(box, t):
            return []
        if incident and not incident.fire.gone:
            incident.still_burning()
            return []
        incident = incident or self._begin(box)
        incident.fire = replace(incident.fire, box=box, confidence=confidence, reasons=(Cause.ZOOM.value,))
        return self._placed([incident.sound(Cause.ZOOM)])

    def set_dismissed(self, suspect: int, dismissed: bool) -> list[Notice]:
        """The zoom camera found no flame at a suspect, or takes that back. It has no say over an alarm."""
        return self._placed([self._suspects.set_dismissed(suspect, dismissed)])

    def acknowledge(self, number: int, by: str) -> list[Notice]:
        return self._placed([self._find(number).acknowledge(by)])

    def reset(self, number: int, by: str) -> list[Notice]:
        """Close an incident. If its flame is still there, the next frame opens another."""
        fire = self._find(number).fire
        del self._open[number]
        return self._placed([Notice(EventType.RESET, fire, by=by)])

    def resume(self, fire: Fire) -> None:
        """Continue an incident that was open when the unit last stopped."""
        self._open[fire.number] = Incident(fire)

    def pause(self, zone: str, seconds: float, t: float) -> None:
        """Hold back new alarms in a zone, for hot work. Zero seconds ends a pause."""
        if all(area.name != zone for area in self.zones):
            raise FlamewatchError(f"there is no zone named {zone!r}")
        if not 0 <= seconds <= LONGEST_PAUSE_S:
            raise FlamewatchError(f"a pause lasts at most {LONGEST_PAUSE_S / 3600:.0f} hours")
        self._pauses[zone] = t + seconds

    def pauses(self, t: float) -> dict[str, float]:
        """The seconds left in each paused zone."""
        return {zone.name: left for zone in self.zones if (left := self._pauses.get(zone.name, t) - t) > 0}

    def fires(self) -> list[Fire]:
        return [self._in_zone(incident.fire) for incident in self._open.values()]

    def suspects(self) -> list[Suspect]:
        return list(self._suspects.open.values())

    def _owner(self, box: Box) -> Incident | None:
        distances = {incident: incident.footprint.distance(box) for incident in self._open.values()}
        near = [incident for incident, distance in distances.items() if distance < math.inf]
        # A fire that spreads towards a dead one has not rekindled it.
        return min(near, key=lambda incident: (incident.fire.gone, distances[incident]), default=None)

    def _held(self, box: Box, t: float) -> bool:
        paused = self.pauses(t)
        areas = [*self.masks, *(zone for zone in self.zones if zone.name in paused)]
        return share_covered(box, areas) >= HELD_SHARE

    def _begin(self, box: Box) -> Incident:
        number = self._suspects.take(box) or next(self._numbers)
        self._open[number] = Incident(Fire(number, box))
        return self._open[number]

    def _find(self, number: int) -> Incident:
        if number not in self._open:
            raise FlamewatchError(f"incident {number} is not open")
        return self._open[number]

    def _in_zone(self, fire: Fire) -> Fire:
        return replace(fire, zone=zone_of(fire.box, self.zones))

    def _placed(self, notices: Iterable[Notice | None]) -> list[Notice]:
        return [replace(notice, fire=self._in_zone(notice.fire)) for notice in notices if notice]
