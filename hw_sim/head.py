"""The motors of a pan-tilt-zoom head. Commands and questions carry the time; nothing here has a clock."""

import math
from dataclasses import dataclass, replace

import numpy as np

LATENCY = 0.04  # seconds from a command to its effect
LONGEST_ZOOM = 10.0
# How far the zoom motor has travelled at 1x, 2x ... 10x, for a common 5.1 to 51 mm lens.
_TRAVEL = (0.0, 0.376, 0.563, 0.684, 0.776, 0.847, 0.902, 0.944, 0.977, 1.0)
_MAGNIFICATIONS = tuple(range(1, 11))
_RAMP = 0.3  # seconds that speeding up and braking add to a move


def magnification(travel: float) -> float:
    return float(np.interp(travel, _TRAVEL, _MAGNIFICATIONS))


def travel_for(magnification: float) -> float:
    return float(np.interp(magnification, _MAGNIFICATIONS, _TRAVEL))


@dataclass(frozen=True, slots=True)
class _Move:
    start: float
    seconds: float
    origin: float
    goal: float
    load: float  # where the camera was at the start, within the gears' slack
    eased: bool = False

    def at(self, t: float) -> float:
        if t >= self.start + self.seconds:
            return self.goal
        done = (t - self.start) / self.seconds
        return self.origin + (self.goal - self.origin) * (
            done * done * (3 - 2 * done) if self.eased else done
        )


class Axis:
    """One motor. Without limits it turns endlessly, and takes the short way round."""

    def __init__(self, speed: float, limits: tuple[float, float] | None, backlash: float = 0.0) -> None:
        self.limits = limits
        self.jammed = False
        self._speed, self._backlash = speed, backlash
        self._moves: tuple[_Move, ...] = (_Move(-math.inf, 0, 0, 0, 0),)

    @property
    def rests_at(self) -> float:
        return self._moves[-1].start + self._moves[-1].seconds

    def reading(self, t: float) -> float:
        """What the motor's encoder says."""
        return self._move_at(t).at(t)

    def actual(self, t: float) -> float:
        """Where the camera is, behind the slack."""
        motor, slack = self.reading(t), self._backlash / 2
        return min(max(self._move_at(t).load, motor - slack), motor + slack)

    def go(self, goal: float, t: float) -> None:
        here = self.reading(t + LATENCY)
        if self.limits is None:
            goal = here + (goal - here + 180) % 360 - 180
        self._begin(goal, self._speed, t + LATENCY, eased=True)

    def run(self, share: float, t: float) -> None:
        """Turn at a share of full speed, from -1 to 1, until told otherwise."""
        goal = self.reading(t + LATENCY) + float(np.sign(share)) * 1e6
        self._begin(goal, self._speed * (abs(share) or 1), t + LATENCY, eased=False)

    def _begin(self, goal: float, speed: float, t: float, eased: bool) -> None:
        here = self.reading(t)
        goal = here if self.jammed else float(np.clip(goal, *self.limits)) if self.limits else goal
        if goal == here and t >= self.rests_at:
            return
        seconds = abs(goal - here) / speed + (_RAMP if eased else 0)
        first, *rest = (*self._moves[-31:], _Move(t, seconds, here, goal, self.actual(t), eased))
        self._moves = (replace(first, start=-math.inf), *rest)

    def _move_at(self, t: float) -> _Move:
        return next(move for move in reversed(self._moves) if move.start <= t)


class SimHead:
    """Pan and tilt are in degrees, right and up; zoom is the lens's travel from 0 to 1."""

    def __init__(
        self,
        pan_limits: tuple[float, float] | None = None,
        tilt_limits: tuple[float, float] = (-90.0, 30.0),
        backlash: float = 0.0,
    ) -> None:
        self.pan = Axis(90.0, pan_limits, backlash)
        self.tilt = Axis(60.0, tilt_limits, backlash)
        self.zoom = Axis(0.45, (0.0, 1.0))
        self.axes = (self.pan, self.tilt, self.zoom)
        self._presets: dict[int, list[float]] = {}

    @property
    def jammed(self) -> bool:
        """A jammed head still talks, but starts no move."""
        return self.pan.jammed

    @jammed.setter
    def jammed(self, jammed: bool) -> None:
        for axis in self.axes:
            axis.jammed = jammed

    @property
    def rests_at(self) -> float:
        return max(axis.rests_at for axis in self.axes)

    def store(self, preset: int, t: float) -> None:
        self._presets[preset] = [axis.reading(t) for axis in self.axes]

    def recall(self, preset: int, t: float) -> None:
        for axis, goal in zip(self.axes, self._presets.get(preset, ()), strict=False):
            axis.go(goal, t)
