"""The running unit as a console, a test or an endpoint sees it. Any thread may call any of this."""

import time
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from edge.checklist import Finding, run_checklist
from edge.config import Config
from edge.errors import FlamewatchError
from edge.events import Action, Command
from edge.frame import Frame
from edge.incident import Fire
from edge.incident.troubles import Trouble
from edge.notify.trial import Outcome
from edge.ptz.worker import ZoomStatus, ZoomWorker
from edge.runtime.areas import Areas
from edge.runtime.watcher import Analysed
from edge.store.incident import Incident
from edge.thermal.sensors import Reading

if TYPE_CHECKING:
    from edge.service import Service


class State(StrEnum):
    FIRE = "fire"
    SUSPECT = "suspect"
    TROUBLE = "trouble"
    WATCHING = "watching"


@dataclass(frozen=True, slots=True)
class Status:
    seeing: bool  # fresh, usable pictures are being analysed
    fires: list[Fire]  # open incidents
    suspects: int
    troubles: list[Trouble]
    pauses: dict[str, float]  # seconds left, by zone
    board: Reading
    camera_fps: float
    analysis_hz: float
    frames: int
    dropped: int
    connections: int
    backlog: dict[str, int]  # events waiting, by channel

    @property
    def state(self) -> State:
        if self.fires:
            return State.FIRE
        if self.suspects and self.seeing:
            return State.SUSPECT
        return State.WATCHING if self.seeing and not self.troubles else State.TROUBLE


class Face:
    """Actions that cannot be done raise FlamewatchError with the reason."""

    def __init__(self, service: "Service") -> None:
        self._service = service

    @property
    def config(self) -> Config:
        return self._service.config

    @property
    def head(self) -> ZoomWorker:
        """For aim, release, status and calibrate. A reload may replace it, so do not keep it."""
        if head := self._service.desk.zoom:
            return head
        raise FlamewatchError("this unit has no [ptz] table")

    @property
    def areas(self) -> Areas:
        return self._service.areas

    def head_status(self) -> ZoomStatus | None:
        return head.status() if (head := self._service.desk.zoom) else None

    def open_incidents(self) -> list[Incident]:
        return self._service.notifier.open_incidents()

    def wide(self) -> Analysed | None:
        """The newest analysed frame with its regions, or None if that would be stale."""
        latest = self._service.watcher.latest
        return latest if latest and time.monotonic() - latest.frame.t < 3 else None

    def zoom(self) -> Frame | None:
        camera = self._service.zoom_camera
        return camera.latest() if camera else None

    def status(self) -> Status:
        service = self._service
        return Status(
            self.wide() is not None and not service.video.blind,
            *service.desk.state(time.monotonic()),
            service.housekeeper.reading,
            service.video.camera_fps,
            service.video.analysis_hz,
            service.wide_camera.frames,
            service.watcher.dropped,
            service.wide_camera.connections,
            service.notifier.backlog(),
        )

    def acknowledge(self, incident: int, by: str) -> None:
        self._service.desk.command(Command(Action.ACKNOWLEDGE, incident, by))

    def reset(self, incident: int, by: str, false_alarm: bool = False) -> None:
        self._service.desk.command(Command(Action.RESET, incident, by, false_alarm))

    def pause(self, zone: str, seconds: float, by: str) -> None:
        """Zero seconds ends the pause."""
        self._service.desk.pause(zone, seconds, by, time.monotonic())

    def test_alarm(self) -> list[Outcome]:
        """Waits for every channel's answer."""
        return self._service.notifier.test()

    def checklist(self) -> list[Finding]:
        """Takes some seconds, and moves the head."""
        service = self._service
        return list(run_checklist(self.config, False, (service.wide_camera, service.zoom_camera)))

    def reload(self) -> None:
        """Read unit.toml again. May take a few seconds, in which watching goes on."""
        self._service.reload()
