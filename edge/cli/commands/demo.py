from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Protocol(StrEnum):
    PELCO_D = "pelco-d"
    PELCO_P = "pelco-p"
    VISCA = "visca"
    VISCA_IP = "visca-ip"
    ONVIF = "onvif"


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    seconds: Annotated[
        float | None,
        typer.Option(min=1, help="Play a tour in the terminal for this long, and open no browser."),
    ] = None,
    units: Annotated[
        int | None, typer.Option(min=2, max=2000, help="Show a monitoring room of so many. Needs Mosquitto.")
    ] = None,
    cameras: Annotated[
        int, typer.Option(min=1, max=4, help="How many wide cameras look round the yard.")
    ] = 1,
    ptz: Annotated[Protocol, typer.Option(help="How the zoom camera is steered.")] = Protocol.PELCO_D,
    output: Annotated[Path, typer.Option(help="Where the room's pictures go.")] = Path("demo-output"),
) -> None:
    """Run the real service against a simulated site, and open its console."""
    from edge.unit.signals import stop_on_signal
    from hw_sim.demo import run_demo

    run_demo(output, ptz.value, units, cameras, seconds, stop_on_signal())
