"""The [[zone]], [[mask]] and [[privacy]] tables."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, StrictFloat, model_validator

from edge.choices import Sensitivity
from edge.incident.areas import Area, share_covered
from edge.region import Box
from edge.schedule import Hours
from edge.section import Section

MAX_AREAS = 64  # of each kind, for each camera
MAX_POINTS = 64
MAX_MASKED = 0.95  # of the picture


class ShapeSettings(Section):
    name: str = Field(min_length=1, max_length=100)
    """Unique for its camera."""
    camera: str | None = None
    """Needed only when there are several."""
    box: tuple[StrictFloat, ...] | None = None
    """`[left, top, right, bottom]`, in fractions of the picture."""
    points: tuple[tuple[StrictFloat, StrictFloat], ...] | None = Field(
        None, min_length=3, max_length=MAX_POINTS
    )
    """In place of `box`, a polygon of up to 64 points: `[[x, y], …]`."""

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if (self.box is None) == (self.points is None):
            raise ValueError("give either box = [x0, y0, x1, y1] or points = [[x, y], ...]")
        if self.box is not None and not (len(self.box) == 4 and min(_sides(Box(*self.box))) > 0):
            raise ValueError("a box is [left, top, right, bottom], such as [0.1, 0.2, 0.4, 0.6]")
        area = self.area()
        if not all(0 <= value <= 1 for point in area.points for value in point):
            raise ValueError("positions are fractions of the picture, from 0 to 1, not pixels or per cent")
        if min(_sides(area.bounds)) <= 0:
            raise ValueError("its points enclose nothing")
        return self

    def area(self) -> Area:
        return Area.from_box(self.name, Box(*self.box)) if self.box else Area(self.name, self.points or ())


class AreaSettings(ShapeSettings):
    hours: Hours | None = None
    """[When](configure.md#hours) a mask, or a zone's sensitivity, applies. By default, always."""


class ZoneSettings(AreaSettings):
    sensitivity: Sensitivity | None = None
    """A higher one applies to whatever touches the zone, a lower one to what lies 80% inside."""

    @model_validator(mode="after")
    def _check_hours(self) -> Self:
        if self.hours and not self.sensitivity and type(self) is ZoneSettings:
            raise ValueError("a zone's hours say when its sensitivity applies, so give that too")
        return self


def _sides(box: Box) -> tuple[float, float]:
    return box.width, box.height


def masked_share(masks: Sequence[AreaSettings]) -> float:
    return share_covered(Box(0, 0, 1, 1), [mask.area() for mask in masks])
