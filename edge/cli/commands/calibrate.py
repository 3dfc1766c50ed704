"""`flamewatch calibrate`: learn where the zoom camera must point for each place of the wide picture."""

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.commands.ptz import ask_head, write_output
from edge.cli.options import DEFAULT_CONFIG, CameraOption, ConfigOption
from edge.errors import FlamewatchError

_PAGE = Path("calibrate.html")


def register(app: typer.Typer) -> None:
    app.command()(calibrate)


def calibrate(
    config: ConfigOption = DEFAULT_CONFIG,
    by_hand: Annotated[
        bool,
        typer.Option(
            "--by-hand", help=f"For a blank scene: write {_PAGE}, in which to click pairs of points."
        ),
    ] = False,
    pairs: Annotated[Path | None, typer.Option(help="Calibrate from the pairs that the page saved.")] = None,
    camera: CameraOption = None,
) -> None:
    """Learn how to aim the zoom camera. A running unit goes on watching meanwhile."""
    if by_hand and pairs:
        raise FlamewatchError("give --by-hand first, and --pairs once the points are clicked")
    if by_hand:
        write_output(_PAGE, ask_head(config, False, "clicking_page", camera).encode())
        typer.echo(f"Open {_PAGE} in a browser, on any computer, and follow its steps.")
        return
    if pairs:
        from edge.ptz.calibration.by_hand import ClickedPairs

        error = ask_head(config, False, "fit_clicked", camera, clicked=ClickedPairs.read(pairs).model_dump())
    else:
        error = ask_head(config, False, "calibrate", camera)
    typer.echo(f"Calibrated, with a typical error of {error:.2f}°.")
