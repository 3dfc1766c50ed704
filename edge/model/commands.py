"""What a person asks of the unit, from the console, MQTT or the command line."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from edge.errors import FlamewatchError
from edge.model.wire import first_error
from edge.model.wording import one_line
from edge.section import Section

MAX_BYTES = 4096
LONGEST_PAUSE_MINUTES = 720


class IncidentCommand(Section):
    action: Literal["acknowledge", "reset", "unmark"]
    incident: int = Field(ge=0, lt=2**53)
    incident_id: str | None = None
    by: str = Field("", max_length=100)
    false_alarm: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.false_alarm and self.action != "reset":
            raise ValueError("false_alarm goes only with reset")
        return self


MediaAction: TypeAlias = Literal["keep", "release", "delete"]


class PauseCommand(Section):
    action: Literal["pause"] = "pause"
    zone: str
    camera: str | None = None  # needed only if several have a zone of that name
    minutes: float = Field(ge=0, le=LONGEST_PAUSE_MINUTES)  # 0 ends the pause
    by: str = Field("", max_length=100)


Command: TypeAlias = IncidentCommand | PauseCommand

_COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="action")])


def parse_command(payload: bytes, default_by: str) -> Command:
    if len(payload) > MAX_BYTES:
        raise FlamewatchError(f"a command may have at most {MAX_BYTES} bytes")
    try:
        command = _COMMAND.validate_json(payload, strict=True)
    except ValidationError as error:
        raise FlamewatchError(one_line(first_error(error))) from None
    return command.model_copy(update={"by": command.by.strip() or default_by})
