"""Named parts of the picture: zones, which say where a fire is, and masks, which hold alarms back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from edge.region import Box

_STEPS = 10
_MOST_BANDS = 256
_SURROUNDED = 0.9  # corners tapped on a screen are not exact

Span: TypeAlias = tuple[float, float]  # from left to right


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

    def spans(self, y: float) -> list[Span]:
        """Where it lies along one row of the picture."""
        if not self.bounds.y0 <= y <= self.bounds.y1:
            return []
        crossings = sorted(
            x0 + (y - y0) * (x1 - x0) / (y1 - y0)
            for (x0, y0), (x1, y1) in pairwise((*self.points, self.points[0]))
            if (y0 > y) != (y1 > y)
        )
        spans = list(zip(crossings[::2], crossings[1::2], strict=True))
        for start, end in (span for hole in self.holes for span in hole.spans(y)):
            parts = (part for x0, x1 in spans for part in ((x0, min(x1, start)), (max(x0, end), x1)))
            spans = [(x0, x1) for x0, x1 in parts if x0 < x1]
        return spans


def share_covered(box: Box, areas: Collection[Area]) -> float:
    """The part of the box, 0 to 1, that lies in any of the areas, however thin they or their gaps are."""
    areas = [area for area in areas if area.bounds.shared_area(box)]
    if not areas:
        return 0.0
    covered = sum(
        (bottom - top) * _length([span for area in areas for span in area.spans((top + bottom) / 2)], box)
        for top, bottom in pairwise(_band_edges(box, areas))
    )
    return round(covered / box.area, 6)  # or rounding errors would decide at a threshold


def _band_edges(box: Box, areas: Collection[Area]) -> list[float]:
    """No band holds a corner, so its middle row stands for it. Even steps follow edges that cross."""
    outlines = (outline for area in areas for outline in (area, *area.holes))
    corners = {y for outline in outlines for _, y in outline.points if box.y0 < y < box.y1}
    corners, steps = (corners, _STEPS) if len(corners) < _MOST_BANDS else (set(), _MOST_BANDS)
    return sorted(corners | {box.y0 + box.height * step / steps for step in range(steps + 1)})


def _length(spans: list[Span], box: Box) -> float:
    """Within the box, counting overlaps once."""
    length, reached = 0.0, box.x0
    for x0, x1 in sorted(spans):
        if (end := min(x1, box.x1)) > (start := max(x0, reached)):
            length, reached = length + end - start, end
    return length


def held_by_pause(zone: Area, watched: Sequence[Area]) -> Area:
    """The part of a paused zone that is no other zone's. One that only surrounds it has no claim."""

    def surrounds(other: Area) -> bool:
        larger = other.bounds.area > zone.bounds.area
        return larger and zone.bounds.share_inside(other.bounds) >= _SURROUNDED

    claims = (other for other in watched if other.bounds.shared_area(zone.bounds) and not surrounds(other))
    return replace(zone, holes=tuple(claims))


def zone_of(box: Box, zones: Sequence[Area]) -> str | None:
    """The zone that holds most of the box, to a tenth. Among equals the smallest, and then the first."""
    shares = {zone: share for zone in zones if (share := share_covered(box, [zone]))}
    best = min(shares, key=lambda zone: (-round(shares[zone], 1), round(zone.bounds.area, 6)), default=None)
    return best.name if best else None
