"""`flamewatch incidents`: list, show, acknowledge, reset, export, keep and delete."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption, login_name
from edge.cli.records import By, Json, Since, StateDir, Unit, Until, state_dir_of, write_export

if TYPE_CHECKING:
    from edge.model.commands import MediaAction
    from edge.store.history import History

Config = Annotated[Path | None, typer.Option("--config", "-c", help="The unit's settings.")]
Number = Annotated[int, typer.Argument(min=1, max=2**62, help="The incident's number.")]
Search = Annotated[str, typer.Option(help="Words in the place, the reasons or who acted.")]
Open = Annotated[bool, typer.Option("--open", help="Only those not yet reset.")]
OnlyFalse = Annotated[bool, typer.Option("--false", help="Only those marked false.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(incidents)
    group.command("list")(list_incidents)
    for command in (show, acknowledge, reset, export):
        group.command()(command)
    group.command("keep", help="Keep an incident's media and record from deletion, by age and by quota.")(
        _media_command("keep", "its media and record are kept from deletion")
    )
    group.command("release", help="Let a kept incident be deleted when its turn comes.")(
        _media_command("release", "it is no longer kept from deletion")
    )
    group.command("delete-media", help="Delete a closed incident's pictures and clips. Its record stays.")(
        _media_command("delete", "its pictures and clips are deleted")
    )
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
    unit: Unit = None,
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

    query = Query(search, unit, since, until, open_only, false_only)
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
    unit: Unit = None,
    as_json: Json = False,
) -> None:
    """Show an incident's events, evidence and delivery."""
    from edge.store import describe
    from edge.store.export import json_line

    with _history(context, config, state_dir) as history:
        incident = history.incident(number, unit)
        entries, kept = history.entries(incident), history.is_kept(incident)
    print(
        json_line(incident, entries).decode().strip() if as_json else describe.story(incident, entries, kept)
    )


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
    unit: Unit = None,
    search: Search = "",
    since: Since = None,
    until: Until = None,
    open_only: Open = False,
    false_only: OnlyFalse = False,
) -> None:
    """Write incidents to a file."""
    from edge.store.export import WRITERS
    from edge.store.history import Query

    query = Query(search, unit, since, until, open_only, false_only)
    with _history(context, config, state_dir) as history:
        one = history.incident(number, unit) if number else None
        count = write_export(out, WRITERS, history, [one] if one else history.search(query))
    what = f"incident {number} of {one.unit!r}" if one else f"{count} incident{'' if count == 1 else 's'}"
    print(f"Wrote {what} to {out}.")


def _media_command(action: "MediaAction", outcome: str) -> Callable[..., None]:
    def command(
        context: typer.Context,
        number: Number,
        config: Config = None,
        state_dir: StateDir = None,
        unit: Unit = None,
        by: By = None,
    ) -> None:
        from edge.store.history import History
        from edge.store.writer import store_at_rest
        from edge.unit.control_socket import NotRunning

        folder = _state_dir(context, config, state_dir)
        with History(folder) as history:
            incident = history.incident(number, unit)
        try:
            _command(folder, by, action="media", how=action, incident_id=incident.id)
        except NotRunning:
            with store_at_rest(incident.unit, folder) as store:
                store.act_on_media(incident, action, by or login_name())
        print(f"Incident {number} of {incident.unit!r}: {outcome}.")

    return command


def _state_dir(context: typer.Context, config: Path | None, state_dir: Path | None) -> Path:
    if not config:
        config, state_dir = context.obj[0], state_dir or context.obj[1]
    return state_dir or state_dir_of(config)


def _history(context: typer.Context, config: Path | None, state_dir: Path | None) -> "History":
    from edge.store.history import History

    return History(_state_dir(context, config, state_dir))


def _command(state_dir: Path, by: str | None, **request: Any) -> None:
    from edge.unit.control_socket import ask

    ask(state_dir, {**request, "by": by or login_name()}, 15)
