"""`flamewatch pause`: list, set and end the pauses of the running unit."""

import json
from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, CameraOption, ConfigOption, login_name
from edge.cli.records import By, Json, StateDir, state_dir_of
from edge.errors import FlamewatchError

_PATIENCE_S = 15


def register(app: typer.Typer) -> None:
    app.command()(pause)


def pause(
    zone: Annotated[str | None, typer.Argument(help="The zone's name.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Pause it for this long, from now.")] = None,
    end: Annotated[bool, typer.Option("--end", help="End its pause.")] = False,
    camera: CameraOption = None,
    by: By = None,
    as_json: Json = False,
    config: ConfigOption = DEFAULT_CONFIG,
    state_dir: StateDir = None,
) -> None:
    """Hold back a zone's alarms for hot work, or end that. Alone, it lists the pauses."""
    from edge.model.events import Pause
    from edge.model.wording import one_line, place
    from edge.unit.control_socket import ask

    orders = (minutes is not None) + end
    if orders != (zone is not None):
        raise FlamewatchError("give a zone with either --minutes or --end, or none of them for a list")
    folder = state_dir or state_dir_of(config)
    if zone is not None:
        command = {"zone": zone, "camera": camera, "minutes": minutes or 0, "by": by or login_name()}
        ask(folder, {"action": "pause", **command}, _PATIENCE_S)
    pauses = map(Pause.model_validate, ask(folder, {"action": "pauses", "camera": camera}, _PATIENCE_S))
    shown = [each for each in pauses if zone in (None, each.zone)]
    for each in shown:
        until = f"{each.until.astimezone():%Y-%m-%d %H:%M %Z}"
        words = f"{place('', each.camera, each.zone)} is paused by {each.by or 'unknown'} until {until}."
        print(json.dumps(each.to_json()) if as_json else one_line(words))
    if not (shown or as_json):
        print("No zone is paused." if zone is None else one_line(f"{zone} is not paused."))
