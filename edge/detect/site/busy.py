"""Places where suspects keep coming to nothing, such as a lane of headlights. Learnt unaided."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edge.detect.site.nuisance import surroundings
from edge.region import Box, Region

MOST_PLACES = 64
BUSY_FROM = 2.5  # suspects
WAIT_S = 6.0  # for which suspects must stay in a busy place before they are passed on
SAMPLE_EVERY_S = 1200.0  # one is passed on anyway, since a tiny flame may be a suspect only now and then
HALF_LIFE_S = 3 * 86400.0
_MOST_COUNTED = 20.0  # so that a place which has calmed down is forgotten within a fortnight
_FORGOTTEN_UNDER = 0.5
# A second without a suspect takes this much from the wait, so a flame that gutters still ends it.
_ABSENCE = 0.2
_OVER_AFTER_S = 3.0
_LONGEST_STEP_S = 1.0


class BusyPlace(NamedTuple):
    box: Box
    suspects: float

    @property
    def busy(self) -> bool:
        return self.suspects >= BUSY_FROM


@dataclass(slots=True)
class _Visit:
    box: Box
    since: float
    seen: float
    alarmed: bool = False


class BusyPlaces:
    """Any thread may read `places`."""

    def __init__(self) -> None:
        self.places: tuple[BusyPlace, ...] = ()
        self._visits: dict[int, _Visit] = {}  # by region
        self._stayed_s: dict[Box, float] = {}  # by place
        self._t = 0.0
        self._sampled, self._sample = -math.inf, 0  # when, and which region

    def around(self, box: Box) -> list[Box]:
        return [place.box for place in self.places if place.busy and _lies_in(box, place.box)]

    def sift(self, regions: Sequence[Region], t: float) -> list[Region]:
        """Learn from one frame's regions, and give those that should be heard of. Fire always is."""
        elapsed, self._t = min(max(t - self._t, 0.0), _LONGEST_STEP_S), t
        self._follow(regions, t)
        places = {region.id: self.around(region.box) for region in regions if not region.fire}
        visited = {place for some in places.values() for place in some}
        for place in visited | self._stayed_s.keys():
            stayed = self._stayed_s.pop(place, 0.0) + elapsed * (1 if place in visited else -_ABSENCE)
            if stayed > 0:
                self._stayed_s[place] = min(stayed, 2 * WAIT_S)
        waiting = [
            id
            for id, some in places.items()
            if some and all(self._stayed_s.get(place, 0.0) < WAIT_S for place in some)
        ]
        if waiting and t - self._sampled >= SAMPLE_EVERY_S:
            self._sampled, self._sample = t, waiting[0]
        return [region for region in regions if region.id not in waiting or region.id == self._sample]

    def alarmed(self, box: Box) -> None:
        """What was taken to come to nothing there may have been this fire."""
        self.places = tuple(place for place in self.places if not place.box.shared_area(box))
        for visit in self._visits.values():
            visit.alarmed |= visit.box.shared_area(box) > 0

    def age(self, seconds: float) -> None:
        aged = (
            place._replace(suspects=place.suspects * 0.5 ** (seconds / HALF_LIFE_S)) for place in self.places
        )
        self.places = tuple(place for place in aged if place.suspects >= _FORGOTTEN_UNDER)

    def _follow(self, regions: Sequence[Region], t: float) -> None:
        for region in regions:
            self._visits.setdefault(region.id, _Visit(region.box, t, t)).seen = t
        for region in regions:
            if region.fire:  # also under a mask, where no alarm follows
                self.alarmed(surroundings(region.box))
        for id, visit in list(self._visits.items()):
            if not 0 <= t - visit.seen < _OVER_AFTER_S:
                del self._visits[id]
                if not visit.alarmed and visit.seen - visit.since < WAIT_S:
                    self._count(visit.box)

    def _count(self, box: Box) -> None:
        known = [place for place in self.places if _lies_in(box, place.box)]
        counted = [place._replace(suspects=min(place.suspects + 1, _MOST_COUNTED)) for place in known]
        others = sorted(
            (place for place in self.places if place not in known), key=lambda place: -place.suspects
        )
        self.places = (*(counted or [BusyPlace(surroundings(box), 1)]), *others)[:MOST_PLACES]


def _lies_in(box: Box, place: Box) -> bool:
    return place.holds(*box.centre) and box.area <= place.area
