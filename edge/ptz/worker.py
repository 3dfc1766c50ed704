"""The zoom camera's thread, and its face towards the rest of the unit. No call here waits for the head."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

from edge.errors import FlamewatchError
from edge.model.trouble import ReportTrouble
from edge.ptz.clock import TICK, RealClock
from edge.ptz.closer import Watcher
from edge.ptz.controller import Activity, PtzController, Request
from edge.ptz.feed import LatestFrame
from edge.ptz.geometry import Lens
from edge.ptz.operations import OPERATIONS, Say, perform
from edge.ptz.rig import PtzRig
from edge.ptz.settings import MountSettings, PtzSettings
from edge.ptz.targets import Target, ZoomResult
from edge.region import Box

_MOST_WAITING = 16


class ZoomStatus(NamedTuple):
    state: Activity
    footprint: list[tuple[float, float]]  # the zoom picture's outline, in the wide one; none while it moves
    calibration_error: float | None  # degrees
    note: str = ""  # a sentence for the operator, while a fire and they both want the camera


class ZoomWorker:
    def __init__(
        self,
        ptz: PtzSettings,
        mount: MountSettings,
        state_dir: Path,
        make_detector: Callable[[], Watcher],
        on_result: Callable[[ZoomResult], None],
        report_trouble: ReportTrouble,
        has_camera: bool = True,
    ) -> None:
        clock = RealClock()
        wide, zoom = LatestFrame(clock), LatestFrame(clock)
        self.offer_wide, self.offer_zoom = wide.offer, zoom.offer
        self.zoom_asked_at: Callable[[], float] = lambda: zoom.asked_at
        self._rig = PtzRig(ptz, mount, state_dir, (wide, zoom if has_camera else None), clock)
        self._controller = PtzController(self._rig, make_detector, on_result, report_trouble)

    @property
    def beat(self) -> float:
        """When it last made progress, on the monotonic clock."""
        return self._controller.beat

    @property
    def lens(self) -> Lens:
        return (self._rig.calibration.mapping if self._rig.calibration else self._rig.nominal).lens

    def run(self, stop: threading.Event) -> None:
        self._controller.stopping = stop.is_set
        self._rig.load_calibration()
        try:
            while not stop.is_set():
                self._controller.step()
                stop.wait(2 * TICK)
        finally:
            self._controller.close()

    def set_targets(self, targets: Sequence[Target]) -> None:
        self._controller.targets = tuple(targets)

    def status(self) -> ZoomStatus:
        aimer, calibration = self._rig.aimer, self._rig.calibration
        pose = aimer.facing or self._rig.mover.pose
        outline = aimer.mapping.footprint(Box(0, 0, 1, 1), pose, *aimer.aspects).tolist() if pose else []
        error = calibration.error if calibration else None
        return ZoomStatus(
            self._controller.activity, [(x, y) for x, y in outline], error, self._controller.note
        )

    def aim(self, box: Box) -> Future[Any]:
        """For an operator, who then keeps the head until `release`, the timeout or a new fire."""
        return self.request("aim", {"box": list(box), "fill": 0.9})

    def release(self) -> None:
        self._controller.operator_until = 0.0

    def calibrate(self, say: Say = lambda line: None) -> Future[float]:
        """The result is the error in degrees. `say` gets progress, on the worker's thread."""
        return self.request("calibrate", {}, say)

    def request(
        self, name: str, arguments: dict[str, Any], say: Say = lambda line: None, trace: Say | None = None
    ) -> Future[Any]:
        request = Request(lambda rig: perform(rig, name, arguments, say, trace), OPERATIONS[name].activity)
        if len(self._controller.requests) >= _MOST_WAITING:
            request.done.set_exception(FlamewatchError("too many requests are waiting for the head"))
        else:
            self._controller.requests.append(request)
        return request.done
