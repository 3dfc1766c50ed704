"""What the detector reports: boxes in the picture, and its verdict on each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle in fractions of the picture's width and height, from the top left."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        x0, y0, x1, y1 = zip(*boxes, strict=True)
        return cls(min(x0), min(y0), max(x1), max(y1))

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.y0 <= y <= self.y1

    def shared_area(self, other: "Box") -> float:
        width = min(self.x1, other.x1) - max(self.x0, other.x0)
        height = min(self.y1, other.y1) - max(self.y0, other.y0)
        return width * height if width > 0 and height > 0 else 0.0

    def share_inside(self, other: "Box") -> float:
        """The part of this box, 0 to 1, that lies inside the other."""
        return self.shared_area(other) / self.area

    def padded(self, x: float, y: float) -> "Box":
        """Wider by x and taller by y on each side. The result may reach past the picture."""
        return Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y)


class Verdict(StrEnum):
    SUSPECT = "suspect"
    FIRE = "fire"


@dataclass(frozen=True, slots=True)
class Region:
    """A part of the picture that is, or may be, burning. Its id lasts as long as it is tracked."""

    id: int
    box: Box
    verdict: Verdict
    confidence: float  # the probability of fire, were fire and its look-alikes equally common
    reasons: tuple[str, ...] = ()
    embedding: tuple[float, ...] = field(default=(), compare=False, repr=False)  # of its look and motion

    @property
    def fire(self) -> bool:
        return self.verdict is Verdict.FIRE
