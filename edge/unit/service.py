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
from edge.frame import Frame
from edge.incident.manager import AlarmManager, Change
from edge.model.event_type import EventType
from edge.model.events import FireEvent, PauseEvent
from edge.model.stored import Stored
from edge.model.trouble import DEFAULT_CAMERA, camera_key
from edge.notify.notifier import Notifier
from edge.notify.routes import addresses_of, routes_of
from edge.pictures import EVERYTHING, Hidden
from edge.ptz.place import locate
from edge.region import Box
from edge.store.clips import ClipRecorder
from edge.store.evidence import CLIP
from edge.store.write_buffer import Routed, Settled
from edge.store.writer import StoreWriter
from edge.unit import control, systemd
from edge.unit.api import Api
from edge.unit.audit import SettingsAudit
from edge.unit.backup.staged import move_in
from edge.unit.camera_folders import camera_folders
from edge.unit.checkpoint import save_checkpoint, take_checkpoint
from edge.unit.console.backend import UnitBackend
from edge.unit.dispatcher import Dispatcher
from edge.unit.housekeeping import Housekeeping
from edge.unit.last_good import SettingsInUse, read_settings, remember, settings_to_start
from edge.unit.pipeline import Pipeline
from edge.unit.standing_pauses import note_pauses, noted_pauses
from edge.unit.supervisor import Supervisor, Worker
from edge.unit.wall_clock import WallClock
from edge.unit.zoom import Zoom
from edge.version import version
from edge.web.backend import Changes, Switchboard
from edge.web.server import WebServer

TICK_S = 0.5
LOAD_S = 3.0  # that watching waits for the store, whose incidents it would otherwise not continue
STOP_S = 4.0
_ZOOM = ("zoom", "ptz", "detect", "privacy")  # the tables that it is built from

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
        self.may_restart = False  # whether whoever runs it then makes another
        self.restarting = False
        self.path = path
        self._switchboard = switchboard
        self._now = now
        self._reloading = threading.Lock()
        self.life = 0
        self._changes = Changes()
        self._shipped_instead = False  # of models that cannot be used
        self._folder_lock = lock_folder(state_dir, "unit")  # two would send each other's events
        self._checkpoint = take_checkpoint(state_dir)
        self._paused_before = noted_pauses(state_dir)

        self.pipelines: dict[str, Pipeline] = {}
        self.api = Api(name, self, now)
        self.dispatcher = Dispatcher(AlarmManager(name, self.locate), self._hidden, now)
        self.dispatcher.subscribers += [self._deliver, self._want_clip, self._note_pauses, self._teach]
        self.dispatcher.subscribers.append(lambda _: self._changes.announce())
        self.dispatcher.on_targets = lambda camera, targets: self.zoom.set_targets(camera, targets)
        self._report = report = self.dispatcher.report
        self._supervisor = Supervisor(report)
        try:
            move_in(config)
        except FlamewatchError as error:
            report("store.restore", f"The restore is not complete: {error}")
        routes = routes_of(config.notify)
        self.store = StoreWriter(
            name, state_dir, config.evidence, report, self._resume, addresses_of(routes), now
        )
        self.store.audit(EventType.STARTED, f"Flamewatch {version()} started", version=version())
        self._settings_audit = SettingsAudit(path, self.store)
        self.notifier = Notifier(routes, self.api, lambda *how: self.store.write(Settled(*how)), report, now)
        self.clips = ClipRecorder(
            config.evidence, partial(self.store.save_file, name=CLIP), self._hidden, report, now
        )
        self._clock = WallClock()
        self._fit_pipelines(self._detectors_to_start())
        self.zoom: Zoom = self._new_zoom()
        self.housekeeping = Housekeeping(config, lambda: self.pipelines.values(), self._clock, report, now)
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
            while not (stop.wait(TICK_S) or self.restarting):
                stalled = self._supervisor.inspect(self._now().t)
                self.tick()
                # While any camera is watched, a restart would cost more than it mends.
                if not all(stalled & _workers_of(each).keys() for each in self.pipelines.values()):
                    systemd.notify("WATCHDOG=1")
                    self.life += 1
        finally:
            systemd.notify("RELOADING=1" if self.restarting else "STOPPING=1")
            self.store.audit(EventType.STOPPED, f"Stopped{' for a restore' if self.restarting else ''}")
            with self._reloading:
                for group in self.workers():
                    self._supervisor.stop(group, STOP_S)
                self.close()
            log.info("Stopped")

    def tick(self) -> None:
        t = self._now().t
        for pipeline in self.pipelines.values():
            pipeline.tick(t)
        self.zoom.tick(t)
        self.dispatcher.tick()

    def close(self) -> None:
        """Once the workers have stopped."""
        with self.dispatcher.manager() as manager:
            if self.store.flush(0):
                save_checkpoint(self.config.unit.state_dir, manager.checkpoint(self._now()))
        for pipeline in self.pipelines.values():
            pipeline.site.try_saving()
        self._folder_lock.close()

    def reload(self) -> None:
        """Read unit.toml again. It may take a few seconds, in which watching goes on."""
        with self._reloading:
            try:
                settings = read_settings(self.path)
                if settings.config.unit != self.config.unit:
                    raise FlamewatchError(f"{self.path}: a change to [unit] needs a restart")
                self._apply(settings.config)
            except FlamewatchError as error:
                self._report("config", f"The old settings are still in use: {error}")
                raise
            self._note_settings(settings)
            log.info("Reloaded %s", self.path)

    def _apply(self, config: Config) -> None:
        old, running = self.config, self._supervisor.running
        retrained = config.detect.models != old.detect.models or self._shipped_instead
        detectors = {name: _ready_detector(config, name) for name in config.cameras if retrained}
        self._report("config.models", None)
        self._shipped_instead = False
        self.config = config  # nothing below can fail
        self.store.settings = self.clips.settings = config.evidence
        self.housekeeping.settings = config.thermal
        self._reroute()
        served = self._served(old)
        self._fit_pipelines(detectors)
        if served != self._served(config) or any(
            getattr(config, each) != getattr(old, each) for each in _ZOOM
        ):
            self._supervisor.stop(self.zoom.workers(), STOP_S)
            self.dispatcher.forget_troubles(lambda key: key.startswith(("ptz.", "zoom.")))
            self.zoom = self._new_zoom()
        if config.web != old.web:
            self._supervisor.stop(["web"], STOP_S)
            self.dispatcher.forget_troubles(lambda key: key.startswith("web."))
            self._web = self._web_server()
        if running:
            self._start_workers()

    def _served(self, config: Config) -> list[object]:
        """What the head knows of the wide cameras."""
        return [(name, each.folder, config.mount_of(name)) for name, each in self.pipelines.items()]

    def _new_zoom(self) -> Zoom:
        folders = {name: pipeline.folder for name, pipeline in self.pipelines.items()}
        return Zoom(self.config, self.dispatcher, folders, self.new_detector)

    def _start_workers(self) -> None:
        for group in self.workers():
            self._supervisor.start(group)

    def _note_settings(self, settings: SettingsInUse) -> None:
        self.tables: dict[str, Any] = settings.tables
        self._report("config", settings.trouble)
        remember(self.path, settings)
        self._settings_audit.note(settings)

    def _reroute(self) -> None:
        routes = routes_of(self.config.notify)
        self._supervisor.stop((f"notify {name}" for name in self.notifier.outgoing(routes)), STOP_S)
        with self.dispatcher.manager() as manager:
            self.store.write(Routed(addresses_of(routes)))
            self.notifier.reroute(routes)
            self._remind(manager)

    def _detectors_to_start(self) -> dict[str, Detector]:
        try:
            return {name: self.new_detector(name) for name in self.config.cameras}
        except FlamewatchError as error:
            self._report("config.models", f"The shipped models are in use, in place of yours: {error}")
            self._shipped_instead = True
            return {}

    def new_detector(self, camera: str | None = None) -> Detector:
        return _ready_detector(self.config, camera, self._shipped_instead)

    def _fit_pipelines(self, detectors: Mapping[str, Detector]) -> None:
        folders = camera_folders(self.config)
        kept = {name: each for name, each in self.pipelines.items() if folders.get(name) == each.folder}
        for name in self.pipelines.keys() - kept.keys():
            self._supervisor.stop(_workers_of(self.pipelines[name]), STOP_S)
            self.pipelines[name].remove()
        pipelines = {}
        for name, folder in folders.items():
            detector = detectors.get(name) or (
                kept[name].detector if name in kept else self.new_detector(name)
            )
            shared = self.dispatcher, self.clips, self._clock, self._now
            pipeline = pipelines[name] = kept.get(name) or Pipeline(
                self.config, name, folder, detector, *shared
            )
            pipeline.detector, pipeline.on_frame = detector, partial(self._offer_wide, name)
            pipeline.configure(self.config)
        if any(pipeline.scheduled for pipeline in pipelines.values()):
            self._clock.check(self._now())  # now, or the first frames would find the day's masks off
            for pipeline in pipelines.values():
                pipeline.areas.follow_schedules()
        self.pipelines = pipelines

    def _hidden(self, camera: str) -> Hidden | None:
        pipeline = self.pipelines.get(camera)
        return pipeline.hidden if pipeline else EVERYTHING

    def _offer_wide(self, camera: str, frame: Frame) -> None:
        self.zoom.offer_wide(camera, frame)

    def _web_server(self) -> WebServer | None:
        if not self.config.web:
            return None
        backend = UnitBackend(self.api, self._changes)
        return WebServer(self.config.web, backend, backend.routers, self._report, self._switchboard)

    def _resume(self, stored: Stored) -> None:
        self.api.signalled.resume(stored.signalled)
        with self.dispatcher.manager() as manager:
            # If the store was read late, what this run has said of a trouble is the newer word.
            waiting = (each for each in stored.waiting if each[1].subject not in manager.state.troubles)
            self.notifier.queue(waiting)
            manager.resume(stored, self._checkpoint, self._paused_before, self._now())
            self._remind(manager)

    def _remind(self, manager: AlarmManager) -> None:
        self.notifier.remind(map(self.store.with_pictures, manager.unacknowledged_alarms()))

    def _deliver(self, change: Change) -> None:
        self.store.add(*change, self.notifier.takers(change.event))  # first, as settling must follow it
        self.notifier.publish(change.event)

    def _want_clip(self, change: Change) -> None:
        if isinstance(change.event, FireEvent) and change.event.type is EventType.ALARM:
            self.clips.want(change.event)

    def _note_pauses(self, change: Change) -> None:
        if isinstance(change.event, PauseEvent):
            note_pauses(self.config.unit.state_dir, self.dispatcher.state.paused)

    def _teach(self, change: Change) -> None:
        event = change.event
        if isinstance(event, FireEvent) and (pipeline := self.pipelines.get(event.camera or DEFAULT_CAMERA)):
            pipeline.site.follow(event)

    def locate(self, camera: str, box: Box) -> Mapping[str, Any]:
        try:
            if frame := self.dispatcher.frames.get(camera):
                return locate(box, frame.aspect, self.config.mount_of(camera), self.zoom.lens(camera))
        except (ArithmeticError, LookupError, ValueError):  # a bad calibration must not cost the alarm
            log.exception("Cannot work out where a fire is")
        return {}


def _workers_of(pipeline: Pipeline) -> dict[str, Worker]:
    name = pipeline.name
    return {camera_key("capture", name): pipeline.camera, camera_key("analysis", name): pipeline}


def _ready_detector(config: Config, camera: str | None, shipped: bool = False) -> Detector:
    sensitivity = config.sensitivity_of(camera) if camera else config.detect.sensitivity
    detector = Detector(sensitivity=sensitivity, models=None if shipped else config.detect.models)
    detector.warm_up()
    return detector
