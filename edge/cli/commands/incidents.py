"""`flamewatch incidents`: list, show, acknowledge, reset and export."""

import json
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption, login_name
from edge.errors import FlamewatchError

if TYPE_CHECKING:
    from edge.store.history import History

_TIMES = ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"]

Config = Annotated[Path | None, typer.Option("--config", "-c", help="The unit's settings.")]
StateDir = Annotated[Path | None, typer.Option(help="A state folder, in place of --config.")]
Number = Annotated[int, typer.Argument(min=1, max=2**62, help="The incident's number.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
By = Annotated[str | None, typer.Option(help="The name to record. By default, your login.")]
Search = Annotated[str, typer.Option(help="Words in the zone, the reasons or who acted.")]
Since = Annotated[
    datetime | None, typer.Option(formats=_TIMES, metavar="TIME", help="From this local date or time.")
]
Until = Annotated[
    datetime | None, typer.Option(formats=_TIMES, metavar="TIME", help="Before this local date or time.")
]
Open = Annotated[bool, typer.Option("--open", help="Only those not yet reset.")]
OnlyFalse = Annotated[bool, typer.Option("--false", help="Only those marked false.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(incidents)
    group.command("list")(list_incidents)
    for command in (show, acknowledge, reset, export):
        group.command()(command)
    app.add_typer(group, name="incidents")


def incidents(
    context: typer.Context,
    config: ConfigOption = DEFAULT_CONFIG,
    state_dir: StateDir = None,
    as_json: Json = False,
) -> None:
    """List, show, acknowledge, reset and export incidents. Alone, it lists the latest."""
    context.obj = (config, state_dir)  # these may stand before or after the subcommand
    if context.invoked_subcommand is None:
        list_incidents(context, as_json=as_json)


def list_incidents(
    context: typer.Context,
    config: Config = None,
    state_dir: StateDir = None,
    search: Search = "",
    since: Since = None,
    until: Until = None,
    open_only: Open = False,
    false_only: OnlyFalse = False,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="At most this many.")] = 50,
    as_json: Json = False,
) -> None:
    """List incidents, newest first."""
    from edge.store import describe
    from edge.store.history import Query

    query = Query(search, None, since, until, open_only, false_only)
    with _history(context, config, state_dir) as history:
        found = list(history.search(query, limit + 1))
    if as_json:
        for incident in found[:limit]:
            print(json.dumps(incident.to_json()))
    else:
        print(describe.table(found[:limit]) if found else "No incidents.")
    if len(found) > limit:
        print(f"These are the latest {limit}; --limit shows more.", file=sys.stderr)


def show(
    context: typer.Context,
    number: Number,
    config: Config = None,
    state_dir: StateDir = None,
    as_json: Json = False,
) -> None:
    """Show an incident's events, evidence and delivery."""
    from edge.store import describe
    from edge.store.export import json_line

    with _history(context, config, state_dir) as history:
        incident = history.incident(number)
        entries = history.entries(incident)
    print(json_line(incident, entries).decode().strip() if as_json else describe.story(incident, entries))


def acknowledge(
    context: typer.Context, number: Number, config: Config = None, state_dir: StateDir = None, by: By = None
) -> None:
    """Tell the running unit that somebody is dealing with an alarm."""
    _command(_state_dir(context, config, state_dir), by, action="acknowledge", incident=number)
    print(f"Incident {number} is acknowledged.")


def reset(
    context: typer.Context,
    number: Number,
    config: Config = None,
    state_dir: StateDir = None,
    by: By = None,
    false_alarm: Annotated[bool, typer.Option("--false", help="Record that there was no fire.")] = False,
) -> None:
    """Close an incident. Flame that is still there alarms anew."""
    _command(
        _state_dir(context, config, state_dir), by, action="reset", incident=number, false_alarm=false_alarm
    )
    print(f"Incident {number} is reset{' and marked false' if false_alarm else ''}.")


def export(
    context: typer.Context,
    out: Annotated[
        Path, typer.Argument(help="A .csv, a .jsonl with every event, or a .zip with the evidence too.")
    ],
    config: Config = None,
    state_dir: StateDir = None,
    number: Annotated[int | None, typer.Option("--incident", min=1, max=2**62, help="Only this one.")] = None,
    search: Search = "",
    since: Since = None,
    until: Until = None,
    open_only: Open = False,
    false_only: OnlyFalse = False,
) -> None:
    """Write incidents to a file."""
    from edge.store.export import WRITERS
    from edge.store.history import Query

    if out.suffix.lower() not in WRITERS:
        raise FlamewatchError(f"{out}: the name must end in {', '.join(WRITERS)}")
    query = Query(search, None, since, until, open_only, false_only)
    draft = out.with_name(f"{out.name}.part")  # a failed export must not replace a good one
    with _history(context, config, state_dir) as history:
        chosen = [history.incident(number)] if number else history.search(query)
        try:
            with draft.open("wb") as file:
                count = WRITERS[out.suffix.lower()](history, chosen, file)
            draft.replace(out)
        except OSError as error:
            raise FlamewatchError(f"cannot write {out}: {error.strerror}") from None
        finally:
            with suppress(OSError):
                draft.unlink()
    print(f"Wrote {count} incident{'' if count == 1 else 's'} to {out}.")


def _state_dir(context: typer.Context, config: Path | None, state_dir: Path | None) -> Path:
    if not config:
        config, state_dir = context.obj[0], state_dir or context.obj[1]
    if state_dir:
        return state_dir
    from edge.unit.last_good import settings_to_start

    return settings_to_start(config).config.unit.state_dir


def _history(context: typer.Context, config: Path | None, state_dir: Path | None) -> "History":
    from edge.store.history import History

    return History(_state_dir(context, config, state_dir))


def _command(state_dir: Path, by: str | None, **request: Any) -> None:
    from edge.unit.control_socket import ask

    ask(state_dir, {**request, "by": by or login_name()}, 15)
