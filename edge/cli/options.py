"""Options that several commands share."""

import getpass
import os
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("unit.toml")

ConfigOption = Annotated[
    Path,
    typer.Option("--config", "-c", envvar="FLAMEWATCH_CONFIG", help="The unit's settings.", metavar="FILE"),
]
CameraOption = Annotated[
    str | None, typer.Option("--camera", help="Which wide camera, if there are several.", metavar="NAME")
]


def login_name() -> str:
    return os.environ.get("SUDO_USER") or getpass.getuser()
