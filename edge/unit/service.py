"""The unit's parts, wired together, and the workers that carry them."""

import logging
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from edge.clock import Now, system_now
from edge.config import Config
from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.files import lock_folder
from edge.incident.manager import AlarmManager, Areas, Change
from edge.model.event_type import EventType
from edge.model.events import FireEvent
from edge.model.stored import Stored
from edge.model.trouble import camera_key
from edge.notify.notifier import Notifier
from edge.notify.routes import addresses_of, routes_of
from edge.ptz.place import locate
from edge.region import Box
from edge.store.clips import ClipRecorder
from edge.store.evidence import CLIP
from edge.store.write_buffer import Routed, Settled
from edge.store.writer import StoreWriter
from edge.unit import control, systemd
from edge.unit.api import Api
from edge.unit.areas import AreaBook
from edge.unit.checkpoint import save_checkpoint, take_checkpoint
from edge.unit.console.backend import UnitBackend
from edge.unit.dispatcher import Dispatcher
from edge.unit.housekeeping import Housekeeping
from edge.unit.last_good import SettingsInUse, read_settings, remember, settings_to_start
from edge.unit.pipeline import Pipeline
from edge.unit.supervisor import Supervisor, Worker
from edge.unit.zoom import Zoom
from edge.web.backend import Changes, Switchboard
from edge.web.server import WebServer

TICK_S = 0.5
LOAD_S = 3.0  # that watching waits for the store, whose incidents it would otherwise not continue
STOP_S = 4.0

log = logging.getLogger(__name__)


class Service:
    """Call `run` once. Everything else goes through `api`."""

    def __init__(
        self,
        path: Path,
        settings: SettingsInUse | None = None,
        switchboard: Switchboard | None = None,
        now: Now = system_now,
    ) -> None:
        settings = settings or settings_to_start(path)
        self.config = config = settings.config
        name, state_dir = config.unit.name, config.unit.state_dir
        self._path = path
        self._switchboard = switchboard
        self._now = now
        self._reloading = threading.Lock()
        self.video_faults: dict[str, str] = {}
        self._changes = Changes()
        self._folder_lock = lock_folder(state_dir, "unit")  # two would send each other's events
        self._checkpoint = take_checkpoint(state_dir)

        self.api = Api(name, self, now)
        self.dispatcher = Dispatcher(AlarmManager(name, self._locate), now)
        self.dispatcher.subscribers += [self._deliver, self._want_clip, lambda _: self._changes.announce()]
        self.dispatcher.on_targets = lambda camera, targets: self.zoom.set_targets(camera, targets)
        self._report = report = self.dispatcher.report
        self._supervisor = Supervisor(report)
        routes = routes_of(config.notify)
        self.store = StoreWriter(state_dir, config.evidence, report, self._resume, addresses_of(routes), now)
        self.notifier = Notifier(routes, self.api, lambda *how: self.store.write(Settled(*how)), report, now)
        self.clips = ClipRecorder(config.evidence, partial(self.store.save_file, name=CLIP), report, now)
        self.areas = AreaBook(config, self._enforce, report)
        self.pipelines: dict[str, Pipeline] = {}
        self._fit_pipelines(self._detectors_to_start())
        self.zoom: Zoom = Zoom(config, self.dispatcher, self._zoom_detector)
        self.housekeeping = Housekeeping(config, lambda: self.pipelines.values(), report, now)
        self._control = control.server(self.api, report)
        self._web = self._web_server()
        self._note_settings(settings)

    def workers(self) -> list[dict[str, Worker]]:
        """In groups, each of which serves those before it and so stops after them."""
        watching: dict[str, Worker] = {"housekeeping": self.housekeeping, "control": self._control}
        for pipeline in self.pipelines.values():
            watching |= _workers_of(pipeline)
        watching |= self.zoom.workers() | ({"web": self._web} if self._web else {})
        telling: dict[str, Worker] = {f"notify {name}": each for name, each in self.notifier.workers.items()}
        return [watching, telling | {"clips": self.clips}, {"store": self.store}]

    def run(self, stop: threading.Event) -> None:
        with self._reloading:
            self._supervisor.start(self.workers()[-1])
            self.store.tried.wait(LOAD_S)
            self._start_workers()
        for name, camera in self.config.cameras.items():
            log.info("%r is watching %r at %s", self.api.name, name, camera.shown())
        systemd.notify("READY=1")
        try:
            while not stop.wait(TICK_S):
                stalled = self._supervisor.inspect(self._now().t)
                self.tick()
                # While any camera is watched, a restart would cost more than it mends.
                if not all(stalled & _workers_of(each).keys() for each in self.pipelines.values()):
                    systemd.notify("WATCHDOG=1")
        finally:
            systemd.notify("STOPPING=1")
            with self._reloading:
                for group in self.workers():
                    self._supervisor.stop(group, STOP_S)
                self.close()
            log.info("Stopped")

    def tick(self) -> None:
        faults = self.zoom.faults(t := self._now().t)
        for pipeline in self.pipelines.values():
            faults |= pipeline.faults(t)
        for key in self.video_faults | faults:
            self._report(key, faults.get(key))
        self.video_faults = faults
        self.dispatcher.tick()

    def close(self) -> None:
        """Once the workers have stopped."""
        with self.dispatcher.manager() as manager:
            if self.store.flush(0):
                save_checkpoint(self.config.unit.state_dir, manager.checkpoint(self._now()))
        self._folder_lock.close()

    def reload(self) -> None:
        """Read unit.toml again. It may take a few seconds, in which watching goes on."""
        with self._reloading:
            try:
                settings = read_settings(self._path)
                if settings.config.unit != self.config.unit:
                    raise FlamewatchError(f"{self._path}: a change to [unit] needs a restart")
                self._apply(settings.config)
            except FlamewatchError as error:
                self._report("config", f"The old settings are still in use: {error}")
                raise
            self._note_settings(settings)
            log.info("Reloaded %s", self._path)

    def _apply(self, config: Config) -> None:
        old, running = self.config, self._supervisor.running
        detectors = {
            name: _ready_detector(config) for name in config.cameras if self._needs_detector(name, config)
        }
        self._report("config.models", None)
        self._shipped_instead = False
        self.config = config  # nothing below can fail
        self.store.settings = self.clips.settings = config.evidence
        self.housekeeping.settings = config.thermal
        self._reroute()
        self.areas.configure(config)
        self._fit_pipelines(detectors)
        if any(getattr(config, table) != getattr(old, table) for table in ("zoom", "ptz", "mount", "detect")):
            self._supervisor.stop(self.zoom.workers(), STOP_S)
            self.dispatcher.forget_troubles(lambda key: key.startswith("ptz."))
            self.zoom = Zoom(config, self.dispatcher, self._zoom_detector)
        if config.web != old.web:
            self._supervisor.stop(["web"], STOP_S)
            self.dispatcher.forget_troubles(lambda key: key.startswith("web."))
            self._web = self._web_server()
        if running:
            self._start_workers()

    def _start_workers(self) -> None:
        for group in self.workers():
            self._supervisor.start(group)

    def _note_settings(self, settings: SettingsInUse) -> None:
        self._report("config", settings.trouble)
        remember(self._path, settings)

    def _reroute(self) -> None:
        routes = routes_of(self.config.notify)
        self._supervisor.stop((f"notify {name}" for name in self.notifier.outgoing(routes)), STOP_S)
        with self.dispatcher.manager() as manager:
            self.store.write(Routed(addresses_of(routes)))
            self.notifier.reroute(routes)
            self._remind(manager)

    def _needs_detector(self, camera: str, config: Config) -> bool:
        return camera not in self.pipelines or config.detect != self.config.detect or self._shipped_instead

    def _detectors_to_start(self) -> dict[str, Detector]:
        self._shipped_instead = False
        try:
            return {name: _ready_detector(self.config) for name in self.config.cameras}
        except FlamewatchError as error:
            self._report("config.models", f"The shipped models are in use, in place of yours: {error}")
            self._shipped_instead = True
            return {name: self._zoom_detector() for name in self.config.cameras}

    def _zoom_detector(self) -> Detector:
        return _ready_detector(self.config, self._shipped_instead)

    def _fit_pipelines(self, detectors: Mapping[str, Detector]) -> None:
        config, pipelines = self.config, {}
        for name in self.pipelines.keys() - config.cameras.keys():
            self._supervisor.stop(_workers_of(self.pipelines[name]), STOP_S)
            self.clips.forget(name)
        for name, settings in config.cameras.items():
            pipeline = pipelines[name] = self.pipelines.get(name) or Pipeline(
                name, settings, detectors[name], config.unit.state_dir, self.dispatcher, self.clips, self._now
            )
            pipeline.detector = detectors.get(name, pipeline.detector)
            pipeline.on_frame = lambda frame, name=name: self.zoom.offer_wide(name, frame)  # type: ignore[misc]
            pipeline.configure(settings)
        self.pipelines = pipelines

    def _web_server(self) -> WebServer | None:
        if not self.config.web:
            return None
        backend = UnitBackend(self.api, self._changes)
        return WebServer(self.config.web, backend, backend.routers, self._report, self._switchboard)

    def _enforce(self, areas: Mapping[str, Areas]) -> None:
        with self.dispatcher.manager() as manager:
            manager.configure(areas, self._now())

    def _resume(self, stored: Stored) -> None:
        with self.dispatcher.manager() as manager:
            # If the store was read late, what this run has said of a trouble is the newer word.
            waiting = (each for each in stored.waiting if each[1].subject not in manager.state.troubles)
            self.notifier.queue(waiting)
            manager.resume(stored, self._checkpoint, self._now())
            self._remind(manager)

    def _remind(self, manager: AlarmManager) -> None:
        self.notifier.remind(map(self.store.with_pictures, manager.unacknowledged_alarms()))

    def _deliver(self, change: Change) -> None:
        self.store.add(*change, self.notifier.takers(change.event))  # first, as settling must follow it
        self.notifier.publish(change.event)

    def _want_clip(self, change: Change) -> None:
        if isinstance(change.event, FireEvent) and change.event.type is EventType.ALARM:
            self.clips.want(change.event)

    def _locate(self, camera: str, box: Box) -> Mapping[str, Any]:
        try:
            if frame := self.dispatcher.frames.get(camera):
                return locate(box, frame.aspect, self.config.mount, self.zoom.lens(camera))
        except (ArithmeticError, ValueError):  # a bad calibration must not cost the alarm
            log.exception("Cannot work out where a fire is")
        return {}


def _workers_of(pipeline: Pipeline) -> dict[str, Worker]:
    name = pipeline.name
    return {camera_key("capture", name): pipeline.camera, camera_key("analysis", name): pipeline}


def _ready_detector(config: Config, shipped: bool = False) -> Detector:
    detector = Detector(
        sensitivity=config.detect.sensitivity, models=None if shipped else config.detect.models
    )
    detector.warm_up()
    return detector
