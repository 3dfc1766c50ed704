from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption
from edge.errors import FlamewatchError


def register(app: typer.Typer) -> None:
    app.command()(thermal)


def thermal(
    logs: Annotated[
        list[Path] | None, typer.Argument(help="Exported files or state folders. Two are compared.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    hours: Annotated[
        float, typer.Option(min=0.01, max=10_000, help="How far back from the last reading.")
    ] = 24,
    plot: Annotated[Path | None, typer.Option(help="Draw a plot into this .png, .svg or .pdf.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Export the readings to this file.")] = None,
) -> None:
    """Show, plot, export or compare the board's temperature log."""
    from edge.thermal import report
    from edge.thermal.log import export, read_log

    if not logs:
        from edge.config import load_config

        logs = [load_config(config).unit.state_dir]
    if len(logs) > (1 if csv else 2):
        raise FlamewatchError("export one log at a time" if csv else "compare two logs at a time")
    readings = [read_log(path, hours) for path in logs]
    for path, rows in zip(logs, readings, strict=True):
        typer.echo("\n  ".join([str(path), *report.summary(rows)]))
    if len(logs) == 2:
        difference, minutes = report.mean_difference(*readings)
        side = "cooler" if difference < 0 else "warmer"
        typer.echo(
            f"{logs[0]} is {abs(difference):.1f} °C {side} than {logs[1]}, on average over {minutes} min"
        )
    if csv:
        export(readings[0], csv)
        typer.echo(f"Wrote {csv}")
    if plot:
        report.plot({str(path): rows for path, rows in zip(logs, readings, strict=True)}, plot)
        typer.echo(f"Wrote {plot}")
