"""An operator's command as JSON, from MQTT or the control socket."""

from pydantic import ConfigDict, Field, ValidationError

from edge.errors import FlamewatchError
from edge.events import Action, Command
from edge.notify.wording import one_line
from edge.section import Section

MAX_BYTES = 4096


class _Request(Section):
    model_config = ConfigDict(strict=True)

    action: Action
    incident: int = Field(ge=0, lt=2**63)  # as large as the store can look up
    incident_id: str | None = None
    by: str = Field("", max_length=100)
    false_alarm: bool = False


def parse_command(payload: bytes, default_by: str) -> tuple[Command, str | None]:
    """The command, and the incident's id if the sender gave that too."""
    if len(payload) > MAX_BYTES:
        raise FlamewatchError(f"a command may have at most {MAX_BYTES} bytes")
    try:
        request = _Request.model_validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        raise FlamewatchError(one_line(": ".join((*map(str, first["loc"]), first["msg"])))) from None
    if request.false_alarm and request.action is not Action.RESET:
        raise FlamewatchError("false_alarm goes only with reset")
    by = request.by.strip() or default_by
    return Command(request.action, request.incident, by, request.false_alarm), request.incident_id
