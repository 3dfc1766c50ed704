"""Where one fire has lately been, which decides what else belongs to it."""

import math
from collections.abc import Iterable, Sequence

from edge.region import Box, Region

# The least and the most gap between parts of one fire, in fractions of the picture's width and of its height.
# The least is one place to whoever goes there. The most keeps fires a fifth of a picture's width apart two.
REACH_ACROSS = (0.06, 0.19)
REACH_UP = (0.12, 0.25)
JITTER = 0.01
PART_MEMORY_S = 15.0  # a part that flickers out keeps its place this long


def adjoin(a: Box, b: Box) -> bool:
    """Large flames throw tongues further than small ones, and further up than sideways."""
    width, height = max(a.width, b.width), max(a.height, b.height)
    across = _within(max(0.75 * width, 0.4 * height), *REACH_ACROSS)
    up = _within(2 * height, *REACH_UP)
    return a.padded(across, up).shared_area(b) > 0


def _within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def around(regions: Iterable[Region]) -> Box:
    return Box.around(region.box for region in regions)


def cluster(regions: Sequence[Region]) -> list[list[Region]]:
    """Group regions that adjoin, directly or through others. A long front of flame has longer gaps."""
    groups: dict[Box, list[Region]] = {}
    for region in regions:
        box, group = region.box, [region]
        while joined := [other for other in groups if adjoin(box, other)]:
            box = Box.around([box, *joined])
            group = [*(part for other in joined for part in groups.pop(other)), *group]
        groups[box] = group
    return list(groups.values())


class Footprint:
    """The last box of each recent part. Parts age only while others burn, so a dead fire keeps its place."""

    def __init__(self, box: Box) -> None:
        self.box = box  # around the parts last seen together
        self._burnt_s = 0.0
        self._parts: dict[int | None, tuple[Box, float]] = {None: (box, 0.0)}

    @property
    def parts(self) -> list[Box]:
        return [part for part, _ in self._parts.values()]

    def distance(self, box: Box) -> float:
        """To the centre of the nearest adjoining part, or infinity if none adjoins."""
        near = [part for part in (self.box, *self.parts) if adjoin(box, part)]
        return min((math.dist(box.centre, part.centre) for part in near), default=math.inf)

    def touches(self, box: Box) -> bool:
        return self.box.padded(JITTER, JITTER).shared_area(box) > 0

    def mark(self, regions: Sequence[Region], elapsed: float) -> None:
        self.box = around(regions)
        self._burnt_s += elapsed
        self._parts = {
            key: part for key, part in self._parts.items() if self._burnt_s - part[1] < PART_MEMORY_S
        }
        self._parts.update({region.id: (region.box, self._burnt_s) for region in regions})
