"""What units send, checked before it is believed. What the room does not know, it passes over."""

from typing import Any

from pydantic import BaseModel, ValidationError

from edge.errors import FlamewatchError
from edge.model.event_type import EventType
from edge.model.events import Event, event_from
from edge.model.state import Heartbeat
from edge.model.wire import Text, first_error

MAX_JSON = 2_000_000
MAX_PICTURE = 5_000_000


class _Envelope(BaseModel):
    type: str
    timestamp: Any
    data: dict[str, Any]

    def fields(self, unit: str) -> dict[str, Any]:
        """The unit is the one that the topic names, which the broker's access rules vouch for."""
        return self.data | {"type": self.type, "time": self.timestamp, "unit": unit, "pictures": {}}


class CommandReply(BaseModel):
    action: str
    incident: int
    accepted: bool
    error: Text = "it gave no reason"


def read_event(unit: str, payload: bytes) -> Event | None:
    try:
        message = _Envelope.model_validate_json(_limited(payload))
        return event_from(message.fields(unit)) if message.type in tuple(EventType) else None
    except ValidationError as error:
        raise FlamewatchError(first_error(error)) from None


def read_heartbeat(unit: str, payload: bytes) -> Heartbeat:
    try:
        beat = Heartbeat.model_validate(_Envelope.model_validate_json(_limited(payload)).fields(unit))
    except ValidationError as error:
        raise FlamewatchError(first_error(error)) from None
    incidents = tuple(each.model_copy(update={"unit": unit}) for each in beat.incidents)
    return beat.model_copy(update={"incidents": incidents})


def read_reply(payload: bytes) -> CommandReply:
    try:
        return CommandReply.model_validate_json(_limited(payload))
    except ValidationError as error:
        raise FlamewatchError(first_error(error)) from None


def read_picture(payload: bytes) -> bytes:
    if not payload.startswith(b"\xff\xd8") or len(payload) > MAX_PICTURE:
        raise FlamewatchError(f"a picture must be a JPEG of at most {MAX_PICTURE} bytes")
    return payload


def _limited(payload: bytes) -> bytes:
    if len(payload) > MAX_JSON:
        raise FlamewatchError(f"larger than {MAX_JSON} bytes")
    return payload
