"""The findings as one HTML page, with its plots inside it."""

import base64
import io
from collections.abc import Iterator, Sequence
from importlib.resources import files

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit

from edge.choices import Method, Sensitivity
from edge.detect.features import FEATURE_NAMES
from edge.detect.fusion import ALARM
from edge.frame import Floats
from edge.learn.evaluation.findings import Row
from edge.learn.evaluation.renditions import RENDITIONS
from edge.learn.evaluation.tables import caveat, tables
from edge.learn.evaluation.trials import PLAIN

_MOST_BARS = 25
_GOOD, _BAD = "#2b6cb0", "#c53030"


def as_html(findings: Row, importances: Floats) -> str:
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    with matplotlib.rc_context(
        {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    ):
        plots = [(title, _inline(axes)) for title, axes in _plots(findings["rows"], importances)]
    page = jinja2.Environment(autoescape=True).from_string(template)
    return page.render(caveat=caveat(findings), tables=tables(findings), plots=plots, rows=findings["rows"])


def _plots(rows: Sequence[Row], importances: Floats) -> Iterator[tuple[str, Axes]]:
    plain = [row for row in rows if row["trial"] == PLAIN]
    if plain:
        first = plain[0]
        peers = [row for row in plain if (row["folds"], row["cameras"]) == (first["folds"], first["cameras"])]
        yield f"Fires found and false alarms ({first['cameras']})", _trade_off(peers)
        yield f"How soon fires are found ({first['cameras']})", _delays(peers)
        yield f"How close quiet clips came to an alarm ({first['detector']})", _margins(first["clips"])
    if fused := [row for row in rows if (row["detector"], row["cameras"]) == (Method.FUSED, "fixed")]:
        yield "Fires found against false alarms, as the alarm line moves (fixed)", curves(fused)
    order = np.argsort(importances)
    axes = _axes("share of the forest's decrease in impurity")
    axes.barh([FEATURE_NAMES[index] for index in order], importances[order], color=_GOOD)
    yield "Feature importances", axes


def _trade_off(rows: Sequence[Row]) -> Axes:
    axes, places = _axes("% of clips"), np.arange(len(rows))
    for key, label, shift, colour in (
        ("found", "found", -0.2, _GOOD),
        ("false_alarm_clips", "false alarm", 0.2, _BAD),
    ):
        bars = axes.barh(
            places + shift, [100 * (row[key]["rate"] or 0) for row in rows], 0.4, color=colour, label=label
        )
        axes.bar_label(bars, fmt="%.0f", padding=2)
    axes.set_yticks(places, [row["detector"] for row in rows])
    axes.invert_yaxis()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return axes


def curves(rows: Sequence[Row]) -> Axes:
    """One for the plain clips and one for the night renditions, with each sensitivity marked."""
    axes = _axes("% of quiet clips with an alarm")
    lines = np.concatenate([expit(np.linspace(0, 8, 200)), list(ALARM.values())])
    for label, trials in (("as filmed", {PLAIN}), ("night renditions", RENDITIONS.keys())):
        clips = [clip for row in rows if row["trial"] in trials for clip in row["clips"]]
        fires = [clip["flame_peak"] for clip in clips if clip["fire"]]
        quiet = [clip["peak"] for clip in clips if not clip["fire"]]
        if fires and quiet:
            false, found = (100 * np.greater_equal.outer(peaks, lines).mean(0) for peaks in (quiet, fires))
            (drawn,) = axes.plot(false[: -len(ALARM)], found[: -len(ALARM)], label=label)
            for name, x, y in zip(ALARM, false[-len(ALARM) :], found[-len(ALARM) :], strict=True):
                axes.plot(x, y, "o", color=drawn.get_color())
                above = name is Sensitivity.HIGH  # it may lie on the same point as `normal`
                axes.annotate(
                    name,
                    (x, y),
                    (6, 4 if above else -10),
                    textcoords="offset points",
                    color=drawn.get_color(),
                )
            axes.legend(loc="lower right", frameon=False)
    axes.set_ylabel("% of fires found")
    return axes


def _delays(rows: Sequence[Row]) -> Axes:
    axes = _axes("seconds since the first flame")
    for row in rows:
        delays = sorted(clip["delay_s"] for clip in row["clips"] if clip["found"])
        shares = 100 * np.arange(len(delays) + 1) / max(row["found"]["of"], 1)
        axes.step(
            [0, *delays, max([10, *delays])], [*shares, shares[-1]], where="post", label=row["detector"]
        )
    axes.set(xlim=(0, 10), ylim=(0, 102), ylabel="% of fires found")
    axes.legend(loc="lower right", frameon=False)
    return axes


def _margins(clips: Sequence[Row]) -> Axes:
    quiet = sorted((clip for clip in clips if not clip["fire"]), key=lambda clip: clip["peak"])[-_MOST_BARS:]
    axes = _axes("highest confidence; the lines alarm at high, normal and low sensitivity")
    colours = [_BAD if clip["false_alarms"] else _GOOD for clip in quiet]
    axes.barh(range(len(quiet)), [clip["peak"] for clip in quiet], color=colours or None)
    axes.set_yticks(range(len(quiet)), [clip["name"][:32] for clip in quiet])
    for line in ALARM.values():
        axes.axvline(line, color="black", linewidth=1)
    axes.set_xlim(0, 1)
    return axes


def _axes(label: str) -> Axes:
    return Figure((6.4, 5), layout="constrained").add_subplot(xlabel=label)


def _inline(axes: Axes) -> str:
    picture = io.BytesIO()
    axes.figure.canvas.print_figure(picture, format="png", dpi=130)
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
