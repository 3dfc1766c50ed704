"""One incident for each fire in a camera's picture: which regions belong to which, and what is held back."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from edge.incident.areas import Area, share_covered, zone_of
from edge.incident.fire_track import FireTrack
from edge.incident.footprint import around, cluster
from edge.incident.notices import Cause, Fire, Notice
from edge.incident.suspects import Suspects
from edge.region import Box, Region

HELD_SHARE = 0.8  # flame with less than this inside masks has outgrown them
LONGEST_STEP_S = 1.0  # time between frames beyond this was blindness, which says nothing about a fire
FORMING_S = 3.0  # the parts of one front are not all confirmed in the same frame


class Incidents:
    """Feed it every frame's regions. Each method returns what the room should hear."""

    def __init__(
        self,
        zones: Sequence[Area] = (),
        masks: Sequence[Area] = (),
        suspect_after: float = 30.0,
        next_number: Callable[[], int] | None = None,
    ) -> None:
        self.zones = zones
        self.masks = masks  # with the paused zones
        self.tracks: dict[int, FireTrack] = {}  # by the incident's number
        self.suspects = Suspects()
        self.held: list[Region] = []  # the flame that masks held back in the last frame
        self._suspect_after = suspect_after
        self._next_number = next_number or itertools.count(1).__next__
        self._t = math.inf

    def observe(self, regions: Sequence[Region], t: float, clear_view: bool = True) -> list[Notice]:
        """Without a clear view, as in smoke, flame still alarms but its absence proves nothing."""
        elapsed = min(max(t - self._t, 0.0), LONGEST_STEP_S)
        self._t = t
        flames, strays = self._assign(regions, t)
        fronts = self._new_fronts(flames, strays, t)
        notices = []
        for track, parts in flames.items():
            if burning := [part for part in parts if track.is_flame(part)]:
                notices.append(track.see(burning, self.zones, elapsed, t))
            elif clear_view:
                notices.append(track.miss(elapsed))
        notices += self.suspects.observe([region for region in strays if not region.fire], t)
        for front in fronts:
            track = self._begin(around(front), t)
            track.see(front, self.zones, elapsed, t)
            notices.append(track.sound(Cause.DETECTED, t))
        return self._placed(notices + self.suspects.announce(self._suspect_after, self._next_number, t))

    def promote(self, box: Box, confidence: float, t: float) -> list[Notice]:
        """The zoom camera found flame at a suspect. That stands even if the wide camera has since lost it."""
        track = self._owner(box, t)
        if self._is_held(box, track):
            return []
        if track and not track.lapsed(t):
            track.still_burning(t)
            return []
        track = track or self._begin(box, t)
        track.fire = replace(track.fire, box=box, confidence=confidence, reasons=(Cause.ZOOM.value,))
        return self._placed([track.sound(Cause.ZOOM, t)])

    def set_dismissed(self, suspect: int, dismissed: bool) -> list[Notice]:
        """The zoom camera found no flame at a suspect, or takes that back. It has no say over an alarm."""
        return self._placed([self.suspects.set_dismissed(suspect, dismissed)])

    def reset(self, number: int) -> None:
        """If its flame is still there, the next frame opens another incident."""
        self.tracks.pop(number, None)
        self.suspects.close(number)

    def resume(self, fire: Fire) -> FireTrack:
        """Follow an incident that was open when the unit last stopped. It counts as unseen since."""
        earlier = [mask for mask in self.masks if not _inside(fire.box, [mask])]
        self.tracks[fire.number] = FireTrack(fire, earlier, -math.inf)
        return self.tracks[fire.number]

    def in_zone(self, fire: Fire) -> Fire:
        return replace(fire, zone=zone_of(fire.box, self.zones))

    def _assign(
        self, regions: Sequence[Region], t: float
    ) -> tuple[dict[FireTrack, list[Region]], list[Region]]:
        """Each incident's regions, and those that are nobody's."""
        flames: dict[FireTrack, list[Region]] = {track: [] for track in self.tracks.values()}
        strays, self.held = [], []
        for track in flames:
            track.masks &= frozenset(self.masks)
        for region in regions:
            owner = self._owner(region.box, t)
            if self._is_held(region.box, owner):
                self.held += [region] if region.fire else []
            elif owner and (region.fire or not owner.lapsed(t)):
                flames[owner].append(region)
            elif not _inside(region.box, self.masks):
                strays.append(region)
        return flames, strays

    def _new_fronts(
        self, flames: dict[FireTrack, list[Region]], strays: list[Region], t: float
    ) -> list[list[Region]]:
        """Stray flame, grouped also through the suspects between. What links to a young incident joins it."""
        if not any(region.fire for region in strays):
            return []
        young = {
            part: track for track, parts in flames.items() if t - track.began < FORMING_S for part in parts
        }
        fronts = []
        for group in cluster([*young, *strays]):
            front = [region for region in group if region.fire and region not in young]
            if track := next((young[region] for region in group if region in young), None):
                flames[track] += front
            elif front:
                fronts.append(front)
        return fronts

    def _owner(self, box: Box, t: float) -> FireTrack | None:
        distances = {track: track.footprint.distance(box) for track in self.tracks.values()}
        near = [track for track, distance in distances.items() if distance < math.inf]
        # A fire that spreads towards a dead one has not rekindled it.
        return min(near, key=lambda track: (track.lapsed(t), distances[track]), default=None)

    def _is_held(self, box: Box, owner: FireTrack | None) -> bool:
        """Masked flame belongs to no incident, unless it is the incident's own and the mask came later."""
        return _inside(box, owner.masks if owner and owner.footprint.touches(box) else self.masks)

    def _begin(self, box: Box, t: float) -> FireTrack:
        number = self.suspects.take(box) or self._next_number()
        self.tracks[number] = FireTrack(Fire(number, box), self.masks, t)
        return self.tracks[number]

    def _placed(self, notices: Iterable[Notice | None]) -> list[Notice]:
        return [replace(notice, fire=self.in_zone(notice.fire)) for notice in notices if notice]


def _inside(box: Box, masks: Collection[Area]) -> bool:
    return share_covered(box, masks) >= HELD_SHARE
