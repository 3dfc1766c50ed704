"""Thermal logs for people: a summary, a plot, and the difference between two housings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from edge.errors import FlamewatchError
from edge.thermal.log import Row

GAP_S = 300.0  # readings further apart than this are not joined up


def _known(rows: Sequence[Row], column: str) -> list[float]:
    return [value for row in rows if (value := getattr(row, column)) is not None]


def summary(rows: Sequence[Row]) -> list[str]:
    lines = [f"{len(rows)} readings, {rows[0].time:%Y-%m-%d %H:%M} to {rows[-1].time:%Y-%m-%d %H:%M %Z}"]
    for label, column, unit in [
        ("Temperature", "temperature_c", "°C"),
        ("Load", "load_percent", "%"),
        ("Frequency", "frequency_mhz", "MHz"),
        ("Camera", "camera_fps", "fps"),
        ("Analysis", "analysis_hz", "fps"),
    ]:
        values = _known(rows, column)
        figures = values and f"mean {fmean(values):.1f} {unit}, from {min(values):.1f} to {max(values):.1f}"
        lines.append(f"{label:12} {figures or 'no sensor'}")
    throttled = _known(rows, "throttled")
    return [*lines, f"{'Throttled':12} {f'{fmean(throttled):.0%} of the time' if throttled else 'no sensor'}"]


def mean_difference(first: Sequence[Row], second: Sequence[Row]) -> tuple[float, int]:
    """First less second in °C, over the minutes that both cover, and how many those are.

    Logs of the same hours are paired by the clock, and others by the time since each began.
    """
    together = first[0].time < second[-1].time and second[0].time < first[-1].time
    minutes: list[dict[int, list[float]]] = [defaultdict(list), defaultdict(list)]
    for rows, by_minute in zip((first, second), minutes, strict=True):
        start = first[0].time if together else rows[0].time
        for row in rows:
            if row.temperature_c is not None:
                by_minute[int((row.time - start).total_seconds() // 60)].append(row.temperature_c)
    shared = minutes[0].keys() & minutes[1].keys()
    if not shared:
        raise FlamewatchError("the two logs have no temperatures to compare")
    return fmean(fmean(minutes[0][minute]) - fmean(minutes[1][minute]) for minute in shared), len(shared)


def plot(logs: Mapping[str, Sequence[Row]], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams["date.converter"] = "concise"
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(3, sharex=True, height_ratios=[3, 1, 1])
    columns = {"temperature_c": "CPU (°C)", "load_percent": "Load (%)", "analysis_hz": "Analysis (fps)"}
    for panel, (column, label) in zip(panels, columns.items(), strict=True):
        for name, rows in logs.items():
            broken = _with_gaps(rows)
            hours = [(row.time - rows[0].time).total_seconds() / 3600 for row in broken]
            times = [row.time for row in broken] if len(logs) == 1 else hours
            values = [getattr(row, column) for row in broken]
            panel.plot(times, values, linewidth=1, label=name.replace("$", r"\$"))
        panel.set_ylabel(label)
        panel.grid(alpha=0.3)
    if not any(_known(rows, "temperature_c") for rows in logs.values()):
        panels[0].text(0.5, 0.5, "No temperature sensor", ha="center", transform=panels[0].transAxes)
        panels[0].set_yticks([])
    panels[-1].set_xlabel("Time (UTC)" if len(logs) == 1 else "Hours since each log began")
    panels[0].legend()
    try:
        figure.savefig(path)
    except OSError as error:
        raise FlamewatchError(f"{path}: {error.strerror}") from None
    except ValueError:
        raise FlamewatchError(f"{path}: name a .png, .svg or .pdf file") from None


def _with_gaps(rows: Sequence[Row]) -> list[Row]:
    broken = list(rows[:1])
    for row in rows[1:]:
        if (row.time - broken[-1].time).total_seconds() > GAP_S:
            broken.append(Row(row.time))
        broken.append(row)
    return broken
