"""History as a spreadsheet, as JSON Lines, or as a ZIP of both with the pictures and clips."""

import csv
import io
import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from edge.model.incident import Incident
from edge.store.history import Entry, History

FORMAT_VERSION = 1
_COLUMNS = (
    "number", "unit", "state", "opened", "alarmed", "closed", "acknowledged_by", "reset_by", "false_alarm",
    "id", "zone", "confidence", "bearing", "distance", "latitude", "longitude", "reasons", "camera",
    "acknowledgers", "marked_false_by", "peak_time", "peak_confidence", "peak_area",
)  # fmt: skip


def write_csv(history: History, incidents: Iterable[Incident], file: IO[bytes]) -> int:
    with spreadsheet(file, _COLUMNS) as table:
        return sum(bool(table.writerow(_row(incident))) for incident in incidents)


def write_json_lines(history: History, incidents: Iterable[Incident], file: IO[bytes]) -> int:
    return sum(bool(file.write(json_line(each, history.entries(each)))) for each in incidents)


def write_zip(history: History, incidents: Iterable[Incident], file: IO[bytes]) -> int:
    count = 0
    with bundle(file, "incidents", _COLUMNS) as (archive, table, lines):
        for incident in incidents:
            table.writerow(_row(incident))
            lines.write(json_line(incident, [_packed(entry, archive) for entry in history.entries(incident)]))
            count += 1
    return count


WRITERS = {".csv": write_csv, ".jsonl": write_json_lines, ".zip": write_zip}


def json_line(incident: Incident, entries: Iterable[Entry]) -> bytes:
    fields = {
        "version": FORMAT_VERSION,
        **incident.to_json(),
        "events": [entry.to_json() for entry in entries],
    }
    return json.dumps(fields).encode() + b"\n"


@contextmanager
def bundle(
    file: IO[bytes], name: str, columns: Sequence[str]
) -> Iterator[tuple[zipfile.ZipFile, Any, IO[bytes]]]:
    """A ZIP, with a spreadsheet and a file of JSON Lines that go into it at the end."""
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
        tempfile.TemporaryFile() as rows,
        tempfile.TemporaryFile() as lines,
    ):
        with spreadsheet(rows, columns) as table:
            yield archive, table, lines
        for suffix, part in (("csv", rows), ("jsonl", lines)):
            part.seek(0)
            with archive.open(f"{name}.{suffix}", "w", force_zip64=True) as member:
                shutil.copyfileobj(part, member)


def pack(archive: zipfile.ZipFile, file: Path, folder: str) -> Path | None:
    """Gives its path in the archive, unless the quota has taken it meanwhile."""
    with suppress(FileNotFoundError):
        archive.write(file, inside := Path(folder, file.name), zipfile.ZIP_STORED)
        return inside
    return None


def _packed(entry: Entry, archive: zipfile.ZipFile) -> Entry:
    paths = {name: pack(archive, file, file.parent.name) for name, file in entry.files.items()}
    return replace(entry, files={name: path for name, path in paths.items() if path})


@contextmanager
def spreadsheet(file: IO[bytes], columns: Sequence[str]) -> Iterator[Any]:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the mark to read other scripts
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(columns)
    try:
        yield table
    finally:
        text.detach()


def _row(incident: Incident) -> list[object]:
    fields = incident.to_json()
    peak = {f"peak_{key}": value for key, value in (fields["peak"] or {}).items()}
    if incident.peak and incident.peak.box:
        peak["peak_area"] = round(incident.peak.box.area, 4)
    cells = fields["data"] | peak | fields
    return [cell(cells.get(key)) for key in _COLUMNS]


def cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
