"""The running unit: its parts, and the threads that carry them."""

import logging
import math
import threading
import time
from pathlib import Path
from typing import Any

from edge.capture.live import Camera
from edge.capture.supervision import VideoSupervisor, ZoomSupervisor
from edge.capture.tamper import REFERENCE_FILE
from edge.config import Config, load_config
from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.notify.notifier import Notifier
from edge.ptz.worker import ZoomWorker
from edge.runtime import systemd
from edge.runtime.areas import Areas
from edge.runtime.crew import Crew
from edge.runtime.desk import Desk, Faults
from edge.runtime.face import Face
from edge.runtime.housekeeper import Housekeeper
from edge.runtime.watcher import Watcher
from edge.web.console.post import UnitPost
from edge.web.post import Switchboard
from edge.web.server import WebServer

TICK_S = 0.5
STOP_S = 5.0

log = logging.getLogger(__name__)


class Service:
    """Call `run` once. Everything else goes through `face`."""

    def __init__(
        self, path: Path, config: Config | None = None, switchboard: Switchboard | None = None
    ) -> None:
        self.config = config = config or load_config(path)
        self.face = Face(self)
        self._path = path
        self._switchboard = switchboard
        self._reloading = threading.Lock()
        detector = _ready_detector(config)
        faults = Faults()
        self._report = faults.report
        self._crew = Crew(self._report)
        self.notifier = Notifier(
            config.unit.name,
            config.unit.state_dir,
            config.notify,
            config.evidence,
            report_trouble=self._report,
            on_command=lambda command: self.desk.command(command),
            health=self._health,
        )
        self.desk = Desk(config, self.notifier, faults, time.monotonic())
        self.areas = Areas(config, self.desk.configure, self._report)
        self.wide_camera = Camera(config.wide, self._offer_wide, self.notifier.record)
        self.zoom_camera: Camera | None = None
        self.video = VideoSupervisor(self.wide_camera, config.unit.state_dir / REFERENCE_FILE)
        self._zoom_video: ZoomSupervisor | None = None
        self._video_faults: dict[str, str] = {}
        self.watcher = Watcher(self.wide_camera, detector, self.desk, config.wide, self.video)
        self.housekeeper = Housekeeper(config, self.watcher, self._report)

    def run(self, stop: threading.Event) -> None:
        with self._reloading:
            self._crew.start("capture", self.wide_camera, vital=True)
            self._crew.start("analysis", self.watcher, vital=True)
            self.notifier.start()
            self._crew.start("housekeeping", self.housekeeper)
            self._start_zoom()
            self._start_web()
        log.info("%r is watching %s", self.config.unit.name, self.config.wide.shown())
        systemd.notify("READY=1")
        try:
            while not stop.wait(TICK_S):
                self._tick(time.monotonic())
        finally:
            systemd.notify("STOPPING=1")
            with self._reloading:
                self._crew.stop(self._crew.names, STOP_S)
                self.notifier.stop()
            log.info("Stopped")

    def reload(self) -> None:
        with self._reloading:
            try:
                config = load_config(self._path)
                if config.unit != self.config.unit:
                    raise FlamewatchError(f"{self._path}: a change to [unit] needs a restart")
                self._apply(config)
            except FlamewatchError as error:
                self._report("config", f"The old settings are still in use: {error}")
                raise
            self._report("config", None)
            log.info("Reloaded %s", self._path)

    def _apply(self, config: Config) -> None:
        old = self.config
        # What can fail comes first.
        detector = _ready_detector(config) if config.detect != old.detect else self.watcher.detector
        self.notifier.reconfigure(config.notify, config.evidence)
        self.config = config
        self.areas.configure(config)
        self.watcher.detector, self.watcher.settings = detector, config.wide
        self.housekeeper.settings = config.thermal
        if not config.wide.same_camera(old.wide):
            self.wide_camera.settings = config.wide
        if any(getattr(config, table) != getattr(old, table) for table in ("zoom", "ptz", "mount", "detect")):
            self._crew.stop(["zoom capture", "ptz"], STOP_S)
            self.desk.forget_troubles("ptz.")
            self._start_zoom()
        if config.web != old.web:
            self._crew.stop(["web"], STOP_S)
            self.desk.forget_troubles("web.")
            self._start_web()

    def _tick(self, t: float) -> None:
        progressing = self._crew.inspect(t)
        faults = self.video.check(t, self.watcher.rate, self.watcher.refusal)
        if zoom := self._zoom_video:
            faults |= zoom.check(t)
        for key in self._video_faults | faults:
            self._report(key, faults.get(key))
        self._video_faults = faults
        self.desk.tick(t)
        if progressing:
            systemd.notify("WATCHDOG=1")

    def _start_zoom(self) -> None:
        config, head, camera = self.config, None, None
        if config.ptz:
            head = ZoomWorker(
                config.ptz,
                config.mount,
                config.unit.state_dir,
                make_detector=lambda: _ready_detector(config),
                on_result=lambda look: self.desk.look(look, time.monotonic()),
                report_trouble=self._report,
                has_camera=config.zoom is not None,
            )
            self._crew.start("ptz", head)
        if config.zoom:
            asked_at = head.zoom_asked_at if head else lambda: -math.inf
            camera = Camera(config.zoom, head.offer_zoom if head else None, asked_at=asked_at)
            self._crew.start("zoom capture", camera)
        self.desk.zoom, self.zoom_camera = head, camera
        self._zoom_video = ZoomSupervisor(camera) if camera else None

    def _start_web(self) -> None:
        if self.config.web:
            post = UnitPost(self.face, self.notifier)
            server = WebServer(self.config.web, post, post.routers, self._report, self._switchboard)
            self._crew.start("web", server)

    def _offer_wide(self, frame: Frame) -> None:
        if head := self.desk.zoom:
            head.offer_wide(frame)

    def _health(self) -> dict[str, Any]:
        pace = {
            "fps": round(self.video.camera_fps, 1),
            "analysis_hz": round(self.video.analysis_hz, 1),
        }
        return self.housekeeper.reading._asdict() | pace


def _ready_detector(config: Config) -> Detector:
    detector = Detector(sensitivity=config.detect.sensitivity, models=config.detect.models)
    detector.warm_up()
    return detector
