"""The thermal log: one CSV file a day, the oldest deleted."""

import csv
import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple, TextIO

from edge.errors import FlamewatchError

FOLDER = "thermal"
SUFFIX = ".v1.csv"
MAX_BYTES = 200_000_000  # a year of rows is about 55 MB
_CLOCK_SLACK = timedelta(minutes=10)


class Row(NamedTuple):
    time: datetime
    temperature_c: float | None = None
    load_percent: float | None = None
    frequency_mhz: float | None = None
    throttled: float | None = None  # 0 or 1
    camera_fps: float | None = None
    analysis_hz: float | None = None


def _write_rows(file: TextIO, rows: Iterable[Row], header: bool = True) -> None:
    writer = csv.writer(file, lineterminator="\n")
    if header:
        writer.writerow(Row._fields)
    for time, *values in rows:
        numbers = ("" if value is None else f"{round(value, 1):g}" for value in values)
        writer.writerow([time.isoformat(timespec="seconds"), *numbers])


def append(folder: Path, row: Row, keep_days: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    today = folder / f"{row.time:%Y-%m-%d}{SUFFIX}"
    with today.open("a", encoding="utf-8", newline="") as file:
        new_day = file.tell() == 0
        _write_rows(file, [row], header=new_day)
    if new_day:
        # By count and not by age, so that a wrong clock cannot wipe the log.
        others = sorted((path for path in folder.glob(f"*{SUFFIX}") if path != today), reverse=True)
        for path in others[keep_days:]:
            path.unlink()


def export(rows: Iterable[Row], path: Path) -> None:
    try:
        with path.open("w", encoding="utf-8", newline="") as file:
            _write_rows(file, rows)
    except OSError as error:
        raise FlamewatchError(f"{path}: {error.strerror}") from None


def read_log(path: Path, hours: float, now: datetime | None = None) -> list[Row]:
    """The last `hours` of an exported file, a log folder, or a unit's state folder.

    Rows from the future were written by a wrong clock, and count only if there are no others.
    """
    horizon = (now or datetime.now(UTC)) + _CLOCK_SLACK
    if path.is_dir():
        days = sorted([*path.glob(f"*{SUFFIX}"), *path.glob(f"{FOLDER}/*{SUFFIX}")], key=lambda day: day.name)
        days = [day for day in days if day.name[:10] <= f"{horizon:%Y-%m-%d}"] or days
        rows = [row for day in days[-math.ceil(hours / 24) - 1 :] for row in _read_file(day, own=True)]
    else:
        rows = _read_file(path, own=path.name.endswith(SUFFIX))
    if not rows:
        raise FlamewatchError(f"{path}: no thermal readings; the unit logs them while it runs")
    rows = sorted([row for row in rows if row.time <= horizon] or rows, key=lambda row: row.time)
    return [row for row in rows if (rows[-1].time - row.time).total_seconds() <= hours * 3600]


def _read_file(path: Path, own: bool) -> list[Row]:
    """A power cut can tear a line of the unit's own files, so there a bad line is passed over."""
    rows = []
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FlamewatchError(f"{path}: larger than {MAX_BYTES // 10**6} MB")
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = csv.reader(file)
            if tuple(next(lines, Row._fields)) != Row._fields and not own:
                raise FlamewatchError(f"{path}: not a thermal log, which starts {','.join(Row._fields)}")
            for cells in filter(any, lines):
                try:
                    rows.append(_parse(cells))
                except ValueError as error:
                    if not own:
                        raise FlamewatchError(f"{path}, line {lines.line_num}: {error}") from None
    except OSError as error:
        raise FlamewatchError(f"{path}: {error.strerror}") from None
    except csv.Error as error:
        raise FlamewatchError(f"{path}: {error}") from None
    return rows


def _parse(cells: Sequence[str]) -> Row:
    if len(cells) != len(Row._fields):
        raise ValueError(f"{len(cells)} columns instead of {len(Row._fields)}")
    time = datetime.fromisoformat(cells[0].strip())
    values = [float(cell) if cell.strip() else None for cell in cells[1:]]
    known = [value if value is not None and math.isfinite(value) else None for value in values]
    return Row(time if time.tzinfo else time.replace(tzinfo=UTC), *known)
