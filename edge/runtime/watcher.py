"""The analysis loop: the wide camera's newest frame → detector → desk."""

import logging
import math
import threading
import time
from datetime import datetime
from typing import NamedTuple

from edge.capture.live import Camera
from edge.capture.settings import WideSettings
from edge.capture.supervision import VideoSupervisor
from edge.detect.detector import Detector
from edge.detect.stages import ANALYSIS_HZ
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.region import Region
from edge.runtime.desk import Desk

log = logging.getLogger(__name__)


class Analysed(NamedTuple):
    frame: Frame
    regions: list[Region]


class Watcher:
    def __init__(
        self, camera: Camera, detector: Detector, desk: Desk, settings: WideSettings, video: VideoSupervisor
    ) -> None:
        # These three may be replaced from another thread.
        self.detector = detector
        self.settings = settings
        self.rate = ANALYSIS_HZ

        self.video = video
        self.latest: Analysed | None = None
        self.refusal: str | None = None  # why the detector cannot use the camera's pictures
        self.frames = 0
        self.dropped = 0
        self.beat = time.monotonic()
        self._camera = camera
        self._desk = desk

    def run(self, stop: threading.Event) -> None:
        self.detector.reset()  # after a crash, its state may be what crashed
        t, count = -math.inf, self._camera.frames
        while not stop.is_set():
            if frame := self._camera.wait(t, timeout=0.5):
                t, count, before = frame.t, self._camera.frames, count
                self.dropped += count - before - 1 if count > before else 0
                self.step(frame)
            self.beat = time.monotonic()

    def step(self, frame: Frame) -> None:
        detector = self.detector
        detector.rate = self.rate
        try:
            regions, self.refusal = detector.observe(frame), None
        except FlamewatchError as error:
            self.refusal = str(error)
            return
        self._desk.observe(frame, regions, self.video.clear)
        if not self.latest or self.latest.frame.luma.shape != frame.luma.shape:
            log.info("Analysing pictures of %d×%d", frame.width, frame.height)
        self.latest = Analysed(frame, regions)
        self.frames += 1
        self.video.observe(frame, not self.settings.monochrome_expected(datetime.now().time()))
