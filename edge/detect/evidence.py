"""What one look at a tracked region measures, and how looks add up over time."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.detect.crops import Window
from edge.detect.network import probability

MEMORIES_S = (0.7, 2.5)  # the short one lets a plain fire alarm at once, the long one a doubtful one in time
_LONGEST_STEP_S = 0.3  # one look never counts for longer, however late it comes
_SURE = (-3.0, 6.0)  # log-odds; a verifier that says more is only overconfident
_TRAVEL_S = 1.2


def likeness(flame: float, appearance: float) -> float:
    """How far a look is worth following up. Large or distant flame barely stirs, but looks the part."""
    return flame + min(max(appearance, 0), _SURE[1]) / 2


class TrackFeatures(NamedTuple):
    flame: float  # the verifier's log-odds, like the next
    appearance: float
    forest: float
    travel: float  # window sides a second; fire is rooted and traffic is not
    size: float  # doublings of what fills the smallest window, from −1 for a small target to 2
    periodicity: float  # this and the rest are a region's Behaviour
    firelight: float
    persistence: float
    appeared: float
    opinion: float = 0.0  # the log-odds from the backbone's description, once it has been asked for

    @property
    def likeness(self) -> float:
        return likeness(self.flame, self.appearance)

    def terms(self) -> list[float]:
        """What is weighed. All but the verifier's own answer count only as far as the look is like flame."""
        flame, appearance = (min(max(log_odds, _SURE[0]), _SURE[1]) / 3 for log_odds in self[:2])
        opinion = min(max(self.opinion, -_SURE[1]), _SURE[1]) / 3
        seen = probability(self.likeness)
        return [
            max(flame, 0),
            min(flame, 0),
            *(seen * term for term in (1, appearance, *self[2:-1], opinion)),
        ]


TERMS = ("for flame", "against flame", "seen", *TrackFeatures._fields[1:])


class TrackEvidence:
    """Running means of the terms, which start from nothing. Fitted weights turn them into log-odds."""

    def __init__(self) -> None:
        self.means = np.zeros((len(MEMORIES_S), len(TERMS)))
        self._added = -math.inf

    def add(self, t: float, features: TrackFeatures) -> None:
        step, self._added = min(t - self._added, _LONGEST_STEP_S), t
        self.means += -np.expm1(-step / np.array(MEMORIES_S))[:, None] * (features.terms() - self.means)

    def log_odds(self, weights: NDArray[np.floating]) -> float:
        """The last weight is a constant."""
        return float(self.means.ravel() @ weights[:-1] + weights[-1])


class Trail:
    """Where a track has lately been looked at."""

    def __init__(self) -> None:
        self._places: deque[tuple[float, Window]] = deque()

    def travel(self, t: float, window: Window) -> float:
        while len(self._places) > 1 and t - self._places[1][0] >= _TRAVEL_S:
            self._places.popleft()
        self._places.append((t, window))
        then, there = self._places[0]
        distance = math.hypot(window.x - there.x, window.y - there.y) / max(window.side, there.side)
        return min(distance / max(t - then, _TRAVEL_S / 2), 1.0)
