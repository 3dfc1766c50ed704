"""The two roles that a detection method can play."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from edge.frame import Frame
from edge.region import Box

ANALYSIS_HZ = 15.0


class Sighting(NamedTuple):
    """Flame as one frame shows it."""

    box: Box
    score: float  # 0 to 1; a half or more is flame
    peak: tuple[float, float] | None = None  # where in the box it is surest, if the method can tell


class Finder(Protocol):
    """Searches the whole picture. It is fed each analysed frame in order, all of one size."""

    def find(self, frame: Frame) -> list[Sighting] | None:
        """None if it did not search this frame, so that its last answer stands."""


class Verifier(Protocol):
    """Judges one tracked region, a few times a second."""

    @property
    def history(self) -> int:
        """How many analysed frames it wants."""

    def verify(self, recent: Sequence[Frame], box: Box) -> float:
        """The log-odds of flame. `recent` ends with the current frame, and is short just after a start."""
