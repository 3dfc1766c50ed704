"""Taking a head without absolute moves to a pose: short timed pushes, with a look after each."""

import math
from collections.abc import Callable

from edge.ptz.clock import Clock
from edge.ptz.errors import MoveError
from edge.ptz.geometry import Pose, ZoomLens, wrap
from edge.ptz.heads.head import Head
from edge.ptz.profile import Profile

TOLERANCE = 0.035  # of the picture's width
_SPEEDS = (0.5, 0.12, 0.03)  # shares of full speed
_SHORTEST_PUSH, _LONGEST_PUSH = 0.25, 3.0  # seconds
_MOST_PUSHES = 16
_ZOOM_STEP = math.log(2.2)  # more, and the picture could not be found again
_ZOOM_TOLERANCE = 0.15


class Steering:
    """`sight` waits for a still picture and tells the pose it shows, given a guess if there is one."""

    def __init__(
        self, head: Head, profile: Profile, clock: Clock, sight: Callable[[Pose | None], Pose | None]
    ) -> None:
        self._head, self._profile, self._clock, self._sight = head, profile, clock, sight
        self._pose: Pose | None = None
        # How fast each axis really goes at each speed, learnt from every push; negative if it is reversed.
        zoom_rate = math.log(profile.longest_zoom) / profile.zoom_seconds
        self._rates = [
            {speed: speed * profile.pan_speed for speed in _SPEEDS},
            {speed: speed * profile.tilt_speed for speed in _SPEEDS},
            {1.0: zoom_rate},
        ]
        self._sense_known = [False, False, False]

    def go(self, want: Pose, lens: ZoomLens) -> Pose:
        here = self._sight(self._pose) or self._search()
        idle = 0
        for _ in range(_MOST_PUSHES):
            self._pose, gaps = here, self._gaps(here, want, lens)
            if not any(gaps):
                break
            pushes = [self._plan(axis, gap) for axis, gap in enumerate(gaps)]
            self._push(pushes)
            pan, tilt, zoom = (self._expected(axis, *push) for axis, push in enumerate(pushes))
            longest = self._profile.longest_zoom
            seen = self._sight(
                Pose(wrap(here.pan + pan), here.tilt + tilt, min(max(here.zoom * math.exp(zoom), 1), longest))
            )
            if seen is None:
                here = self._search()
                continue
            idle = idle + 1 if seen.angle_to(here) < 0.1 * math.hypot(pan, tilt) - 0.1 else 0
            if idle == 3:
                raise MoveError(
                    "the head does not move when it is steered: check the wiring and the protocol"
                )
            for axis, moved in enumerate(seen.minus(here)):
                self._learn(axis, *pushes[axis], moved)
            here = seen
        self._pose = here
        return here

    def _gaps(self, here: Pose, want: Pose, lens: ZoomLens) -> list[float]:
        """What is left to do on each axis. It zooms in no further than keeps the target in the picture."""
        pan, tilt, zoom = want.minus(here)
        tolerance = 0.6 * TOLERANCE * lens.field(want.zoom)
        room = math.log(lens.field(here.zoom) / max(2.5 * want.angle_to(here), 0.01))
        zoom = min(zoom, room, _ZOOM_STEP) if room > 0 else min(zoom, 0, max(room, -math.log(here.zoom)))
        return [
            gap if abs(gap) > least else 0.0
            for gap, least in ((pan, tolerance), (tilt, tolerance), (zoom, _ZOOM_TOLERANCE))
        ]

    def _plan(self, axis: int, gap: float) -> tuple[float, float]:
        """A signed speed and a time: the fastest speed at which the push is long enough to be timed well."""
        rates = self._rates[axis]
        speed = next((s for s, rate in rates.items() if abs(gap / rate) >= _SHORTEST_PUSH), min(rates))
        seconds = gap / rates[speed]
        longest = _LONGEST_PUSH if self._sense_known[axis] or axis == 2 else _SHORTEST_PUSH
        return (math.copysign(speed, seconds), min(abs(seconds), longest)) if gap else (0.0, 0.0)

    def _expected(self, axis: int, speed: float, seconds: float) -> float:
        return math.copysign(seconds, speed) * self._rates[axis][abs(speed)] if speed else 0.0

    def _learn(self, axis: int, speed: float, seconds: float, moved: float) -> None:
        expected, rates = self._expected(axis, speed, seconds), self._rates[axis]
        if abs(expected) < (0.2 if axis == 2 else 0.8) or abs(moved / expected) < 0.2:
            return  # lost in the backlash, or against a limit
        ratio = moved / expected
        if not self._sense_known[axis] and axis != 2:
            self._rates[axis] = {other: rate * ratio for other, rate in rates.items()}
            self._sense_known[axis] = True
        elif ratio > 0:
            rates[abs(speed)] *= min(ratio, 3) ** 0.7

    def _push(self, pushes: list[tuple[float, float]]) -> None:
        began = self._clock.now()
        try:
            for end in sorted({seconds for _, seconds in pushes if seconds}):
                self._head.drive(*(speed if seconds >= end else 0.0 for speed, seconds in pushes))
                self._clock.sleep(began + end - self._clock.now())
        finally:
            self._head.stop()

    def _search(self) -> Pose:
        """Zoom out and look around, at several tilts, until the picture overlaps the wide one."""
        rest, profile = (0.0, 0.0), self._profile
        self._push([rest, rest, (-1.0, 1.2 * profile.zoom_seconds)])
        step = 0.6 * profile.field_of_view
        for sense, climb in ((1, 0), (-1, -1), (1, 2)):
            for pushes in [
                [rest, (math.copysign(0.5, climb), abs(climb) * step / profile.tilt_speed), rest]
            ] + [[(sense * 0.5, 2 * step / profile.pan_speed), rest, rest]] * math.ceil(360 / step):
                self._push(pushes)
                if seen := self._sight(None):
                    return seen
        raise MoveError("the head is steered by pictures, and its picture matches no part of the wide one")
