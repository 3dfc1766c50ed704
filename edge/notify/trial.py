"""The test alarm: one marked event through each channel, and which of them arrived."""

from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from edge.errors import FlamewatchError
from edge.events import Command, Event, EventType
from edge.notify import control
from edge.notify.courier import Courier, finish
from edge.notify.kinds import build_channel
from edge.notify.settings import ChannelSettings, by_name
from edge.notify.wording import summary
from edge.store.control_socket import NotRunning
from edge.store.incident import Incident

PATIENCE = 30.0  # seconds


@dataclass(frozen=True, slots=True)
class Outcome:
    channel: str
    arrived: bool
    detail: str


def send_test_alarm(unit: str, state_dir: Path, channels: Sequence[ChannelSettings]) -> list[Outcome]:
    """A running unit sends it, since that holds the relay's port and the broker session."""
    try:
        return [Outcome(**fields) for fields in control.ask(state_dir, {"test": True}, PATIENCE + 5)]
    except NotRunning:
        pass
    couriers = [
        Courier(name, build_channel(settings, _Idle(unit)), None, _ignore, _ignore)
        for name, settings in by_name(channels).items()
    ]
    for courier in couriers:
        courier.start()
    try:
        return run(couriers, test_event(unit))
    finally:
        finish(couriers, 3.0)


def run(couriers: Sequence[Courier], event: Event) -> list[Outcome]:
    results = {courier: courier.test(event) for courier in couriers}
    wait(results.values(), PATIENCE)
    outcomes = []
    for courier, result in results.items():
        error = result.result() if result.done() else f"no answer in {PATIENCE:.0f} s"
        outcomes.append(Outcome(courier.name, error is None, str(error or courier.channel.proof)))
    return outcomes


def test_event(unit: str) -> Event:
    """It carries a picture, because a receiver that takes text may still refuse those."""
    card = np.full((360, 640, 3), 64, np.uint8)
    cv2.putText(card, "TEST - NO FIRE", (70, 200), cv2.FONT_HERSHEY_SIMPLEX, 2, (255, 255, 255), 4)
    event = Event.new(EventType.TEST, unit)
    picture = cv2.imencode(".jpg", card)[1].tobytes()
    return replace(event, data={"summary": summary(event, {})}, pictures={"wide": picture})


@dataclass
class _Idle:
    """Stands in for a unit that is not running."""

    name: str

    def open_incidents(self) -> list[Incident]:
        return []

    def open_troubles(self) -> dict[str, str]:
        return {"stopped": "The unit is not running"}

    def command(self, command: Command, incident_id: str | None = None) -> None:
        raise FlamewatchError("the unit is not running")


def _ignore(*_: object) -> None:
    pass
