"""Doubtful regions, from first sight until the zoom camera or time settles them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from edge.region import Box, Region

FORGET_AFTER_S = 10.0
DISMISSAL_S = 900.0
SAME_PLACE = 0.6  # the share of a box that must lie in an earlier one to be the same thing
JITTER = 0.25  # of a box's size: how far its edges wander while the thing itself stays put
WARN_AGAIN_S = 900.0


def same_place(box: Box, earlier: Box) -> bool:
    """False once the box has moved off the earlier one or outgrown it."""
    return box.share_inside(earlier.padded(earlier.width * JITTER, earlier.height * JITTER)) >= SAME_PLACE


class Places:
    """Boxes that are remembered for a while."""

    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._entries: list[tuple[Box, float]] = []

    def add(self, box: Box, t: float) -> None:
        self._entries = [entry for entry in self._entries if t < entry[1]] + [(box, t + self._lifetime)]

    def hold(self, box: Box, t: float) -> bool:
        return any(t < until and same_place(box, place) for place, until in self._entries)


@dataclass(slots=True)
class Suspect:
    key: str
    region: Region
    since: float
    seen: float
    number: int | None = None  # set once the room has been told


class Suspects:
    def __init__(self) -> None:
        self.open: dict[str, Suspect] = {}
        self._serial = itertools.count(1)
        self._dismissed = Places(DISMISSAL_S)
        self._warned = Places(WARN_AGAIN_S)

    def observe(self, regions: Sequence[Region], t: float) -> None:
        unclaimed = dict(self.open)
        for region in regions:
            if self._dismissed.hold(region.box, t):
                continue
            if suspect := _continued_by(region, list(unclaimed.values())):
                suspect.region, suspect.seen = region, t
                del unclaimed[suspect.key]
            else:
                key = f"suspect-{next(self._serial)}"
                self.open[key] = Suspect(key, region, t, t)
        for key, suspect in unclaimed.items():
            if t - suspect.seen > FORGET_AFTER_S:
                del self.open[key]

    def overdue(self, patience: float, t: float) -> list[Suspect]:
        """Those the room should now hear of. A lamp that comes and goes is mentioned only now and then."""
        due = []
        for suspect in self.open.values():
            waited = suspect.seen - suspect.since >= patience
            if waited and suspect.number is None and not self._warned.hold(suspect.region.box, t):
                self._warned.add(suspect.region.box, t)
                due.append(suspect)
        return due

    def dismiss(self, key: str, t: float) -> None:
        if suspect := self.open.pop(key, None):
            self._dismissed.add(suspect.region.box, t)

    def take(self, box: Box) -> int | None:
        """Drop the suspects that turned out to be this fire, and give the number the room knows one by."""
        keys = [key for key, suspect in self.open.items() if suspect.region.box.shared_area(box)]
        return min(filter(None, [self.open.pop(key).number for key in keys]), default=None)


def _continued_by(region: Region, suspects: Sequence[Suspect]) -> Suspect | None:
    overlapping = [suspect for suspect in suspects if suspect.region.box.shared_area(region.box)]
    return max(overlapping, key=lambda suspect: suspect.region.box.shared_area(region.box), default=None)
