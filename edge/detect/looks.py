"""One look at a tracked region: what the verifiers and the track's own path say of it."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from edge.detect.crops import CONTEXT, SMALLEST_WINDOW, Window, cut_colour
from edge.detect.networks import APPEARANCE_SIDE, Appearance, Motion
from edge.detect.scrutiny import Scrutiny
from edge.detect.tracker import Track
from edge.frame import Frame

VERIFIERS = ("appearance", "motion", "scrutiny")  # in the order in which they are asked
_SURE = 5.0  # log-odds; a verifier that says more is only overconfident
_TRAVEL_S = 1.2


class Look(NamedTuple):
    forest: float
    travel: float  # window sides a second; fire is rooted and traffic is not
    size: float  # doublings of what fills the smallest window, from −1 for a speck to 2
    appearance: float = 0.0  # log-odds, like the next two; 0 until it is asked
    motion: float = 0.0
    scrutiny: float = 0.0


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


def outline(track: Track, trail: Trail, frame: Frame) -> Look:
    """What is known before any verifier is asked."""
    box = track.sighting.box
    longest = max(box.width * frame.width, box.height * frame.height)
    window = Window.on(track.sighting, frame)
    return Look(
        forest=track.sighting.score if track.seen == frame.t else 0.5,
        travel=trail.travel(frame.t, window),
        size=min(max(math.log2(min(window.side, CONTEXT * longest) / SMALLEST_WINDOW), -1.0), 2.0),
    )


class Looker:
    def __init__(self, models: Path) -> None:
        self._appearance, self._motion, self._scrutiny = Appearance(models), Motion(models), Scrutiny(models)

    def ask(self, verifier: str, track: Track, recent: Sequence[Frame], monochrome: bool) -> float:
        window = Window.on(track.sighting, recent[-1])
        if verifier == "scrutiny":
            log_odds = self._scrutiny.crop(cut_colour(recent[-1], window, APPEARANCE_SIDE), monochrome)
        else:
            log_odds = (self._motion if verifier == "motion" else self._appearance).look(recent, window)
        return min(max(log_odds, -_SURE), _SURE)
