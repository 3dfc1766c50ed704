"""`flamewatch backup` and `flamewatch restore`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption, login_name
from edge.cli.records import By


class CamerasAre(StrEnum):
    SAME = "same"
    OTHER = "other"


def register(app: typer.Typer) -> None:
    app.command()(backup)
    app.command()(restore)


def backup(
    out: Annotated[Path, typer.Argument(help="The .zip to write.")],
    config: ConfigOption = DEFAULT_CONFIG,
    settings: Annotated[bool, typer.Option(help="With the settings and the passwords in them.")] = True,
    by: By = None,
) -> None:
    """Write the history, media, users, views and settings to one file. The unit goes on watching."""
    from edge.unit.backup.create import back_up

    _say(back_up(out, config, settings, by or login_name()))


def restore(
    source: Annotated[Path, typer.Argument(help="A .zip that `flamewatch backup` wrote.")],
    config: ConfigOption = DEFAULT_CONFIG,
    settings: Annotated[bool, typer.Option("--settings", help="Replace the settings too.")] = False,
    cameras: Annotated[
        CamerasAre | None,
        typer.Option(help="Whether they are those of the backup.  [default: worked out for each]"),
    ] = None,
    by: By = None,
) -> None:
    """Bring a backup back, beside the unit's own history. A running unit restarts to take it in."""
    from edge.unit.backup import restore

    _say(restore.restore(source, config, settings, cameras.value if cameras else None, by or login_name()))


def _say(lines: Iterable[str]) -> None:
    from edge.model.wording import one_line

    print("\n".join(map(one_line, lines)))
