import shlex
from pathlib import Path
from typing import Annotated

import typer

from edge.errors import FlamewatchError


def register(app: typer.Typer) -> None:
    app.command()(room)


def room(
    config: Annotated[
        Path | None,
        typer.Option("--config", "-c", help="The room's settings.  [default: room.toml]", metavar="FILE"),
    ] = None,
    broker: Annotated[
        str | None, typer.Option(help="Without a file: a broker that needs no login.", metavar="mqtt://HOST")
    ] = None,
) -> None:
    """Show every unit on one page, through an MQTT broker."""
    from edge.room.settings import RoomConfig
    from edge.settings_file import load_settings, settings_from
    from edge.unit.signals import stop_on_signal
    from edge.unit.systemd import logging_to_stderr

    stop, path = stop_on_signal(), config or Path("room.toml")
    if (config and broker) or not (config or broker or path.exists()):
        raise FlamewatchError("give either --config room.toml or --broker mqtt://HOST")
    if broker:
        settings = settings_from(RoomConfig, {"broker": {"url": broker}}, Path.cwd())
    else:
        settings = load_settings(RoomConfig, path)

    from edge.room.service import Room

    with logging_to_stderr():
        running = Room(settings)
        typer.echo(f"The room is at {settings.web.url}")
        if not running.server.accounts.all():
            folder = shlex.quote(str(settings.room.state_dir))
            typer.echo(f"Nobody can log in yet. Run: flamewatch users add NAME --state-dir {folder}")
        running.run(stop)
