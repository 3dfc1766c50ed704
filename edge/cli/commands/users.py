"""`flamewatch users`: who may log in to a console or a room."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption
from edge.cli.records import StateDir
from edge.web.roles import Role

if TYPE_CHECKING:
    from edge.web.accounts import Accounts

Name = Annotated[str, typer.Argument(help="Recorded with everything that the user does.")]


def register(app: typer.Typer) -> None:
    help = "Add, list and remove the users of a console or a room."
    group = typer.Typer(help=help, no_args_is_help=True, rich_markup_mode=None)
    group.command()(add)
    group.command("list")(list_users)
    group.command()(remove)
    app.add_typer(group, name="users")


def add(
    name: Name,
    role: Annotated[
        Role | None, typer.Option(help="A viewer can only look.  [default: as it was, or else operator]")
    ] = None,
    token: Annotated[bool, typer.Option("--token", help="Print a token in place of a password.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    state_dir: StateDir = None,
) -> None:
    """Add a user, or change one's password or role. The password is asked for, or read from a pipe."""
    accounts = _accounts(config, state_dir)
    known = accounts.named(name)
    role = role or (known.role if known else Role.OPERATOR)
    if token:
        typer.echo(accounts.make_token(name, role))
        return
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    accounts.set_password(name, role, password)
    typer.echo(f"{name} can now log in, as {role}.")


def list_users(config: ConfigOption = DEFAULT_CONFIG, state_dir: StateDir = None) -> None:
    """List the users."""
    for account in _accounts(config, state_dir).all():
        typer.echo(f"{account.role:9} {'password' if account.salt else 'token':9} {account.name}")


def remove(name: Name, config: ConfigOption = DEFAULT_CONFIG, state_dir: StateDir = None) -> None:
    """Remove a user, whose open pages are logged out."""
    _accounts(config, state_dir).remove(name)


def _accounts(config: Path, state_dir: Path | None) -> "Accounts":
    from edge.config import load_config
    from edge.web.accounts import Accounts

    return Accounts(state_dir or load_config(config).unit.state_dir).load()
