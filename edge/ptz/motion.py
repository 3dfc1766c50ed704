"""Sending a head to a pose, and knowing whether it got there."""

import math

from edge.ptz.clock import Clock
from edge.ptz.errors import MoveError, NoAnswer, StoppedShort, TakenOver
from edge.ptz.geometry import Pose, wrap
from edge.ptz.heads.head import Head, Span
from edge.ptz.profile import Profile

# Degrees of pan, degrees of tilt, and the logarithm of a zoom ratio.
_EXACT = (0.08, 0.08, 0.01)
_NEAR = (0.7, 0.7, 0.08)
_UNMOVED = (0.03, 0.03, 0.003)

_POLL = 0.04
_STEADY_FOR = 0.3
_STUCK_FOR = 1.0


def _within(a: Pose, b: Pose, tolerances: tuple[float, float, float]) -> bool:
    return all(abs(gap) <= tolerance for gap, tolerance in zip(a.minus(b), tolerances, strict=True))


class Mover:
    def __init__(self, head: Head, profile: Profile, clock: Clock) -> None:
        self.head, self.profile = head, profile
        self.pose: Pose | None = None  # where the motors last rested, by their word or else by our command
        self.approach = (0.0, 0.0)  # the sense in which pan and tilt last turned, which decides the backlash
        self.silence: str | None = None  # why the position could not be read, the last time it was tried
        self.unanswered = 0  # questions in a row
        self.asked_at = 0.0
        self._clock = clock

    def read(self) -> Pose | None:
        self.asked_at = self._clock.now()
        if not self.profile.reports_position:
            return None
        try:
            reading = self.head.position()
        except NoAnswer as error:
            self.silence, self.unanswered = str(error), self.unanswered + 1
            return None
        self.silence, self.unanswered = None, 0
        return reading

    def known_pose(self) -> Pose | None:
        self.pose = self.pose or self.read()
        return self.pose

    def was_moved(self) -> bool:
        """Whether someone else has moved the head from where it last rested."""
        before, reading = None if self.silence else self.pose, self.read()
        if reading is None or (before and _within(before, reading, _NEAR)):
            return False
        self.pose = reading
        return before is not None

    def halt(self) -> None:
        self.pose = None
        self.head.stop()

    def reachable(self, pose: Pose) -> Pose:
        reach, pan = self.head.reach, pose.pan
        if reach.pan:
            middle = sum(reach.pan) / 2
            pan = _clamped(wrap(pan - middle) + middle, reach.pan)
        return Pose(pan, _clamped(pose.tilt, reach.tilt), _clamped(pose.zoom, reach.zoom))

    def go(self, want: Pose, backlash: tuple[float, float] = (0.0, 0.0)) -> bool:
        """Return once the head has arrived; True if it said so itself, False if it has only had the time."""
        start = self.known_pose()
        pan, tilt, _ = want.minus(start or want)
        # The camera trails its motor by half the backlash, so the motor has to go that much further.
        lead = [
            math.copysign(slack / 2, gap + sense * slack / 2)
            for gap, sense, slack in zip((pan, tilt), self.approach, backlash, strict=True)
        ]
        want, self.pose = Pose(want.pan + lead[0], want.tilt + lead[1], want.zoom), None
        for _ in range(2):  # a frame may have been lost
            self.head.move_to(self.reachable(want))
            goal = self.reachable(want)  # a refusal may have taught the driver new limits
            reading = self._await(goal, self._travel_time(start, goal))
            if reading is None or _within(reading, goal, _NEAR):
                break
        self.pose = reading or goal
        pan, tilt, _ = self.pose.minus(start or self.pose)
        self.approach = (_sense(pan) or self.approach[0], _sense(tilt) or self.approach[1])
        if _within(self.pose, goal, _NEAR):
            return reading is not None
        if start and _within(self.pose, start, _NEAR):
            raise MoveError(
                f"the head was sent to {goal} and did not move: it is jammed, or ignores absolute moves"
            )
        raise StoppedShort(
            f"the head was sent to {goal} and stopped at {self.pose}: it is blocked, or at a limit"
        )

    def _await(self, goal: Pose, seconds: float) -> Pose | None:
        """Where the head came to rest, or None if it does not say."""
        began = changed = self._clock.now()
        last, nearest = None, math.inf
        while True:
            reading, now = self.read(), self._clock.now()
            if reading is None:
                if now >= began + seconds:
                    return None
            elif _within(reading, goal, _EXACT):
                return reading
            else:
                if last is None or not _within(reading, last, _UNMOVED):
                    last, changed = reading, now
                nearest = min(nearest, reading.angle_to(goal))
                rested = now - changed > (_STEADY_FOR if _within(reading, goal, _NEAR) else _STUCK_FOR)
                if rested or now > began + 2 * seconds + 5:
                    if reading.angle_to(goal) > nearest + 2:
                        raise TakenOver("someone else is moving the head")
                    return reading
            self._clock.sleep(_POLL)

    def _travel_time(self, start: Pose | None, goal: Pose) -> float:
        profile = self.profile
        full_zoom = math.log(profile.longest_zoom)
        pan, tilt, zoom = goal.minus(start) if start else (180, 90, full_zoom)
        if start and self.head.reach.pan:
            pan = goal.pan - self.reachable(start).pan
        times = pan / profile.pan_speed, tilt / profile.tilt_speed, zoom / full_zoom * profile.zoom_seconds
        return max(map(abs, times)) + 0.4


def _clamped(value: float, span: Span) -> float:
    return min(max(value, span[0]), span[1])


def _sense(gap: float) -> float:
    return math.copysign(1, gap) if abs(gap) > _EXACT[0] else 0.0
