"""The zoom camera and its head, either of which a unit may lack."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from edge.capture.live import Camera
from edge.capture.supervision import ZoomSupervisor
from edge.config import Config
from edge.detect.detector import Detector
from edge.frame import Frame
from edge.pictures import EVERYTHING, Hidden
from edge.ptz.geometry import Lens
from edge.ptz.targets import Target, ZoomResult
from edge.ptz.worker import WideSource, ZoomWorker
from edge.unit.dispatcher import Dispatcher
from edge.unit.privacy import hidden_in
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
        self._dispatcher = dispatcher
        self._private = bool(config.privacy)
        self._targets: dict[str, list[Target]] = {}  # by camera
        head = None
        if config.ptz:
            head = ZoomWorker(
                config.ptz,
                [
                    WideSource(name, config.mount_of(name), folders[name], hidden_in(config, name))
                    for name in folders
                ],
                make_detector=make_detector,
                on_result=self._pass_on,
                report_trouble=dispatcher.report,
                has_camera=config.zoom is not None,
            )
        self.head = head
        asked_at = head.zoom_asked_at if head else lambda: -math.inf
        offer = head.offer_zoom if head else None
        self.camera = Camera(config.zoom, offer, asked_at=asked_at) if config.zoom else None
        self._video = self.camera and ZoomSupervisor(self.camera)

    @property
    def still(self) -> bool:
        return bool(self._video and self._video.still)

    def workers(self) -> dict[str, Worker]:
        return {name: each for name, each in (("ptz", self.head), ("zoom capture", self.camera)) if each}

    def tick(self, t: float) -> None:
        faults = self._video.check(t, bool(self.head and self.head.steered)) if self._video else {}
        for key in self.faults | faults:
            self._report(key, faults.get(key))
        self.faults = faults

    def offer_wide(self, camera: str, frame: Frame) -> None:
        if self.head:
            self.head.offer_wide(camera, frame)

    def set_targets(self, camera: str, targets: Sequence[Target]) -> None:
        """One thread at a time."""
        if self.head and (targets or self._targets.get(camera)):
            served = targets if self.head.serves(camera) else ()
            self._targets[camera] = [replace(each, key=(camera, each.key), camera=camera) for each in served]
            self.head.set_targets([target for some in self._targets.values() for target in some])

    def lens(self, camera: str) -> Lens | None:
        return self.head.lens(camera) if self.head else None

    def hidden(self, frame: Frame) -> Hidden | None:
        """Without a head, nothing tells where the camera looks."""
        return self.head.hidden(frame) if self.head else EVERYTHING if self._private else None

    def _pass_on(self, result: ZoomResult) -> None:
        camera, key = cast(tuple[str, Hashable], result.key)
        self._dispatcher.take_zoom_result(camera, replace(result, key=key))
