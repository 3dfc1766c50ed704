"""Specks that keep flickering, yet show too little for the verifiers to call them even suspects.

A glimmer is only a reason to turn the zoom camera. The room never hears of it, unless the zoom picture shows
fire.
"""

import math
from collections.abc import Sequence

import numpy as np

from edge.detect.blobs import find_blobs
from edge.detect.proposer import SEARCH_S
from edge.detect.specks import Specks
from edge.detect.sums import PATCH
from edge.frame import Frame
from edge.ptz.targets import GLIMMER, Target, ZoomOutcome, ZoomResult
from edge.region import Box

_MOST = 16
_PATIENCE = 1.0  # seconds, like the rest; a speck may rest for so long
_LEAST_AGE = 3.0
_LOOK_EVERY = 30.0
_RETRY_AFTER = 120.0
_REMIND_EVERY = 5.0


class Glimmers:
    def __init__(self) -> None:
        self._specks = Specks()
        self._seen: dict[Box, tuple[float, float]] = {}  # first and last
        self._last: Frame | None = None
        self._due = -math.inf

    @property
    def found(self) -> dict[Box, float]:
        """Since when; the oldest first."""
        return {box: first for box, (first, _) in sorted(self._seen.items(), key=lambda item: item[1])}

    def due(self, now: float) -> bool:
        return now >= self._due

    def observe(self, frame: Frame | None, now: float) -> None:
        """None means that the camera is lost."""
        if frame is self._last:
            return
        last, self._last, self._due = self._last, frame, now + SEARCH_S
        if frame is None or last is None or last.luma.shape != frame.luma.shape:
            self._specks, self._seen = Specks(), {}
            return
        marks = np.zeros((frame.height // PATCH, frame.width // PATCH), np.uint8)
        self._specks.mark(frame, marks, 1)
        seen = {box: times for box, times in self._seen.items() if now - times[1] <= _PATIENCE}
        for edges in find_blobs(marks, 1, 0.0)[:_MOST, :4] * PATCH / ([frame.width, frame.height] * 2):
            box = Box(*edges.tolist())
            earlier = [seen.pop(old)[0] for old in list(seen) if old.shared_area(box)]
            seen[box] = min(earlier, default=now), now
        self._seen = seen


class GlimmerRota:
    """Real scenes glimmer here and there, so few get a look, and no place gets two in a row."""

    def __init__(self, rest_for: float) -> None:
        self._rest_for = rest_for
        self._resting: dict[Box, float] = {}
        self._promoted: list[Box] = []
        self._look_at = self._remind_at = -math.inf

    def choose(self, found: dict[Box, float], targets: Sequence[Target], now: float) -> Target | None:
        if now < self._look_at:
            return None
        self._resting = {box: until for box, until in self._resting.items() if until > now}
        for box, since in found.items():
            known = any(box.shared_area(target.box) for target in targets)
            rests = any(box.share_inside(place) > 0.5 for place in self._resting)
            if now >= since + _LEAST_AGE and not (known or rests):
                return Target(GLIMMER, box, fire=False)
        return None

    def record(self, look: ZoomResult, now: float) -> None:
        self._look_at = now + _LOOK_EVERY
        self._resting[look.box] = now + (
            self._rest_for if look.outcome is ZoomOutcome.DISMISSED else _RETRY_AFTER
        )
        if look.outcome is ZoomOutcome.PROMOTED:
            self._promoted = [*self._promoted[-_MOST:], look.box]

    def still_burning(
        self, found: dict[Box, float], targets: Sequence[Target], now: float
    ) -> list[ZoomResult]:
        """The wide detector cannot see a fire that was found this way, and would soon take it to be out."""
        if now < self._remind_at:
            return []
        alarmed = [
            place for place in self._promoted if any(t.fire and t.box.shared_area(place) for t in targets)
        ]
        for place in alarmed:  # not masked, then: if it outlasts a reset it must alarm again soon
            self._resting.pop(place, None)
        flickering = [place for place in alarmed if any(box.shared_area(place) for box in found)]
        if flickering:  # a moment's rest must not cost a whole period
            self._remind_at = now + _REMIND_EVERY
        return [
            ZoomResult(GLIMMER, place, ZoomOutcome.PROMOTED, note="it still flickers") for place in flickering
        ]
