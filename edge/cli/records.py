"""What the commands that read a state folder share."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from edge.errors import FlamewatchError
from edge.files import writing_whole

_TIMES = ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"]


def _in_range(time: datetime | None) -> datetime | None:
    if time and not 1970 <= time.year < 9999:
        raise typer.BadParameter("that date is out of range")
    return time


StateDir = Annotated[Path | None, typer.Option(help="A unit's or room's state folder, in place of --config.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
By = Annotated[str | None, typer.Option(help="The name to record. By default, your login.")]
Unit = Annotated[str | None, typer.Option(help="Only this unit's, in a room's folder.")]
Since = Annotated[
    datetime | None,
    typer.Option(formats=_TIMES, metavar="TIME", callback=_in_range, help="From this local date or time."),
]
Until = Annotated[
    datetime | None,
    typer.Option(formats=_TIMES, metavar="TIME", callback=_in_range, help="Before this local date or time."),
]


def state_dir_of(config: Path) -> Path:
    from edge.unit.last_good import settings_to_start

    return settings_to_start(config).config.unit.state_dir


def write_export(out: Path, writers: Mapping[str, Callable[..., int]], *what: object) -> int:
    """By the writer that its suffix names. A failed export does not replace a good one."""
    if out.suffix.lower() not in writers:
        raise FlamewatchError(f"{out}: the name must end in {', '.join(writers)}")
    with writing_whole(out, private=False) as file:
        return writers[out.suffix.lower()](*what, file)
