"""The test alarm: one marked event through each channel, and which of them arrived."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime
from typing import NoReturn

import cv2
import numpy as np

from edge.clock import system_now
from edge.errors import FlamewatchError
from edge.model.advice import advised
from edge.model.commands import Command
from edge.model.event_type import EventType
from edge.model.events import Event
from edge.model.incident import Incident
from edge.model.state import QUIET, Heartbeat
from edge.model.wire import new_id
from edge.model.wording import summarised
from edge.notify.channel import STOPPED, Channel, attempt
from edge.notify.routes import Route, build_channel
from edge.notify.signalled import SignalledZones

PATIENCE = 30.0  # seconds


@dataclass(frozen=True, slots=True)
class ChannelTest:
    channel: str
    arrived: bool
    detail: str


def marked_event(unit: str, by: str | None, time: datetime) -> Event:
    """It carries a picture, because a receiver that takes text may still refuse those."""
    card = np.full((360, 640, 3), 64, np.uint8)
    cv2.putText(card, "TEST - NO FIRE", (70, 200), cv2.FONT_HERSHEY_SIMPLEX, 2, (255, 255, 255), 4)
    pictures = {"wide": cv2.imencode(".jpg", card)[1].tobytes()}
    return summarised(Event(id=new_id(), type=EventType.TEST, time=time, unit=unit, by=by, pictures=pictures))


def outcomes(attempts: Mapping[str, tuple[Channel, Future[Exception | None]]]) -> list[ChannelTest]:
    wait([result for _, result in attempts.values()], PATIENCE)
    tests = []
    for name, (channel, result) in attempts.items():
        error = result.result() if result.done() else f"no answer in {PATIENCE:.0f} s"
        detail = advised("notify.NAME", str(error)) if error else channel.proof
        tests.append(ChannelTest(name, error is None, detail))
    return tests


def stopped_heartbeat(unit: str, incidents: tuple[Incident, ...]) -> Heartbeat:
    """It tries a link, and tells the receiver that nothing is watching and what is still open."""
    state = dict(_Stopped.state) | {"incidents": incidents}
    return Heartbeat(id=new_id(), type=EventType.HEARTBEAT, time=system_now().utc, unit=unit, **state)


def send_directly(unit: str, routes: Mapping[str, Route], event: Event) -> list[ChannelTest]:
    """For a unit that is not running."""

    def send(channel: Channel) -> Exception | None:
        try:
            return attempt(channel, event)
        finally:
            channel.close()

    with ThreadPoolExecutor(len(routes) or 1) as pool:
        channels = {name: build_channel(route, _Stopped(unit)) for name, route in routes.items()}
        return outcomes({name: (channel, pool.submit(send, channel)) for name, channel in channels.items()})


@dataclass
class _Stopped:
    name: str
    board = ""
    cameras = ()
    life = 0
    signalled = SignalledZones()
    state = QUIET.model_copy(update={"troubles": {STOPPED: "The unit is not running"}})

    def heartbeat(self) -> Heartbeat:
        raise FlamewatchError("the unit is not running")

    def command(self, command: Command) -> None:
        raise FlamewatchError("the unit is not running")

    def incidents_since(self, time: datetime) -> NoReturn:
        raise FlamewatchError("the unit is not running")
