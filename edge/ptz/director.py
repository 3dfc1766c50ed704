"""What the zoom camera does from moment to moment. It runs on whatever clock its rig has."""

import contextlib
import math
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from edge.errors import FlamewatchError
from edge.events import ReportTrouble
from edge.ptz.aiming import Shot
from edge.ptz.closer import Watcher, look_closer
from edge.ptz.errors import Interrupted, LinkError, LoginRefused, MoveError, NoAnswer, TakenOver
from edge.ptz.feed import jpeg
from edge.ptz.geometry import Pose
from edge.ptz.planner import Planner
from edge.ptz.rig import Rig
from edge.ptz.targets import Look, Outcome, Target
from edge.region import Box

POLL_EVERY = 1.0  # seconds, like all that follow
HOME_AFTER = 10.0
SELF_TEST_EVERY = 3600.0
RETEST_EVERY = 15.0  # while something is wrong; it doubles each time
LOGIN_RETRY = 120.0
DRIFT = 1.0  # degrees
_TEST_PLACES = tuple(
    Box(x - 0.02, y - 0.02, x + 0.02, y + 0.02) for x, y in ((0.38, 0.6), (0.62, 0.5), (0.5, 0.7))
)


class Activity(StrEnum):
    OFFLINE = "offline"
    IDLE = "idle"
    FIRE = "on a fire"
    SUSPECT = "looking closer"
    OPERATOR = "with an operator"
    CALIBRATING = "calibrating"
    TESTING = "testing"


@dataclass(frozen=True, slots=True)
class Errand:
    """A person's request. With no activity it only asks something, and waits for its turn."""

    work: Callable[[Rig], Any]
    activity: Activity | None
    done: Future[Any] = field(default_factory=Future)


class Director:
    """Other threads may set `targets` and `operator_until`, and append to `errands`."""

    def __init__(
        self,
        rig: Rig,
        make_detector: Callable[[], Watcher],
        on_look: Callable[[Look], None],
        report_trouble: ReportTrouble,
    ) -> None:
        self.targets: Sequence[Target] = ()
        self.errands: deque[Errand] = deque()
        self.stopping: Callable[[], bool] = lambda: False
        self.operator_until = -math.inf
        self.activity = Activity.OFFLINE
        self.beat = rig.clock.now()
        self._rig, self._now = rig, rig.clock.now
        self._make_detector, self._on_look, self._report = make_detector, on_look, report_trouble
        self._detector: Watcher | None = None
        self._planner = Planner(
            rig.settings.dismiss_for, rig.settings.look_closer and rig.aimer.zoom is not None
        )
        self._connect_at = self._poll_at = self._test_at = -math.inf
        self._home_at = math.inf
        self._link_fault = "the head is not connected yet"
        self._link_failures = self._retests = self._tests = 0
        self._stuck = False
        self._misses: deque[float] = deque(maxlen=3)
        rig.while_waiting = self._check

    def step(self) -> None:
        """Do the most urgent thing there is, if any, and return when it is done or given up."""
        self._take_targets()
        self._report("ptz.calibration", self._rig.calibration_fault)
        try:
            try:
                self._act()
            except Interrupted:
                self._rig.mover.halt()
            except TakenOver:
                self._yield_to_operator()
            except MoveError as error:
                self._note_stuck(str(error))
        except (LinkError, NoAnswer, MoveError) as error:
            self._go_offline(error)
        if self.activity is not Activity.OFFLINE:
            yielding = self._now() < self.operator_until
            self.activity = (
                Activity.OPERATOR if yielding else Activity.FIRE if self._planner.burning else Activity.IDLE
            )

    def close(self) -> None:
        self._refuse_errands("the unit is stopping")
        if self.activity is not Activity.OFFLINE:
            with contextlib.suppress(FlamewatchError):
                self._rig.mover.halt()
        self._rig.head.close()

    def _act(self) -> None:
        if self.activity is Activity.OFFLINE:
            if self._now() < self._connect_at:
                self._refuse_errands(self._link_fault)
                self._tell(self._planner.excuse(self._link_fault))
                return
            self._rig.connect()
            self.activity, self._poll_at = Activity.IDLE, -math.inf
        if self._now() >= self._poll_at:
            self._poll()
        if self.errands:
            self._run(self.errands.popleft())
        elif self._now() < self.operator_until:
            self._tell(self._planner.excuse("an operator has the zoom camera"))
        elif target := self._planner.choose(self._now()):
            self._visit(target)
        elif self._planner.burning:
            self._home_at = self._now() + HOME_AFTER
        elif self._now() >= self._test_at and not self._rig.mover.silence:
            self._test()
        elif self._now() >= self._home_at:
            self._home_at = math.inf
            self._planner.look_away()
            self._rig.aimer.go(self._rig.aimer.mapping.home)

    def _check(self) -> None:
        """Called throughout every wait."""
        self._take_targets()
        if self.stopping():
            raise Interrupted("the unit is stopping")
        if any(errand.activity is Activity.OPERATOR for errand in tuple(self.errands)):
            raise Interrupted("an operator took the zoom camera")
        if self._planner.new_fire and self.activity not in (Activity.FIRE, Activity.OPERATOR):
            raise Interrupted("a fire needs the zoom camera")

    def _take_targets(self) -> None:
        self.beat = self._now()
        self._tell(self._planner.update(self.targets, self.beat))

    def _tell(self, looks: list[Look]) -> None:
        for look in looks:
            self._on_look(look)

    def _poll(self) -> None:
        mover = self._rig.mover
        if mover.silence and self._now() >= self._connect_at:
            # A serial server may have dropped us silently, or a VISCA camera lost its address.
            self._connect_at = self._now() + 10
            self._rig.connect()
        if mover.was_moved():
            self._yield_to_operator()
        self._poll_at = self._now() + POLL_EVERY
        if mover.silence:
            self._link_failures += 1
            if self._link_failures > 1:
                self._report("ptz.link", mover.silence)
            return
        self._report("ptz.link", None)
        if self._link_failures:
            self._link_failures, self._test_at = 0, self._now()
            self._planner.retry(self._now())

    def _go_offline(self, error: FlamewatchError) -> None:
        self._rig.head.close()  # at once, or a replugged adapter comes back under another name
        self.activity, self._link_fault = Activity.OFFLINE, str(error)
        wait = (
            LOGIN_RETRY if isinstance(error, LoginRefused) else min(0.5 * 2 ** min(self._link_failures, 3), 4)
        )
        self._connect_at = self._now() + wait
        self._link_failures += 1
        self._report("ptz.link", self._link_fault)

    def _yield_to_operator(self) -> None:
        self.operator_until = self._now() + self._rig.settings.operator_timeout
        self._home_at = self._now()
        self._rig.aimer.facing = None
        self._planner.look_away()

    def _run(self, errand: Errand) -> None:
        if not errand.done.set_running_or_notify_cancel():
            return
        calibration = self._rig.calibration
        if errand.activity:
            self.activity, self._home_at = errand.activity, self._now()
            self._planner.look_away()
        try:
            errand.done.set_result(errand.work(self._rig))
        except Exception as error:
            errand.done.set_exception(error)
            if isinstance(error, LinkError | Interrupted) or not isinstance(error, FlamewatchError):
                raise
        finally:
            if errand.activity is Activity.OPERATOR:
                self.operator_until = self._now() + self._rig.settings.operator_timeout
        if self._rig.calibration is not calibration:
            self._misses.clear()
            self._report("ptz.drift", None)

    def _refuse_errands(self, why: str) -> None:
        while self.errands:
            if (done := self.errands.popleft().done).set_running_or_notify_cancel():
                done.set_exception(FlamewatchError(why))

    def _visit(self, target: Target) -> None:
        self.activity = Activity.FIRE if target.fire else Activity.SUSPECT
        self._home_at = self._now()
        self._planner.look_away()
        try:
            look = self._picture(target) if target.fire else self._judge(target)
        except MoveError as error:
            self._note_stuck(str(error))
            failure = Outcome.UNVERIFIED if target.fire else Outcome.UNRESOLVED
            look = Look(target.key, target.box, failure, note=str(error))
        self._record(target, look)
        self._home_at = self._now() + HOME_AFTER

    def _record(self, target: Target, look: Look, final: bool = True) -> None:
        if self._planner.record(target, look, self._now(), final):
            self._on_look(look)

    def _picture(self, fire: Target) -> Look:
        look = Look(fire.key, fire.box, Outcome.UNVERIFIED, note="the zoom camera gives no picture")
        want, start = self._rig.aimer.framing(fire.box), self._rig.mover.pose
        for shot in self._rig.aimer.shots(want):
            if shot.frame and shot.seen:
                look = Look(fire.key, fire.box, Outcome.PICTURED, jpeg(shot.frame))
            elif shot.frame and not self._stuck:
                note = "the zoom picture could not be matched to the wide one, and may show another place"
                look = Look(fire.key, fire.box, Outcome.UNVERIFIED, jpeg(shot.frame), note=note)
            self._record(fire, look, final=False)
            self._note_arrival(shot, start, want)
        return look

    def _judge(self, suspect: Target) -> Look:
        self._detector = self._detector or self._make_detector()
        judged = look_closer(suspect.box, self._rig.aimer, self._detector, self._rig.clock)
        picture = jpeg(judged.frame) if judged.frame else None
        return Look(suspect.key, suspect.box, judged.outcome, picture, judged.confidence, judged.note)

    def _test(self) -> None:
        """A head that has seized up, or been knocked, must be found before a fire finds it."""
        self.activity, self._home_at = Activity.TESTING, self._now()
        self._planner.look_away()
        self._tests += 1
        want, start = (
            self._rig.aimer.framing(_TEST_PLACES[self._tests % len(_TEST_PLACES)]),
            self._rig.mover.pose,
        )
        self._test_at = self._now() + RETEST_EVERY  # in case it is cut short
        *_, shot = self._rig.aimer.shots(want)
        self._note_arrival(shot, start, want)
        if (
            self._stuck
            or (shot.frame is None and self._tests < 3)
            or (self._rig.calibration and (shot.miss or 0) > DRIFT)
        ):
            self._retest_soon()
        else:
            self._retests, self._test_at = 0, self._now() + SELF_TEST_EVERY

    def _retest_soon(self) -> None:
        self._test_at = self._now() + min(
            RETEST_EVERY * 2 ** min(self._retests // 4, 10), SELF_TEST_EVERY / 12
        )
        self._retests += 1

    def _note_stuck(self, why: str) -> None:
        self._stuck, self._home_at = True, math.inf
        self._report("ptz.move", why)
        self._retest_soon()
        self._rig.mover.halt()

    def _note_arrival(self, shot: Shot, start: Pose | None, want: Pose) -> None:
        # To be where it already was proves nothing about a head.
        confirmed = self._rig.profile.reports_position and not self._rig.mover.silence
        if shot.seen or (confirmed and (start is None or start.angle_to(want) > 2)):
            if self._stuck:
                self._planner.retry(self._now())
            self._stuck = False
            self._report("ptz.move", None)
        if shot.miss is None or self._rig.calibration is None:
            return
        self._misses.append(shot.miss)
        miss = statistics.median_low(self._misses)
        if miss > DRIFT and len(self._misses) > 1:
            self._report("ptz.drift", f"the zoom camera aims {miss:.1f}° off: run `flamewatch calibrate`")
        elif miss < 0.7 * DRIFT:
            self._report("ptz.drift", None)
