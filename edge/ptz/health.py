"""What is wrong with the head, told as troubles, and when to try it again. No I/O and no clock."""

import math
import statistics
from collections import deque

from edge.model.trouble import ReportTrouble, camera_key, reporting_for

SELF_TEST_EVERY = 3600.0  # seconds, like the next two
RETEST_EVERY = 15.0  # while something is wrong; it slows down to a twelfth of an hour
LONGEST_HOLD = 900.0
DRIFT = 1.0  # degrees
LOST = math.inf  # the miss of a picture that matches no part of the wide one


class HeadHealth:
    def __init__(self, report: ReportTrouble) -> None:
        self.test_at = -math.inf
        self._report = report
        self._told: dict[str, str | None] = {}
        self._retests = 0
        self._held_since = math.inf
        self._misses: dict[str, deque[float]] = {}  # by wide camera

    @property
    def stuck(self) -> bool:
        return bool(self._told.get("ptz.move"))

    @property
    def cut_off(self) -> bool:
        return bool(self._told.get("ptz.link"))

    def link(self, fault: str | None) -> None:
        self._tell("ptz.link", fault)

    def movement(self, fault: str | None) -> None:
        self._tell("ptz.move", fault)

    def calibration(self, camera: str, fault: str | None) -> None:
        reporting_for(camera, self._tell)("ptz.calibration", fault)

    def held(self, by_another: bool, last_moved: float) -> None:
        """A tour left running on the head looks like an operator who never lets go."""
        self._held_since = min(self._held_since, last_moved) if by_another else math.inf
        fault = "something else keeps moving the zoom camera"
        self._tell("ptz.held", fault if last_moved > self._held_since + LONGEST_HOLD else None)

    @property
    def doubted(self) -> str | None:
        """A wide camera at which it seems to aim badly."""
        drifted = (name for name in self._misses if self._told.get(camera_key("ptz.drift", name)))
        missed = (name for name, misses in self._misses.items() if misses[-1] > DRIFT)
        return next(missed, None) or next(drifted, None)

    def aimed(self, camera: str, miss: float) -> None:
        """One miss may be a mismatch, so it takes two of the last three."""
        misses = self._misses.setdefault(camera, deque(maxlen=3))
        misses.append(miss)
        usual, tell = statistics.median_low(misses), reporting_for(camera, self._tell)
        if usual > DRIFT and len(misses) > 1:
            how = "no longer finds the wide camera's view" if usual == LOST else f"aims {usual:.1f}° off"
            tell("ptz.drift", f"the zoom camera {how}")
        elif usual < 0.7 * DRIFT:
            tell("ptz.drift", None)

    def recalibrated(self, camera: str) -> None:
        self._misses.pop(camera, None)
        self._tell(camera_key("ptz.drift", camera), None)

    def plan_test(self, now: float, cameras: int) -> None:
        """Each camera has its turn within SELF_TEST_EVERY."""
        if self.stuck or self.doubted:
            self.test_at = now + min(RETEST_EVERY * 2 ** min(self._retests // 4, 5), SELF_TEST_EVERY / 12)
            self._retests += 1
        else:
            self.test_at, self._retests = now + SELF_TEST_EVERY / cameras, 0

    def _tell(self, key: str, fault: str | None) -> None:
        if self._told.get(key, "") != fault:
            self._told[key] = fault
            self._report(key, fault)
