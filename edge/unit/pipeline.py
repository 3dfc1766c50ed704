"""One wide camera's way from video to regions: capture, analysis and video supervision."""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edge.capture.live import Camera
from edge.capture.supervision import VideoSupervisor
from edge.capture.tamper import REFERENCE_FILE
from edge.clock import Now
from edge.config import Config
from edge.detect.detector import Detector
from edge.detect.stages import ANALYSIS_HZ
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.incident.manager import Areas
from edge.model.trouble import camera_of, reporting_for
from edge.pictures import EVERYTHING, Hidden
from edge.region import Region
from edge.schedule import in_hours
from edge.store.clips import ClipRecorder
from edge.unit.areas import AreaBook
from edge.unit.dispatcher import Dispatcher
from edge.unit.privacy import hidden_in
from edge.unit.site_memory import MemoryBook
from edge.unit.turns import Turns
from edge.unit.wall_clock import WallClock

if TYPE_CHECKING:
    import av

FRESH_S = 3.0

log = logging.getLogger(__name__)

_TURNS = Turns()  # one for the process, as the GIL is


class Analysed(NamedTuple):
    frame: Frame
    regions: Sequence[Region]


class Pipeline:
    """It is the analysis worker, and `camera` is the capture worker."""

    def __init__(
        self,
        config: Config,
        name: str,
        folder: Path,
        detector: Detector,
        dispatcher: Dispatcher,
        clips: ClipRecorder,
        clock: WallClock,
        now: Now,
    ) -> None:
        # These may be replaced from another thread.
        self.detector = detector
        self.rate = ANALYSIS_HZ
        self.on_frame: Callable[[Frame], None] = lambda frame: None

        self.name = name
        self.folder = folder
        self.settings = config.cameras[name]
        self.hidden: Hidden | None = EVERYTHING  # by privacy areas
        self.faults: dict[str, str] = {}  # those that hold now, whose troubles may linger
        self._report = reporting_for(name, dispatcher.report)
        self._local: Callable[[], datetime | None] = lambda: clock.local(now())
        self.camera = Camera(self.settings, lambda frame: self.on_frame(frame), self._record)
        self.video = VideoSupervisor(self.camera, folder / REFERENCE_FILE)
        self.areas = AreaBook(name, folder, self._enforce, self._local, self._report)
        self.site = MemoryBook(folder, detector.verifier, self._report)
        self._revision = self.site.revision  # that the detector's verdicts rest on
        self.frames = 0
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

    @property
    def scheduled(self) -> bool:
        return self.areas.scheduled or bool(self.settings.dark_hours)

    def configure(self, config: Config) -> None:
        settings = config.cameras[self.name]
        if not settings.same_camera(self.settings):
            self.camera.settings = settings
        self.settings = settings
        self.hidden = hidden_in(config, self.name)
        self.areas.configure(config)

    def tick(self, t: float) -> None:
        self.areas.follow_schedules()
        faults = self.video.check(t, self.rate, self._refusal)
        for key in self.faults | faults:
            self._report(key, faults.get(key))
        self.faults = faults
        self.site.suit(self.detector.verifier, "wide.turned" in faults)

    def keep(self, t: float) -> None:
        """Every few seconds, on a thread that may wait for the disk. Raises OSError."""
        self.site.follow_view(self.video.reference)
        self.site.keep(t)
        self.video.keep_reference(t)

    def remove(self) -> None:
        """Once its workers have stopped."""
        self.site.try_saving()
        self._enforce(None)
        self._clips.forget(self.name)
        self._dispatcher.forget_troubles(lambda key: camera_of(key) == self.name)

    def run(self, stop: threading.Event) -> None:
        self.detector.reset()  # after a crash, its state may be what crashed
        while not stop.is_set():
            if frame := self.camera.take(timeout=0.5):
                with _TURNS.take():
                    self.analyse(frame)
            self.beat = self._now().t

    def detect(self, detector: Detector, frame: Frame) -> list[Region]:
        """With this camera's rate, sensitivities and site memory."""
        detector.memory = self.site.memory
        detector.rate, detector.sensitivity_at = self.rate, self.areas.sensitivity_at
        return detector.observe(frame)

    def analyse(self, frame: Frame) -> None:
        if self._revision != (revision := self.site.revision):
            self._revision = revision
            self.detector.reset()  # or what has just been called false would stay a fire
        try:
            regions, self._refusal = self.site.sift(self.detect(self.detector, frame), frame.t), None
        except FlamewatchError as error:
            self._refusal = str(error)
            return
        self._dispatcher.observe(
            self.name, frame, regions, self.video.clear, lambda: revision != self.site.revision
        )
        if not self._latest or self._latest.frame.luma.shape != frame.luma.shape:
            log.info("Analysing pictures of %d×%d from %r", frame.width, frame.height, self.name)
        self._latest = Analysed(frame, regions)
        self.frames += 1
        colourless = in_hours(self.settings.monochrome_hours, self._now().utc.astimezone())
        self.video.observe(frame, not colourless, not in_hours(self.settings.dark_hours, self._local()))

    def _enforce(self, areas: Areas | None) -> None:
        with self._dispatcher.manager() as manager:
            manager.configure(self.name, areas, self._now())

    def _record(self, packet: "av.Packet[Any]") -> None:
        self._clips.record(self.name, self.settings.rotate, packet)
