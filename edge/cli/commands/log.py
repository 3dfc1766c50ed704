"""`flamewatch log`: what happened on the unit, and who did what."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption
from edge.cli.records import Json, Since, StateDir, Unit, Until, state_dir_of, write_export

_KINDS = "fire, flame (held back), trouble, pause, test, unit, settings, zone, mask, memory, login or media"


def register(app: typer.Typer) -> None:
    app.command()(log)


def log(
    config: ConfigOption = DEFAULT_CONFIG,
    state_dir: StateDir = None,
    kind: Annotated[list[str] | None, typer.Option(help=f"Only these: {_KINDS}.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera's.")] = None,
    unit: Unit = None,
    search: Annotated[str, typer.Option(help="Words in the entry, such as a name.")] = "",
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="At most this many.  [default: 50; all in an export]")
    ] = None,
    after: Annotated[
        int | None, typer.Option(min=1, max=2**62, help="Go on from the entry with this number.")
    ] = None,
    as_json: Json = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .csv, a .jsonl, or a .zip with the pictures.")
    ] = None,
) -> None:
    """List troubles, pauses, tests, changes, logins and flame that was held back, newest first."""
    from edge.store import describe
    from edge.store.log import Log, LogQuery
    from edge.store.log_export import LOG_WRITERS, log_line

    kinds = tuple(each.strip().lower() for given in kind or () for each in given.split(","))
    query = LogQuery(search, kinds, camera, unit, since, until, after)
    with Log(state_dir or state_dir_of(config)) as stored:
        if export:
            count = write_export(export, LOG_WRITERS, stored.search(query, limit))
            print(f"Wrote {count} {'entry' if count == 1 else 'entries'} to {export}.")
            return
        limit, last = limit or 50, None
        for count, entry in enumerate(stored.search(query, limit + 1)):
            if count == limit:
                print(f"There are more: --after {last} goes on.", file=sys.stderr)
            else:
                print(log_line(entry).decode().strip() if as_json else describe.log_entry(entry))
                last = entry.seq
    if last is None and not as_json:
        print("No entries.")
