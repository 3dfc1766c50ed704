"""The log as a spreadsheet, as JSON Lines, or as a ZIP of both with the pictures."""

import json
from collections.abc import Iterable
from typing import IO

from edge.model.wire import timestamp
from edge.store.export import FORMAT_VERSION, bundle, cell, pack, spreadsheet
from edge.store.log import LogEntry

_COLUMNS = ("time", "type", "unit", "camera", "by", "summary", "id")


def log_line(entry: LogEntry) -> bytes:
    return json.dumps({"version": FORMAT_VERSION, **entry.to_json()}).encode() + b"\n"


def _write_csv(entries: Iterable[LogEntry], file: IO[bytes]) -> int:
    with spreadsheet(file, _COLUMNS) as table:
        return sum(bool(table.writerow(_row(entry))) for entry in entries)


def _write_json_lines(entries: Iterable[LogEntry], file: IO[bytes]) -> int:
    return sum(bool(file.write(log_line(entry))) for entry in entries)


def _write_zip(entries: Iterable[LogEntry], file: IO[bytes]) -> int:
    count = 0
    with bundle(file, "log", _COLUMNS) as (archive, table, lines):
        for entry in entries:
            table.writerow(_row(entry))
            picture = entry.picture and pack(archive, entry.picture, "pictures")
            lines.write(log_line(entry._replace(picture=picture)))
            count += 1
    return count


LOG_WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".zip": _write_zip}


def _row(entry: LogEntry) -> list[object]:
    return [timestamp(entry.event.time), *(cell(getattr(entry.event, name)) for name in _COLUMNS[1:])]
