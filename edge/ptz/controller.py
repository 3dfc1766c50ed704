"""What the zoom camera does from moment to moment. It runs on whatever clock its rig has."""

import contextlib
import itertools
import logging
import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from edge.errors import FlamewatchError
from edge.model.trouble import ReportTrouble
from edge.ptz.aiming import AimedFrame
from edge.ptz.errors import Interrupted, LinkError, LoginRefused, MoveError, NoAnswer, TakenOver
from edge.ptz.feed import has_detail
from edge.ptz.geometry import Pose
from edge.ptz.health import LOST, HeadHealth
from edge.ptz.rig import PtzRig
from edge.ptz.scheduler import Scheduler
from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from edge.ptz.zoom_verification import RegionFinder, verify_by_zoom
from edge.region import Box

log = logging.getLogger(__name__)

POLL_EVERY = 1.0  # seconds, like the next four
HOME_AFTER = 10.0
STEERING_FOR = 3.0  # after an operator's last move; longer than a pause between two nudges
REOPEN_EVERY = 10.0
LOGIN_RETRY = 60.0
_FIRE_WAITS = "A new fire is waiting, and takes the zoom camera when the steering stops."
_FIRE_TOOK_IT = "A new fire took the zoom camera from the operator."
_TEST_PLACES = (Box(0.36, 0.58, 0.4, 0.62), Box(0.6, 0.48, 0.64, 0.52), Box(0.48, 0.68, 0.52, 0.72))


class Activity(StrEnum):
    OFFLINE = "offline"
    IDLE = "idle"
    FIRE = "on a fire"
    SUSPECT = "looking closer"
    OPERATOR = "with an operator"
    CALIBRATING = "calibrating"
    TESTING = "testing"


@dataclass(frozen=True, slots=True)
class Request:
    """A person's request. With no activity it only asks something, and waits for its turn."""

    work: Callable[[PtzRig], Any]
    activity: Activity | None
    camera: str | None = None  # whose picture it refers to
    done: Future[Any] = field(default_factory=Future)


class PtzController:
    """Other threads may set `targets` and `operator_until`, and append to `requests`."""

    def __init__(
        self,
        rig: PtzRig,
        make_detector: Callable[[], RegionFinder],
        on_result: Callable[[ZoomResult], None],
        report_trouble: ReportTrouble,
    ) -> None:
        self.targets: Sequence[Target] = ()
        self.requests: deque[Request] = deque()
        self.stopping: Callable[[], bool] = lambda: False
        self.operator_until = -math.inf
        self.activity = Activity.OFFLINE
        self.note = ""  # for an operator, while a fire and they both want the camera
        self._steered_at = -math.inf
        self.beat = rig.clock.now()
        self._rig, self._now = rig, rig.clock.now
        self._make_detector, self._on_result = make_detector, on_result
        self._health = HeadHealth(report_trouble)
        verifies = rig.settings.look_closer and rig.aimer.zoom is not None
        self._scheduler = Scheduler(rig.settings.dismiss_for, verifies)
        self._test_places = itertools.cycle(_TEST_PLACES)
        self._tests = 0
        self._connect_at = self._poll_at = -math.inf
        self._home_at = math.inf
        self._link_fault, self._link_failures = "", 0
        self._may_be_moving = False
        rig.while_waiting = self._check

    def step(self) -> None:
        """Do the most urgent thing there is, if any, and return when it is done or given up."""
        self._keep_up()
        for camera in self._rig.views:
            self._health.calibration(camera, self._rig.calibration_fault(camera))
        try:
            self._act()
        except (LinkError, NoAnswer, MoveError) as error:  # from opening the link, or from a stop
            self._go_offline(error)
        yielding = self._now() < self.operator_until
        self._health.held(yielding, self._steered_at)
        if self.activity is not Activity.OFFLINE:
            at_work = Activity.FIRE if self._scheduler.burning else Activity.IDLE
            self.activity = Activity.OPERATOR if yielding else at_work

    def close(self) -> None:
        self._refuse_requests("the unit is stopping")
        with contextlib.suppress(FlamewatchError):
            if self.activity is not Activity.OFFLINE:
                self._rig.mover.halt()
            elif self._may_be_moving:
                self._rig.connect()
        self._rig.head.close()
        self.activity = Activity.OFFLINE

    def _act(self) -> None:
        if self.activity is Activity.OFFLINE:
            if self._now() < self._connect_at:
                self._refuse_requests(self._link_fault)
                self._report(self._scheduler.defer_fires(self._link_fault))
                return
            self._rig.connect()
            self.activity, self._poll_at, self._may_be_moving = Activity.IDLE, -math.inf, False
        if self._now() >= self._poll_at:
            self._poll()
        try:
            self._work()
        except Interrupted:
            self._rig.mover.halt()
        except TakenOver:
            self._yield_to_operator()
        except MoveError as error:
            self._note_stuck(error)

    def _work(self) -> None:
        now = self._now()
        self._settle_claims(now)
        if self.requests:
            self._run(self.requests.popleft())
        elif now < self.operator_until:
            self._report(self._scheduler.defer_fires("an operator is steering the zoom camera"))
        elif target := self._scheduler.choose(now):
            self._record(target, self._visit(target))
        elif self._scheduler.burning:
            self._home_at = now + HOME_AFTER
        elif now >= self._health.test_at and self._can_test():
            self._test()
        elif now >= self._home_at:
            self._begin(Activity.IDLE)
            self._rig.use(self._rig.served[0])
            self._rig.aimer.go(self._rig.aimer.mapping.home)
            self._home_at = math.inf

    def _settle_claims(self, now: float) -> None:
        """A new fire ends an operator's hold, unless they are steering at this moment."""
        held = now < self.operator_until
        if held and self._scheduler.new_fire:
            if now < self._steered_at + STEERING_FOR:
                self.note = _FIRE_WAITS
            else:
                self.operator_until, self.note = -math.inf, _FIRE_TOOK_IT
        elif held or self.note == _FIRE_WAITS or not self._scheduler.burning:
            self.note = ""

    def _begin(self, activity: Activity) -> None:
        self.activity, self._home_at = activity, self._now()
        self._scheduler.look_away()

    def _check(self) -> None:
        """Called throughout every wait."""
        self._keep_up()
        if self.stopping():
            raise Interrupted("interrupted: the unit is stopping")
        if any(request.activity is Activity.OPERATOR for request in tuple(self.requests)):
            raise Interrupted("interrupted: an operator took the zoom camera")
        if self._scheduler.new_fire and self.activity not in (Activity.FIRE, Activity.OPERATOR):
            raise Interrupted("interrupted: a fire needs the zoom camera")

    def _keep_up(self) -> None:
        """What must go on even in the middle of a move."""
        self.beat = self._now()
        if self._rig.mover.unanswered > 1 and self.activity is not Activity.OFFLINE:
            self._health.link(self._rig.mover.silence)
        self._report(self._scheduler.update(self.targets, self.beat))

    def _report(self, results: list[ZoomResult]) -> None:
        for result in results:
            self._on_result(result)

    def _poll(self) -> None:
        mover = self._rig.mover
        if mover.silence and self._now() >= self._connect_at:
            # A serial server may have dropped us silently, or a VISCA camera lost its address.
            self._connect_at = self._now() + REOPEN_EVERY
            self._rig.connect()
        if mover.was_moved():
            self._yield_to_operator()
        self._poll_at = self._now() + POLL_EVERY
        if mover.silence:
            return
        if self._health.cut_off:
            self._health.test_at = self._now()
            self._scheduler.retry(self._now())
        self._health.link(None)
        self._link_failures = 0

    def _go_offline(self, error: FlamewatchError) -> None:
        self._rig.head.close()  # at once, or a replugged adapter comes back under another name
        self._may_be_moving |= self.activity is not Activity.OFFLINE
        self.activity, self._link_fault = Activity.OFFLINE, str(error)
        backoff = 0.5 * 2 ** min(self._link_failures, 3)
        self._connect_at = self._now() + (LOGIN_RETRY if isinstance(error, LoginRefused) else backoff)
        self._link_failures += 1
        self._health.link(self._link_fault)

    def _yield_to_operator(self) -> None:
        self._begin(Activity.OPERATOR)
        self._steered_at = self._now()
        self.operator_until = self._steered_at + self._rig.settings.operator_timeout
        self._rig.aimer.facing = None

    def _run(self, request: Request) -> None:
        if not request.done.set_running_or_notify_cancel():
            return
        self._rig.use(request.camera or self._rig.camera)
        calibration = self._rig.calibration
        if request.activity is Activity.OPERATOR:
            self._yield_to_operator()
        elif request.activity:
            self._begin(request.activity)
        try:
            result = request.work(self._rig)
        except Exception as error:
            request.done.set_exception(error)
            if not isinstance(error, FlamewatchError):
                log.exception("A request to the head failed")
            if isinstance(error, LinkError | TakenOver):
                raise
            if request.activity:
                self._rig.mover.halt()
            return
        finally:
            if request.activity is Activity.OPERATOR:
                self._steered_at = self._now()
        if self._rig.calibration is not calibration:
            self._health.recalibrated(self._rig.camera)
        request.done.set_result(result)

    def _refuse_requests(self, why: str) -> None:
        while self.requests:
            if (done := self.requests.popleft().done).set_running_or_notify_cancel():
                done.set_exception(FlamewatchError(why))

    def _visit(self, target: Target) -> ZoomResult:
        self._rig.use(target.camera)
        self._begin(Activity.FIRE if target.fire else Activity.SUSPECT)
        try:
            result = self._picture(target) if target.fire else self._judge(target)
        except MoveError as error:
            self._note_stuck(error)
            failure = ZoomOutcome.UNVERIFIED if target.fire else ZoomOutcome.UNRESOLVED
            result = ZoomResult(target.key, target.box, failure, note=str(error))
        self._home_at = self._now() + HOME_AFTER
        return result

    def _record(self, target: Target, result: ZoomResult, final: bool = True) -> None:
        if self._scheduler.record(target, result, self._now(), final):
            self._on_result(result)

    def _picture(self, fire: Target) -> ZoomResult:
        result = ZoomResult(
            fire.key, fire.box, ZoomOutcome.UNVERIFIED, note="the zoom camera gives no picture of it"
        )
        want, start = self._rig.aimer.framing(fire.box), self._rig.mover.pose
        for shot in self._rig.aimer.shots(want):
            self._note_arrival(shot, start, want)
            if shot.frame and shot.seen:
                result = ZoomResult(fire.key, fire.box, ZoomOutcome.PICTURED, self._rig.jpeg(shot.frame))
            elif shot.frame and not (self._health.stuck or self._rig.mover.silence):
                note = "the zoom picture could not be matched to the wide one, and may show another place"
                result = ZoomResult(
                    fire.key, fire.box, ZoomOutcome.UNVERIFIED, self._rig.jpeg(shot.frame), note=note
                )
            self._record(fire, result, final=False)
        return result

    def _judge(self, suspect: Target) -> ZoomResult:
        # A detector for each look, since one that was kept would keep its last frames too.
        judged = verify_by_zoom(suspect.box, self._rig.aimer, self._make_detector(), self._rig.clock)
        picture = self._rig.jpeg(judged.frame) if judged.frame else None
        return ZoomResult(suspect.key, suspect.box, judged.outcome, picture, judged.confidence, judged.note)

    def _can_test(self) -> bool:
        aimer = self._rig.aimer
        return not aimer.mover.silence and (aimer.zoom is None or bool(self._testable() and aimer.picture()))

    def _testable(self) -> list[str]:
        return [name for name in self._rig.served if self._rig.views[name].aimer.wide.current()]

    def _test(self) -> None:
        """A head that has seized up, or been knocked, must be found before a fire finds it."""
        self._begin(Activity.TESTING)
        cameras = self._testable() or self._rig.served
        self._tests += 1
        doubted = self._health.doubted
        self._rig.use(doubted if doubted in cameras else cameras[self._tests % len(cameras)])
        aimer = self._rig.aimer
        want, start = aimer.framing(next(self._test_places)), aimer.mover.pose
        *_, shot = aimer.shots(want)
        self._note_arrival(shot, start, want)
        if (
            self._rig.calibration
            and shot.miss is None
            and has_detail(shot.frame)
            and has_detail(aimer.wide.current())
        ):
            self._health.aimed(self._rig.camera, LOST)
        self._health.plan_test(self._now(), len(self._rig.served))

    def _note_stuck(self, error: MoveError) -> None:
        self._home_at = math.inf
        self._health.movement(str(error))
        self._health.plan_test(self._now(), len(self._rig.served))
        self._rig.mover.halt()

    def _note_arrival(self, shot: AimedFrame, start: Pose | None, want: Pose) -> None:
        confirmed = self._rig.profile.reports_position and not self._rig.mover.silence
        # That a head is where it already was proves nothing.
        if (shot.seen or confirmed) and (start is None or start.angle_to(want) > 2):
            if self._health.stuck:
                self._scheduler.retry(self._now())
            self._health.movement(None)
        if shot.miss is not None and self._rig.calibration:
            self._health.aimed(self._rig.camera, shot.miss)
