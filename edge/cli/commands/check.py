import os
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, CameraOption, ConfigOption, login_name
from edge.errors import FlamewatchError

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    config: ConfigOption = DEFAULT_CONFIG,
    test_alarm: Annotated[
        bool, typer.Option("--test-alarm", help="Send a marked test through each channel.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.html", dir_okay=False, help="Write an acceptance record, to print and sign."
        ),
    ] = None,
    settings_only: Annotated[
        bool, typer.Option("--settings-only", help="Print the settings as understood, and try nothing.")
    ] = False,
    accept_view: Annotated[
        bool, typer.Option("--accept-view", help="The wide camera was turned on purpose: learn its new view.")
    ] = False,
    camera: CameraOption = None,
) -> None:
    """Try the settings, cameras, head, channels and board, and say what to do about each failure."""
    from edge.config import load_config

    settings = load_config(config)
    if settings_only:
        typer.echo(settings.model_dump_json(indent=2, exclude_none=True))
        return
    if report and not os.access(report.parent, os.W_OK):
        raise FlamewatchError(f"cannot write in {report.absolute().parent}; try a folder such as /tmp")

    from edge.capture.tamper import forget_reference
    from edge.files import write_whole
    from edge.unit.camera_folders import camera_folders
    from edge.unit.checklist.findings import Grade
    from edge.unit.checklist.request import request_checklist

    if accept_view:
        forget_reference(camera_folders(settings)[settings.camera(camera).name])
        _say("view", "note", "learning it afresh. Check that zones, masks and the calibration still fit")
    typer.echo(f"Checking {config}. It may take a minute.")
    findings, record = request_checklist(config, settings, login_name() if test_alarm else None, bool(report))
    for finding in findings:
        _say(*finding)
    if report:
        write_whole(report, record.encode(), private=False)
        typer.echo(f"The acceptance record is in {report}.")
    if failed := [finding.name for finding in findings if finding.grade is Grade.FAIL]:
        raise FlamewatchError(f"not ready: {', '.join(failed)}")


def _say(name: str, grade: str, text: str) -> None:
    typer.echo(f"{typer.style(f'{grade:4}', fg=_COLOURS[grade])}  {name:16} {text}")
