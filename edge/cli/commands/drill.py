from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, CameraOption, ConfigOption, login_name
from edge.cli.records import state_dir_of
from edge.errors import FlamewatchError


def register(app: typer.Typer) -> None:
    app.command()(drill)


def drill(
    config: ConfigOption = DEFAULT_CONFIG,
    camera: CameraOption = None,
    x: Annotated[float, typer.Option(min=0, max=1, help="The flame's foot, from the picture's left.")] = 0.5,
    y: Annotated[float, typer.Option(min=0.02, max=1, help="The flame's foot, from its top.")] = 0.7,
    size: Annotated[float, typer.Option(min=0.002, max=0.5, help="A share of the picture's width.")] = 0.05,
    relay: Annotated[
        bool, typer.Option("--relay", help="Move the alarm relay too. Put the panel in test.")
    ] = False,
) -> None:
    """Paint a flame into the running unit's live picture, and time the detector, channels and head."""
    from edge.unit.control_socket import ask

    wish = {"camera": camera, "x": x, "y": y, "size": size, "relay": relay}
    request = {"action": "drill", "by": login_name(), "drill": wish}
    if not ask(state_dir_of(config), request, 60, typer.echo):
        raise FlamewatchError("the drill failed")
