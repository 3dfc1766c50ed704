"""The findings as tables and notes, the same in the terminal and in the report."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from edge.learn.evaluation.findings import Row
from edge.learn.evaluation.trials import PLAIN

SLOW_S = 5.0
CLOSEST = 5


class Table(NamedTuple):
    title: str
    rows: list[Sequence[str]]  # the first is the head
    notes: list[str]


def caveat(findings: Row) -> str:
    if findings["cross_fit"]:
        return "Each clip is scored by models that were not trained on its fold."
    return "One set of models scores every clip. The figures flatter if it was trained on any of them."


def tables(findings: Row) -> Iterator[Table]:
    for (folds, cameras), grouped in groupby(findings["rows"], lambda row: (row["folds"], row["cameras"])):
        title = f"{cameras.capitalize()} cameras" if cameras in ("fixed", "moving") else f"Clips {cameras}"
        title += "" if folds == "all" else f", {folds}"
        rows = list(grouped)
        yield _accuracy(title, [row for row in rows if row["trial"] == PLAIN])
        if stressed := [row for row in rows if row["trial"] != PLAIN]:
            yield _stress(f"{title}: stress trials", stressed)
    for folds, grouped in groupby(findings["stills"], lambda row: row["folds"]):
        cells = [
            [row["source"], *(_share(row[key]) for key in ("right", "found", "false"))] for row in grouped
        ]
        title = "Stills" if folds == "all" else f"Stills, {folds}"
        yield Table(title, [("source", "right", "fires found", "false fires"), *cells], [])


def _accuracy(title: str, rows: Sequence[Row]) -> Table:
    head = ("detector", "found", "noticed (colour)", "delay 50/90%", "false alarm", "alarms/h", "suspects/h")
    cells = [
        [
            row["detector"],
            _share(row["found"]),
            _share(row["noticed_in_colour"]),
            _delay(row),
            _share(row["false_alarm_clips"]),
            _number(row["alarms_an_hour"], ".1f"),
            _number(row["suspects_an_hour"], ".1f"),
            _number(row["frame_accuracy"], ".2%"),
            _number(row["ms_a_frame"], ".3f"),
        ]
        for row in rows
    ]
    notes = [note for row in rows for note in _notes(row["detector"], row["clips"], margins=True)]
    return Table(title, [(*head, "frame accuracy", "ms/frame"), *cells], notes)


def _stress(title: str, rows: Sequence[Row]) -> Table:
    head = ("trial", "detector", "found", "noticed", "delay 50/90%", "false alarm", "same verdict")
    cells = [
        [
            row["trial"],
            row["detector"],
            _share(row["found"]),
            _share(row["noticed"]),
            _delay(row),
            _share(row["false_alarm_clips"]),
            _share(row["same_verdict"]),
        ]
        for row in rows
    ]
    notes = [note for row in rows for note in _notes(f"{row['detector']}, {row['trial']}", row["clips"])]
    return Table(title, [head, *cells], notes)


def _notes(subject: str, clips: Sequence[Row], margins: bool = False) -> Iterator[str]:
    kinds = {
        "missed": [f"{c['name']} (peak {c['peak']:.3f})" for c in clips if c["fire"] and not c["found"]],
        "false alarm": [f"{c['name']} (at {c['false_alarm_t']:.1f} s)" for c in clips if c["false_alarms"]],
    }
    lights = Counter(c["light"] for c in clips if c["fire"] and c["light"])
    found = Counter(c["light"] for c in clips if c["found"])
    kinds["found by light"] = [f"{light} {found[light]}/{count}" for light, count in sorted(lights.items())]
    if margins:
        near = [c for c in clips if not c["fire"] and not c["false_alarms"] and c["peak"]]
        near.sort(key=lambda clip: -clip["peak"])
        kinds["slow"] = [f"{c['name']} ({c['delay_s']:.1f} s)" for c in clips if (c["delay_s"] or 0) > SLOW_S]
        kinds["nearest to a false alarm"] = [f"{c['name']} (peak {c['peak']:.3f})" for c in near[:CLOSEST]]
    return (f"{subject}: {kind}: {', '.join(names)}" for kind, names in kinds.items() if names)


def _share(share: Row) -> str:
    return f"{share['hits']}/{share['of']} {share['rate']:.1%}" if share["of"] else "–"


def _delay(row: Row) -> str:
    return (
        "–" if row["delay_median_s"] is None else f"{row['delay_median_s']:.1f} / {row['delay_90th_s']:.1f} s"
    )


def _number(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def as_text(findings: Row) -> str:
    lines = [caveat(findings)]
    for table in tables(findings):
        widths = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
        lines += ["", table.title]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table.rows]
        lines += [
            textwrap.fill(note, 120, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
            for note in table.notes
        ]
    return "\n".join(lines)
