"""The zoom camera and its head, either of which a unit may lack."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from edge.capture.live import Camera
from edge.capture.supervision import ZoomSupervisor
from edge.config import Config
from edge.detect.detector import Detector
from edge.frame import Frame
from edge.ptz.geometry import Lens
from edge.ptz.targets import Target
from edge.ptz.worker import ZoomWorker
from edge.unit.dispatcher import Dispatcher
from edge.unit.supervisor import Worker


class Zoom:
    def __init__(
        self,
        config: Config,
        dispatcher: Dispatcher,
        folders: Mapping[str, Path],
        make_detector: Callable[[], Detector],
    ) -> None:
        self.faults: dict[str, str] = {}  # those that hold now
        self._report = dispatcher.report
        self._serves = next(iter(config.cameras))
        head = None
        if config.ptz:
            head = ZoomWorker(
                config.ptz,
                config.mount_of(self._serves),
                folders[self._serves],
                make_detector=make_detector,
                on_result=partial(dispatcher.take_zoom_result, self._serves),
                report_trouble=dispatcher.report,
                has_camera=config.zoom is not None,
            )
        self.head = head
        asked_at = head.zoom_asked_at if head else lambda: -math.inf
        offer = head.offer_zoom if head else None
        self.camera = Camera(config.zoom, offer, asked_at=asked_at) if config.zoom else None
        self._video = self.camera and ZoomSupervisor(self.camera)

    def workers(self) -> dict[str, Worker]:
        return {name: each for name, each in (("ptz", self.head), ("zoom capture", self.camera)) if each}

    def tick(self, t: float) -> None:
        faults = self._video.check(t) if self._video else {}
        for key in self.faults | faults:
            self._report(key, faults.get(key))
        self.faults = faults

    def offer_wide(self, camera: str, frame: Frame) -> None:
        if self.head and camera == self._serves:
            self.head.offer_wide(frame)

    def set_targets(self, camera: str, targets: Sequence[Target]) -> None:
        if self.head and camera == self._serves:
            self.head.set_targets(targets)

    def lens(self, camera: str) -> Lens | None:
        return self.head.lens if self.head and camera == self._serves else None
