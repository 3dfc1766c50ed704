"""One wide camera's way from video to regions: capture, analysis and video supervision."""

import logging
import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edge.capture.live import Camera
from edge.capture.settings import WideSettings
from edge.capture.supervision import VideoSupervisor
from edge.capture.tamper import REFERENCE_FILE
from edge.clock import Now
from edge.detect.detector import Detector
from edge.detect.stages import ANALYSIS_HZ
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.model.trouble import camera_key
from edge.region import Region
from edge.store.clips import ClipRecorder
from edge.unit.dispatcher import Dispatcher

if TYPE_CHECKING:
    import av

FRESH_S = 3.0

log = logging.getLogger(__name__)


class Analysed(NamedTuple):
    frame: Frame
    regions: list[Region]


class Pipeline:
    """It is the analysis worker, and `camera` is the capture worker."""

    def __init__(
        self,
        name: str,
        settings: WideSettings,
        detector: Detector,
        state_dir: Path,
        dispatcher: Dispatcher,
        clips: ClipRecorder,
        now: Now,
    ) -> None:
        # These four may be replaced from another thread.
        self.detector = detector
        self.settings = settings
        self.rate = ANALYSIS_HZ
        self.on_frame: Callable[[Frame], None] = lambda frame: None

        self.name = name
        self.camera = Camera(settings, lambda frame: self.on_frame(frame), self._record)
        self.video = VideoSupervisor(self.camera, state_dir / REFERENCE_FILE)
        self.frames = 0
        self.dropped = 0
        self.beat = now().t
        self._latest: Analysed | None = None
        self._refusal: str | None = None  # why the detector cannot use the camera's pictures
        self._dispatcher = dispatcher
        self._clips = clips
        self._now = now

    @property
    def latest(self) -> Analysed | None:
        """The newest analysed frame with its regions, or None if that would be stale."""
        latest = self._latest
        return latest if latest and self._now().t - latest.frame.t < FRESH_S else None

    @property
    def seeing(self) -> bool:
        return self.latest is not None and not self.video.blind

    def configure(self, settings: WideSettings) -> None:
        if not settings.same_camera(self.settings):
            self.camera.settings = settings
        self.settings = settings

    def faults(self, t: float) -> dict[str, str]:
        faults = self.video.check(t, self.rate, self._refusal)
        return {camera_key(key, self.name): message for key, message in faults.items()}

    def run(self, stop: threading.Event) -> None:
        self.detector.reset()  # after a crash, its state may be what crashed
        t, count = -math.inf, self.camera.frames
        while not stop.is_set():
            if frame := self.camera.wait(t, timeout=0.5):
                t, count, before = frame.t, self.camera.frames, count
                self.dropped += count - before - 1 if count > before else 0
                self.analyse(frame)
            self.beat = self._now().t

    def analyse(self, frame: Frame) -> None:
        detector = self.detector
        detector.rate = self.rate
        try:
            regions, self._refusal = detector.observe(frame), None
        except FlamewatchError as error:
            self._refusal = str(error)
            return
        self._dispatcher.observe(self.name, frame, regions, self.video.clear)
        if not self._latest or self._latest.frame.luma.shape != frame.luma.shape:
            log.info("Analysing pictures of %d×%d from %r", frame.width, frame.height, self.name)
        self._latest = Analysed(frame, regions)
        self.frames += 1
        self.video.observe(frame, not self.settings.monochrome_expected(self._now().utc.astimezone().time()))

    def _record(self, packet: "av.Packet[Any]") -> None:
        self._clips.record(self.name, self.settings.rotate, packet)
