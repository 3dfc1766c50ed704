"""The one entrance to a running unit, for the console, MQTT and the command line. Any thread may call it."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from edge.clock import Now
from edge.config import Config
from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.incident.settings import AreaSettings
from edge.model.commands import Command, IncidentCommand, MediaAction, PauseCommand
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent, Pause
from edge.model.incident import Incident
from edge.model.state import CameraStatus, Heartbeat, UnitState
from edge.model.wire import new_id
from edge.model.wording import place
from edge.notify.notifier import Notifier
from edge.notify.signalled import SignalledZones
from edge.notify.test_alarm import ChannelTest, marked_event, outcomes
from edge.ptz.worker import ZoomWorker
from edge.region import Box
from edge.store.clips import ClipRecorder
from edge.store.history import History
from edge.store.write_buffer import Signalled
from edge.store.writer import StoreWriter
from edge.unit.areas import AreaKind
from edge.unit.board import board_id
from edge.unit.dispatcher import Dispatcher
from edge.unit.housekeeping import Housekeeping
from edge.unit.pipeline import Pipeline
from edge.unit.site_memory_file import Lesson
from edge.unit.zoom import Zoom
from edge.version import version

_STORED_WITHIN_S = 1.0


class Parts(Protocol):
    """A reload may replace them, so keep none."""

    config: Config
    path: Path  # of unit.toml
    tables: dict[str, Any]  # as last read from there
    dispatcher: Dispatcher
    store: StoreWriter
    clips: ClipRecorder
    notifier: Notifier
    pipelines: dict[str, Pipeline]
    zoom: Zoom
    housekeeping: Housekeeping
    life: int
    may_restart: bool
    restarting: bool

    def new_detector(self, camera: str) -> Detector: ...
    def locate(self, camera: str, box: Box) -> Mapping[str, Any]: ...


class Api:
    """What cannot be done raises FlamewatchError with the reason."""

    def __init__(self, name: str, parts: Parts, now: Now) -> None:
        self.name = name
        self.parts = parts
        self.board = board_id(parts.config.unit.state_dir)
        self.signalled = SignalledZones(lambda zones: parts.store.write(Signalled(zones)))
        self.now = now

    @property
    def state(self) -> UnitState:
        return self.parts.dispatcher.state

    @property
    def life(self) -> int:
        return self.parts.life

    @property
    def head(self) -> ZoomWorker:
        if head := self.parts.zoom.head:
            return head
        raise FlamewatchError("this unit has no [ptz] table")

    @property
    def seeing(self) -> bool:
        return all(pipeline.seeing for pipeline in self.parts.pipelines.values())

    @property
    def cameras(self) -> tuple[CameraStatus, ...]:
        """It takes no lock."""
        config = self.parts.config
        return tuple(
            CameraStatus(
                name=name, number=config.number_of(name), zones=each.areas.zone_names(), seeing=each.seeing
            )
            for name, each in self.parts.pipelines.items()
            if name in config.cameras
        )

    def pipeline(self, camera: str | None = None) -> Pipeline:
        """It needs no naming if there is only one."""
        if pipeline := self.parts.pipelines.get(self.parts.config.camera(camera).name):
            return pipeline
        raise FlamewatchError("that camera is still starting")

    def command(self, command: Command) -> None:
        with self.parts.dispatcher.manager() as manager:
            if isinstance(command, PauseCommand):
                return manager.pause(command, self.now())
            if manager.find(command) or not (command.false_alarm or command.action == "unmark"):
                return manager.act(command, self.now())
        return self._amend(command)

    def command_and_store(self, command: Command) -> None:
        """For a caller who may read the history straight afterwards."""
        self.command(command)
        self.parts.store.flush(_STORED_WITHIN_S)

    def add_area(self, kind: AreaKind, area: AreaSettings, by: str, replaces: str | None = None) -> None:
        (pipeline := self.pipeline(area.camera)).areas.add(kind, area, by, replaces)
        how, was = "added" if replaces is None else "changed", None if replaces == area.name else replaces
        self._audit_area(kind, how, pipeline.name, area.name, by, was, points=area.area().points)

    def remove_area(self, kind: AreaKind, camera: str | None, name: str, by: str) -> None:
        (pipeline := self.pipeline(camera)).areas.remove(kind, name, by)
        self._audit_area(kind, "removed", pipeline.name, name, by)

    def teach(self, camera: str | None, lesson: Lesson, view: str | None) -> None:
        (pipeline := self.pipeline(camera)).site.teach(lesson, view)
        self._keep_memory(pipeline, EventType.MEMORY_TAUGHT, f"{lesson.name} marked false", lesson.by)

    def forget(self, camera: str | None, id: str, by: str) -> None:
        name = (pipeline := self.pipeline(camera)).site.forget(id)
        self._keep_memory(pipeline, EventType.MEMORY_FORGOTTEN, f"{name} forgotten", by)

    def restart(self, now: bool) -> None:
        """Without `now` it only says whether it would. It takes in a restore as it starts."""
        if not self.parts.may_restart:
            raise FlamewatchError("this unit cannot restart itself: stop it first")
        if now:
            self.parts.restarting = True
        elif any(each.in_alarm and each.burning for each in self.state.incidents):
            raise FlamewatchError("the unit sees a fire, and does not restart until it is gone or reset")

    def act_on_media(self, incident_id: str, action: MediaAction, by: str) -> None:
        store = self.parts.store
        with History(store.state_dir) as history:
            store.act_on_media(self.state.incident(incident_id) or history.incident(incident_id), action, by)
        store.flush(_STORED_WITHIN_S)

    def test_alarm(self, by: str) -> list[ChannelTest]:
        """Waits for every channel's answer."""
        event = marked_event(self.name, by, self.now().utc)
        self.parts.store.add(event)
        workers = self.parts.notifier.workers
        return outcomes({name: (each.channel, each.test(event)) for name, each in workers.items()})

    def heartbeat(self) -> Heartbeat:
        return Heartbeat(
            id=new_id(),
            type=EventType.HEARTBEAT,
            time=self.now().utc,
            unit=self.name,
            cameras=self.cameras,
            version=version(),
            backlog=self.parts.notifier.backlog(),
            health=dict(self.health()),
            **dict(self.state),
        )

    def incidents_since(self, time: datetime) -> Iterator[tuple[Incident, list[Event]]]:
        store = self.parts.store
        store.flush(_STORED_WITHIN_S)
        with History(store.state_dir) as history:
            for incident in history.touched_since(time):
                events = (entry.event for entry in history.entries(incident))
                yield incident, [store.with_pictures(each) for each in events if isinstance(each, FireEvent)]

    def health(self) -> Mapping[str, float | None]:
        """The board, and the slowest camera."""
        housekeeping = self.parts.housekeeping
        fps, analysis_hz = housekeeping.slowest_pace()
        return housekeeping.reading._asdict() | {"fps": round(fps, 1), "analysis_hz": round(analysis_hz, 1)}

    def suspects(self) -> int:
        """Doubtful regions, whether or not the room has been warned of them."""
        with self.parts.dispatcher.manager() as manager:
            suspects = (each for camera in manager.cameras.values() for each in camera.suspects.open.values())
            return sum(not suspect.dismissed for suspect in suspects)

    def seconds_paused(self) -> dict[Pause, float]:
        with self.parts.dispatcher.manager() as manager:
            return {each: manager.seconds_left(each, self.now().t) for each in manager.state.paused}

    def extent(self, incident: Incident) -> Box | None:
        """Around everywhere that its flame has been, up to this frame."""
        with self.parts.dispatcher.manager() as manager:
            track = manager.track_of(incident)
            boxes = [box for box in (incident.extent, track and track.extent) if box]
        return Box.around(boxes) if boxes else None

    def _audit_area(
        self,
        kind: AreaKind,
        how: str,
        camera: str,
        name: str,
        by: str,
        was: str | None = None,
        **facts: object,
    ) -> None:
        called = f"{name!r} (until now {was!r})" if was else repr(name)
        summary = f"{kind.capitalize()} {called} at {place(self.name, camera, None)} {how}"
        self.parts.store.audit(EventType(f"{kind}.{how}"), summary, by, camera=camera, name=name, **facts)

    def _keep_memory(self, pipeline: Pipeline, type: EventType, what: str, by: str | None) -> None:
        summary = f"Site memory at {place(self.name, pipeline.name, None)}: {what}"
        self.parts.store.audit(type, summary, by, camera=pipeline.name)
        pipeline.site.try_saving()

    def _amend(self, command: IncidentCommand) -> None:
        self.parts.store.flush(_STORED_WITHIN_S)
        with History(self.parts.config.unit.state_dir) as history:
            incident = history.incident(command.incident_id or command.incident)
        if incident.number != command.incident or not incident.closed:
            raise FlamewatchError(f"incident {command.incident} is neither open nor in the history as closed")
        with self.parts.dispatcher.manager() as manager:
            (manager.mark_false if command.false_alarm else manager.unmark)(incident, command.by, self.now())
