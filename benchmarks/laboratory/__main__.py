"""The fire laboratory: python -m benchmarks.laboratory [--out FOLDER]

Sets a fluid flame against a rigidly moved picture of it, changing one condition at a time. Prints a table
and draws the plots that docs/accuracy.md links.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer
from matplotlib.figure import Figure

from benchmarks.laboratory.scenes import BACKGROUNDS, Conditions, Studio
from benchmarks.laboratory.trials import (
    Features,
    Verdicts,
    matched_shift,
    measure_flows,
    separation,
    try_detector,
)

SWEEPS = {
    "saturation": ("saturation (0 transparent, 1 white)", (0.02, 0.1, 0.3, 0.5, 0.75, 1.0)),
    "size": ("flame height, px", (8, 12, 16, 24, 32, 48, 70, 128, 180)),
    "fps": ("frames a second", (5, 10, 15, 30, 60)),
    "noise": ("noise σ, levels of 255", (0, 3, 7, 12, 20, 30)),
}
CONTENDERS = ("OMT/NSD", "Horn–Schunck", "default detector")


class Result(NamedTuple):
    features: Features
    verdicts: Verdicts

    @property
    def per_cent_right(self) -> list[float]:
        return [100 * share for share in (*map(separation, self.features), self.verdicts.right)]


@cache
def run(conditions: Conditions, models: Path | None) -> Result:
    shift = matched_shift(conditions)
    return Result(measure_flows(conditions, shift), try_detector(conditions, shift, models))


def sweep(models: Path | None) -> Figure:
    figure = Figure(figsize=(9, 6), layout="constrained")
    print("| condition |", " | ".join(CONTENDERS), "| flames found | pictures alarmed |\n" + "|---" * 6 + "|")
    for axes, (name, (label, values)) in zip(figure.subplots(2, 2).flat, SWEEPS.items(), strict=True):
        rows = []
        for value in values:
            result = run(Conditions(**{name: value}), models)
            rows.append(result.per_cent_right)
            cells = [
                f"{name} {value}",
                *(f"{right:.0f}%" for right in rows[-1]),
                *map(str, result.verdicts[:2]),
            ]
            print("|", " | ".join(cells), "|", flush=True)
        lines = axes.plot(np.array(rows), "o-")
        axes.set_xticks(range(len(values)), map(str, values))
        axes.axhline(50, color="grey", linestyle=":")
        axes.set(xlabel=label, ylabel="% right (50 is chance)", ylim=(30, 103))
    figure.legend(lines, CONTENDERS, loc="outside upper center", ncols=3)
    return figure


def scatter(features: Features) -> Figure:
    figure = Figure(figsize=(9, 4), layout="constrained")
    labels = ("source match", "directional variance"), ("one direction", "one speed")
    for axes, points, title, (x, y) in zip(figure.subplots(1, 2), features, CONTENDERS, labels, strict=False):
        for kind, colour, pairs in zip(("picture", "flame"), ("tab:blue", "tab:red"), points, strict=True):
            for name, marker, own in zip(BACKGROUNDS, "*oxds", pairs.swapaxes(0, 1), strict=True):
                axes.scatter(*own.T, 12, colour, marker=marker, label=f"{kind}, {name}")
        axes.set(title=title, xlabel=x, ylabel=y)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


def main(out: Path = Path("docs/laboratory"), models: Path | None = None) -> None:
    out.mkdir(parents=True, exist_ok=True)
    samples = [np.hstack(Studio(Conditions(saturation)).close_ups(0)) for saturation in (0.1, 0.3, 1.0)]
    cv2.imwrite(out / "scenes.jpg", np.vstack(samples))
    sweep(models).savefig(out / "sweeps.png")
    scatter(run(Conditions(), models).features).savefig(out / "features.png")


if __name__ == "__main__":
    typer.run(main)
