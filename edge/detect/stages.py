"""What every detection method provides."""

from typing import NamedTuple, Protocol

from edge.frame import Frame
from edge.region import Box

ANALYSIS_HZ = 15.0


class Proposal(NamedTuple):
    """Flame as one frame shows it."""

    box: Box
    score: float  # 0 to 1; a half or more is flame
    peak: tuple[float, float] | None = None  # where in the box it is surest, if the method can tell


class Finder(Protocol):
    """Searches the whole picture. It is fed each analysed frame in order, all of one size."""

    def find(self, frame: Frame) -> list[Proposal] | None:
        """None if it did not search this frame, so that its last answer stands."""
