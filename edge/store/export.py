"""History as a spreadsheet, as JSON Lines, or as a ZIP of both with the pictures and clips."""

import csv
import io
import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from edge.model.incident import Incident
from edge.store.history import Entry, History

FORMAT_VERSION = 1
_FIELDS = (
    "number",
    "unit",
    "state",
    "opened",
    "alarmed",
    "closed",
    "acknowledged_by",
    "reset_by",
    "false_alarm",
    "id",
)
_LATER_FIELDS = ("camera", "acknowledgers", "marked_false_by", "peak_time", "peak_confidence", "peak_area")
_FACTS = ("zone", "confidence", "bearing", "distance", "latitude", "longitude", "reasons")


def write_csv(history: History, incidents: Iterable[Incident], file: IO[bytes]) -> int:
    with _table(file) as table:
        return sum(bool(table.writerow(_row(incident))) for incident in incidents)


def write_json_lines(history: History, incidents: Iterable[Incident], file: IO[bytes]) -> int:
    return sum(bool(file.write(json_line(each, history.entries(each)))) for each in incidents)


def write_zip(history: History, incidents: Iterable[Incident], file: IO[bytes]) -> int:
    count = 0
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
        tempfile.TemporaryFile() as rows,
        tempfile.TemporaryFile() as lines,
    ):
        with _table(rows) as table:
            for incident in incidents:
                table.writerow(_row(incident))
                lines.write(
                    json_line(incident, [_pack(entry, archive) for entry in history.entries(incident)])
                )
                count += 1
        for name, part in (("incidents.csv", rows), ("incidents.jsonl", lines)):
            part.seek(0)
            with archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(part, member)
    return count


WRITERS = {".csv": write_csv, ".jsonl": write_json_lines, ".zip": write_zip}


def json_line(incident: Incident, entries: Iterable[Entry]) -> bytes:
    fields = {
        "version": FORMAT_VERSION,
        **incident.to_json(),
        "events": [entry.to_json() for entry in entries],
    }
    return json.dumps(fields).encode() + b"\n"


def _pack(entry: Entry, archive: zipfile.ZipFile) -> Entry:
    """Add an event's files to the archive, and return it with their paths there."""
    packed = {}
    for name, file in entry.files.items():
        with suppress(FileNotFoundError):  # the quota took it meanwhile
            inside = Path(file.parent.name, file.name)
            archive.write(file, inside, zipfile.ZIP_STORED)
            packed[name] = inside
    return replace(entry, files=packed)


@contextmanager
def _table(file: IO[bytes]) -> Iterator[Any]:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the mark to read other scripts
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(_FIELDS + _FACTS + _LATER_FIELDS)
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
    return [_cell(cells.get(key)) for key in _FIELDS + _FACTS + _LATER_FIELDS]


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
