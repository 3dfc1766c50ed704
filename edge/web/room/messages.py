"""What units send, checked before it is believed. A fact that is malformed is dropped, and its alarm kept."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    OnErrorOmit,
    TypeAdapter,
    ValidationError,
)
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from edge.errors import FlamewatchError
from edge.events import Event, EventType
from edge.store.incident import Incident

MAX_JSON = 1_000_000
MAX_PICTURE = 5_000_000
MAX_OPEN = 1000  # incidents of one unit


def _in_utc(time: datetime) -> datetime:
    if not 1969 <= time.year < 9999:
        raise ValueError("out of range")
    return time.astimezone(UTC)


_Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
_Text = Annotated[str, AfterValidator(lambda text: text[:1000])]
_Real = Annotated[float, Field(allow_inf_nan=False)]
_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Time = Annotated[AwareDatetime, AfterValidator(_in_utc)]
_Model = TypeVar("_Model", bound=BaseModel)


class _Facts(TypedDict, total=False):
    box: OnErrorOmit[tuple[_Real, _Real, _Real, _Real]]
    confidence: OnErrorOmit[_Real]
    reasons: OnErrorOmit[Annotated[list[_Text], Field(max_length=20)]]
    zone: OnErrorOmit[_Text | None]
    bearing: OnErrorOmit[_Real]
    bearing_from: OnErrorOmit[_Text]
    elevation: OnErrorOmit[_Real]
    distance: OnErrorOmit[_Real]
    latitude: OnErrorOmit[_Real]
    longitude: OnErrorOmit[_Real]
    cause: OnErrorOmit[_Text]
    zoom_verified: OnErrorOmit[bool]
    zoom_note: OnErrorOmit[_Text]
    summary: OnErrorOmit[_Text]
    by: OnErrorOmit[_Text]
    false_alarm: OnErrorOmit[bool]
    amends: OnErrorOmit[bool]
    key: OnErrorOmit[_Text]
    message: OnErrorOmit[_Text]


_FACTS = TypeAdapter(_Facts)


class _EventData(BaseModel, extra="allow"):
    id: _Id
    incident: _Count | None = None
    incident_id: _Id | None = None


class _Event(BaseModel):
    type: EventType
    timestamp: _Time
    data: _EventData


class _Incident(BaseModel):
    id: _Id
    number: _Count
    opened: _Time
    alarmed: _Time | None
    burning: bool = True
    acknowledged_by: _Text | None = None
    data: _Facts = _Facts()


class _State(BaseModel):
    incidents: list[_Incident] = Field(max_length=MAX_OPEN)
    troubles: dict[_Text, _Text] = Field(max_length=200)
    backlog: dict[_Text, _Count] = Field({}, max_length=100)
    health: dict[_Text, OnErrorOmit[_Real]] = Field({}, max_length=50)
    interval: _Real = Field(10, gt=0)


class _Heartbeat(BaseModel):
    type: Literal["heartbeat"]
    timestamp: _Time
    data: _State


class Reply(BaseModel):
    action: str
    incident: int
    accepted: bool
    error: _Text = "it gave no reason"


class Heartbeat(NamedTuple):
    time: datetime
    incidents: dict[str, Incident]
    troubles: dict[str, str]
    backlog: dict[str, int]
    health: dict[str, float]
    interval: float


def _read(model: type[_Model], payload: bytes) -> _Model:
    if len(payload) > MAX_JSON:
        raise FlamewatchError(f"larger than {MAX_JSON} bytes")
    try:
        return model.model_validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        raise FlamewatchError(": ".join([*map(str, first["loc"]), first["msg"]])[:200]) from None


def read_event(unit: str, payload: bytes) -> Event:
    """The unit is the one that the topic names, which the broker's access rules vouch for."""
    message = _read(_Event, payload)
    data, facts = message.data, dict[str, Any](_FACTS.validate_python(message.data.model_extra))
    if not message.type.startswith("fire."):
        return Event(data.id, message.type, message.timestamp, unit, None, facts)
    if data.incident is None or data.incident_id is None:
        raise FlamewatchError(f"{message.type} needs incident and incident_id")
    facts["incident_id"] = data.incident_id
    return Event(data.id, message.type, message.timestamp, unit, data.incident, facts)


def read_heartbeat(unit: str, payload: bytes) -> Heartbeat:
    message = _read(_Heartbeat, payload)
    state = message.data
    incidents = {each.id: Incident(unit=unit, **dict(each)) for each in state.incidents}
    return Heartbeat(
        message.timestamp, incidents, state.troubles, state.backlog, state.health, state.interval
    )


def read_reply(payload: bytes) -> Reply:
    return _read(Reply, payload)


def read_picture(payload: bytes) -> bytes:
    if not payload.startswith(b"\xff\xd8") or len(payload) > MAX_PICTURE:
        raise FlamewatchError(f"a picture must be a JPEG of at most {MAX_PICTURE} bytes")
    return payload
