"""What the scan of one source tells as it goes. Each scan ends with a Summary or a Failure."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from edge.choices import Sensitivity
from edge.region import Box, Region

if TYPE_CHECKING:
    from edge.unit.site_memory_file import Lesson


class Warned(NamedTuple):
    """An alarm, or a suspect."""

    alarm: bool
    t: float
    incident: int
    box: Box
    confidence: float
    reasons: tuple[str, ...]


class Judged(NamedTuple):
    """One frame's verdict."""

    t: float
    fires: list[Region]
    still: bool = False


class Progress(NamedTuple):
    t: float
    seconds: float | None


class Summary(NamedTuple):
    frames: int
    seconds: float
    alarms: int
    suspects: int
    decode_ms: float
    analysis_ms: float
    complete: bool = True  # false if the user stopped it


class Failure(NamedTuple):
    message: str


@dataclass(slots=True)
class PicturedNotice:
    alarm: bool
    t: float
    confidence: float
    zone: str | None
    picture: bytes
    lesson: "Lesson | None" = None


@dataclass(slots=True)
class Replayed:
    began: datetime | None
    seconds: float = 0.0
    findings: list[PicturedNotice] = field(default_factory=list)
    cells: Counter[tuple[bool, int, int]] = field(default_factory=Counter)  # alarm or not, column, row
    alarms_at: Counter[Sensitivity] = field(default_factory=Counter)
    held_s: float = 0.0  # for which a mask held flame back
    backdrop: bytes = b""
    view: str | None = None
    another_view: bool = False  # than the camera's, so that its site memory was set aside

    def count(self, alarm: bool) -> int:
        return sum(number for (kind, *_), number in self.cells.items() if kind == alarm)


Report: TypeAlias = Warned | Judged | Progress | Replayed | Summary | Failure
