"""Where one fire has lately been, which decides what else belongs to it."""

import math
from collections.abc import Sequence

from edge.region import Box, Region

MIN_REACH = 0.04  # of the picture: closer than this, two flames are one place to whoever goes there
MAX_REACH = 0.15
PART_MEMORY_S = 15.0  # a part that flickers out keeps its place this long


def gap(a: Box, b: Box) -> float:
    return math.hypot(max(a.x0 - b.x1, b.x0 - a.x1, 0), max(a.y0 - b.y1, b.y0 - a.y1, 0))


def adjoin(a: Box, b: Box) -> bool:
    """Large flames throw tongues further than small ones."""
    size = max(a.width, a.height, b.width, b.height)
    return gap(a, b) <= min(max(size / 2, MIN_REACH), MAX_REACH)


def cluster(regions: Sequence[Region]) -> list[list[Region]]:
    """Group regions that adjoin, directly or through others."""
    groups: list[list[Region]] = []
    for region in regions:
        joined = [group for group in groups if any(adjoin(region.box, other.box) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), region])
    return groups


class Footprint:
    """The last box of each recent part. Parts age only while others burn, so a dead fire keeps its place."""

    def __init__(self, box: Box) -> None:
        self.box = box  # around the parts last seen together
        self._burnt_s = 0.0
        self._parts: dict[int | None, tuple[Box, float]] = {None: (box, 0.0)}

    def distance(self, box: Box) -> float:
        """To the centre of the nearest adjoining part, or infinity if none adjoins."""
        return min(
            (math.dist(box.centre, part.centre) for part, _ in self._parts.values() if adjoin(box, part)),
            default=math.inf,
        )

    def mark(self, regions: Sequence[Region], elapsed: float) -> None:
        self.box = Box.around(region.box for region in regions)
        self._burnt_s += elapsed
        self._parts = {
            key: part for key, part in self._parts.items() if self._burnt_s - part[1] < PART_MEMORY_S
        }
        self._parts.update({region.id: (region.box, self._burnt_s) for region in regions})
