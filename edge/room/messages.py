"""What units send, checked before it is believed. What the room does not know, it passes over."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from edge.errors import FlamewatchError
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent, event_from
from edge.model.incident import Incident
from edge.model.state import Heartbeat
from edge.model.wire import Id, Text, Wire, first_error

MAX_JSON = 2_000_000
MAX_PICTURE = 5_000_000

_Message = TypeVar("_Message", bound=BaseModel)


class Origin(Wire, frozen=True):
    board: Annotated[str, Field(pattern="^[0-9a-f]{6}$")] | None = None
    previous: Id | None = None


class UnitMessage(BaseModel):
    """The unit is the one that the topic names, which the broker's access rules vouch for."""

    type: str
    timestamp: Any
    data: dict[str, Any]

    @property
    def origin(self) -> Origin:
        return Origin.model_validate(self.data)

    def event(self, unit: str) -> Event | None:
        with _checked():
            return event_from(self._fields(unit)) if self.type in tuple(EventType) else None

    def heartbeat(self, unit: str) -> Heartbeat:
        with _checked():
            beat = Heartbeat.model_validate(self._fields(unit))
        incidents = tuple(each.model_copy(update={"unit": unit}) for each in beat.incidents)
        return beat.model_copy(update={"incidents": incidents})

    def _fields(self, unit: str) -> dict[str, Any]:
        return self.data | {"type": self.type, "time": self.timestamp, "unit": unit, "pictures": {}}


class Resent(Origin, frozen=True):
    """One incident with all its events, or word that a request has been answered."""

    incident: Incident | None = None
    events: tuple[OnErrorOmit[UnitMessage], ...] = ()
    answers: Id | None = None

    def events_of(self, unit: str) -> list[FireEvent]:
        events = (each.event(unit) for each in self.events)
        id = self.incident and self.incident.id
        return [each for each in events if isinstance(each, FireEvent) and each.incident_id == id]


class CommandReply(BaseModel):
    action: str
    incident: int
    accepted: bool
    error: Text = "it gave no reason"


def read(kind: type[_Message], payload: bytes) -> _Message:
    if len(payload) > MAX_JSON:
        raise FlamewatchError(f"larger than {MAX_JSON} bytes")
    with _checked():
        return kind.model_validate_json(payload)


def read_picture(payload: bytes) -> bytes:
    if not payload.startswith(b"\xff\xd8") or len(payload) > MAX_PICTURE:
        raise FlamewatchError(f"a picture must be a JPEG of at most {MAX_PICTURE} bytes")
    return payload


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise FlamewatchError(first_error(error)) from None
