"""What an acknowledgement covers: the flame that was there, for as long as it has been seen since."""

from collections.abc import Iterable, Sequence

from edge.incident.footprint import JITTER
from edge.region import Box, Region

UNSEEN_S = 30.0
MARKED_GROWTH = 3.0  # times the area
_TONGUE = 0.5  # of a flame's height, by which a part may leap clear of it
_SAME_SEAT = 0.25  # of the smaller box


class Acknowledgement:
    def __init__(self, area: float, parts: Iterable[Box], t: float) -> None:
        self._area = area
        self._seats = dict.fromkeys(parts, t)  # when flame was last in each, oldest first

    def outgrown(self, area: float, recent_peak: float) -> bool:
        """A fire that has died down is covered only at its present size."""
        self._area = min(self._area, recent_peak)
        return area > MARKED_GROWTH * self._area

    def follow(self, regions: Sequence[Region], t: float) -> list[Region]:
        """Move with the covered flame, and return the regions that are no part of it."""
        self._seats = {box: seen for box, seen in self._seats.items() if t - seen < UNSEEN_S}
        separate = []
        for region in regions:
            if any(_continues(region.box, seat) for seat in reversed(self._seats)):
                self._seats[region.box] = t
            else:
                separate.append(region)
        return separate


def _continues(box: Box, seat: Box) -> bool:
    reach = seat.padded(JITTER, max(JITTER, _TONGUE * seat.height))
    return reach.shared_area(box) >= _SAME_SEAT * min(box.area, seat.area)
