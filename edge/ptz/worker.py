"""The zoom camera's thread, and its face towards the rest of the unit. No call here waits for the head."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.model.trouble import ReportTrouble
from edge.pictures import Hidden
from edge.ptz.clock import TICK, RealClock
from edge.ptz.controller import Activity, PtzController, Request
from edge.ptz.feed import LatestFrame
from edge.ptz.geometry import Lens
from edge.ptz.operations import OPERATIONS, Say, perform
from edge.ptz.rig import PtzRig
from edge.ptz.settings import MountSettings, PtzSettings
from edge.ptz.targets import Target, ZoomResult
from edge.ptz.zoom_verification import RegionFinder
from edge.region import Box

_MOST_WAITING = 16


class WideSource(NamedTuple):
    name: str
    mount: MountSettings
    folder: Path  # for its calibration
    hidden: Hidden | None = None


class ZoomStatus(NamedTuple):
    state: Activity
    footprint: list[tuple[float, float]]  # the zoom picture's outline, in the wide one; none while it moves
    calibration_error: float | None  # degrees
    note: str = ""  # a sentence for the operator, while a fire and they both want the camera


class ZoomWorker:
    def __init__(
        self,
        ptz: PtzSettings,
        cameras: Sequence[WideSource],
        make_detector: Callable[[], RegionFinder],
        on_result: Callable[[ZoomResult], None],
        report_trouble: ReportTrouble,
        has_camera: bool = True,
    ) -> None:
        clock = RealClock()
        zoom, self._wide = LatestFrame(clock), {each.name: LatestFrame(clock) for each in cameras}
        self.offer_zoom = zoom.offer
        self.zoom_asked_at: Callable[[], float] = lambda: zoom.asked_at
        self._rig = PtzRig(ptz, zoom if has_camera else None, clock)
        for each in cameras:
            self._rig.add_camera(each.name, self._wide[each.name], each.mount, each.folder, each.hidden)
        self.hidden = self._rig.hidden
        self._controller = PtzController(self._rig, make_detector, on_result, report_trouble)

    @property
    def beat(self) -> float:
        """When it last made progress, on the monotonic clock."""
        return self._controller.beat

    @property
    def steered(self) -> bool:
        return self._controller.activity is Activity.OPERATOR

    def serves(self, camera: str) -> bool:
        return camera in self._rig.served

    def lens(self, camera: str) -> Lens | None:
        view = self._rig.views.get(camera)
        return view.calibration.mapping.lens if view and view.calibration else None

    def offer_wide(self, camera: str, frame: Frame) -> None:
        if source := self._wide.get(camera):
            source.offer(frame)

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

    def status(self, camera: str | None = None) -> ZoomStatus:
        """As seen from a wide camera that it serves."""
        view = self._rig.views[camera or self._rig.served[0]]
        aimer, calibration = view.aimer, view.calibration
        pose = aimer.facing or self._rig.mover.pose
        outline = aimer.mapping.footprint(Box(0, 0, 1, 1), pose, *aimer.aspects).tolist() if pose else []
        error = calibration.error if calibration else None
        return ZoomStatus(
            self._controller.activity, [(x, y) for x, y in outline], error, self._controller.note
        )

    def aim(self, box: Box, camera: str | None = None) -> Future[Any]:
        """For an operator, who then keeps the head until `release`, the timeout or a new fire."""
        return self.request("aim", {"box": list(box), "fill": 0.9}, camera=camera)

    def release(self) -> None:
        self._controller.operator_until = 0.0

    def calibrate(self, say: Say = lambda line: None, camera: str | None = None) -> Future[float]:
        """The result is the error in degrees. `say` gets progress, on the worker's thread."""
        return self.request("calibrate", {}, say, camera=camera)

    def request(
        self,
        name: str,
        arguments: dict[str, Any],
        say: Say = lambda line: None,
        trace: Say | None = None,
        camera: str | None = None,
    ) -> Future[Any]:
        request = Request(
            lambda rig: perform(rig, name, arguments, say, trace), OPERATIONS[name].activity, camera
        )
        if len(self._controller.requests) >= _MOST_WAITING:
            request.done.set_exception(FlamewatchError("too many requests are waiting for the head"))
        else:
            self._controller.requests.append(request)
        return request.done
