"""Named parts of the picture: zones, which say where a fire is, and masks, which hold alarms back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from edge.region import Box

_SAMPLES = [(step + 0.5) / 10 for step in range(10)]
_SURROUNDED = 0.9  # corners tapped on a screen are not exact


@dataclass(frozen=True)
class Area:
    name: str
    points: tuple[tuple[float, float], ...]  # a polygon, in fractions of the picture
    holes: tuple["Area", ...] = ()

    @classmethod
    def from_box(cls, name: str, box: Box) -> "Area":
        return cls(name, ((box.x0, box.y0), (box.x1, box.y0), (box.x1, box.y1), (box.x0, box.y1)))

    @cached_property
    def bounds(self) -> Box:
        return Box.around(Box(x, y, x, y) for x, y in self.points)

    def contains(self, x: float, y: float) -> bool:
        crossings = sum(
            (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
            for (x0, y0), (x1, y1) in pairwise((*self.points, self.points[0]))
        )
        return crossings % 2 == 1 and not any(hole.contains(x, y) for hole in self.holes)


def share_covered(box: Box, areas: Collection[Area]) -> float:
    """The part of the box, 0 to 1, that lies in any of the areas."""
    areas = [area for area in areas if area.bounds.shared_area(box)]
    if not areas:
        return 0.0
    points = [(box.x0 + x * box.width, box.y0 + y * box.height) for x in _SAMPLES for y in _SAMPLES]
    return sum(any(area.contains(x, y) for area in areas) for x, y in points) / len(points)


def held_by_pause(zone: Area, watched: Sequence[Area]) -> Area:
    """The part of a paused zone that is no other zone's. One that only surrounds it has no claim."""

    def surrounds(other: Area) -> bool:
        larger = other.bounds.area > zone.bounds.area
        return larger and zone.bounds.share_inside(other.bounds) >= _SURROUNDED

    claims = (other for other in watched if other.bounds.shared_area(zone.bounds) and not surrounds(other))
    return replace(zone, holes=tuple(claims))


def zone_of(box: Box, zones: Sequence[Area]) -> str | None:
    """The zone that holds most of the box. Among equals, the first listed."""
    share, _, name = max(
        ((share_covered(box, [zone]), -order, zone.name) for order, zone in enumerate(zones)),
        default=(0.0, 0, ""),
    )
    return name if share else None
