"""The `flamewatch` command. Each module of `commands` adds itself, and imports its work only when run."""

import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from edge.cli import commands
from edge.errors import FlamewatchError


def _print_version(asked: bool) -> None:
    if asked:
        from edge.version import version

        typer.echo(f"flamewatch {version()}")
        raise typer.Exit


def _flamewatch(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Watch video for flame, aim a zoom camera at it and alarm a monitoring room."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_flamewatch)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its pool spins from the moment numpy loads
    try:
        build_app()(prog_name="flamewatch")
    except FlamewatchError as error:
        sys.exit(f"flamewatch: {error}")
