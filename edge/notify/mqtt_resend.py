"""Sending a room the incidents that it missed, on topics of their own so that nobody takes them for news."""

import json
import logging
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from edge.errors import FlamewatchError
from edge.model.wire import Id, Time
from edge.notify.broker import Broker
from edge.notify.channel import Refused, UnitAccess, Unreachable

log = logging.getLogger(__name__)


class ResendRequest(BaseModel):
    action: Literal["resend"]
    id: Id
    since: Time


def resend(request: ResendRequest, unit: UnitAccess, broker: Broker, topic: str, pictures: bool) -> None:
    """For a thread of its own: no alarm may wait for the disk. If it fails, the room asks again."""
    try:
        for leaf, payload in _messages(request, unit, pictures):
            try:
                broker.publish_aside(f"{topic}/{leaf}", payload)
            except Refused as error:
                log.warning("Cannot send %s again: %s", leaf, error)
    except (FlamewatchError, Unreachable) as error:
        log.warning("Cannot send the room what it missed: %s", error)


def _messages(request: ResendRequest, unit: UnitAccess, pictures: bool) -> Iterator[tuple[str, bytes]]:
    def history(**fields: object) -> tuple[str, bytes]:
        return "history", json.dumps({"board": unit.board, **fields}).encode()

    for incident, events in unit.incidents_since(request.since):
        yield history(incident=incident.to_json(), events=[event.envelope() for event in events])
        for event in (each for each in events if pictures and each.time >= request.since):
            for name, picture in event.pictures.items():
                if picture:
                    yield f"history/{name}/{event.id}", picture
    yield history(answers=request.id)
