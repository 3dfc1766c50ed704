"""Doubtful regions, from first sight until the zoom camera or time settles them."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from edge.incident.notices import Fire, Notice
from edge.model.event_type import EventType
from edge.region import Box, Region

FORGET_AFTER_S = 10.0
WARN_AGAIN_S = 900.0  # a glint that comes and goes is mentioned no more often than this


@dataclass(slots=True)
class Suspect:
    id: int
    region: Region
    since: float
    seen: float
    dismissed: bool = False
    announced: Fire | None = None

    def withdraw(self) -> Notice | None:
        fire, self.announced = self.announced, None
        return Notice(EventType.GONE, fire) if fire else None


class Suspects:
    def __init__(self) -> None:
        self.open: dict[int, Suspect] = {}
        self._ids = itertools.count(1)
        self._warned: list[tuple[Box, float]] = []

    def observe(self, regions: Sequence[Region], t: float) -> list[Notice | None]:
        unclaimed = dict(self.open)
        for region in regions:
            if suspect := _continued_by(region, unclaimed.values()):
                suspect.region, suspect.seen = region, t
                if suspect.dismissed:
                    suspect.since = t
                del unclaimed[suspect.id]
            else:
                suspect = Suspect(next(self._ids), region, t, t)
                self.open[suspect.id] = suspect
        lost = [suspect for suspect in unclaimed.values() if t - suspect.seen > FORGET_AFTER_S]
        return [self.open.pop(suspect.id).withdraw() for suspect in lost]

    def announce(self, patience: float, next_number: Callable[[], int], t: float) -> list[Notice | None]:
        """Warn the room of those that nothing has settled in time."""
        self._warned = [(box, when) for box, when in self._warned if t - when < WARN_AGAIN_S]
        notices: list[Notice | None] = []
        for suspect in self.open.values():
            region = suspect.region
            if suspect.announced or suspect.dismissed or suspect.seen - suspect.since < patience:
                continue
            if all(region.box.share_inside(box) < 0.5 for box, _ in self._warned):
                self._warned.append((region.box, t))
                suspect.announced = Fire(next_number(), region.box, region.confidence, region.reasons)
                notices.append(Notice(EventType.SUSPECT, suspect.announced))
        return notices

    def set_dismissed(self, id: int, dismissed: bool) -> Notice | None:
        if suspect := self.open.get(id):
            suspect.dismissed = dismissed
        return suspect.withdraw() if suspect and dismissed else None

    def close(self, number: int) -> None:
        """A person has reset it, so the room has nothing more to hear of it under that number."""
        for suspect in self.open.values():
            if suspect.announced and suspect.announced.number == number:
                suspect.announced = None

    def take(self, box: Box) -> int | None:
        """Drop the suspect that turned out to be this fire, and give the number the room knows it by."""
        touched = [suspect for suspect in self.open.values() if suspect.region.box.shared_area(box)]
        if not touched:
            return None
        suspect = self.open.pop(max(touched, key=lambda suspect: suspect.announced is not None).id)
        return suspect.announced.number if suspect.announced else None


def _continued_by(region: Region, suspects: Iterable[Suspect]) -> Suspect | None:
    overlapping = [suspect for suspect in suspects if suspect.region.box.shared_area(region.box)]
    return max(overlapping, key=lambda suspect: suspect.region.box.shared_area(region.box), default=None)
