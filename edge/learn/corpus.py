"""Labelled clips and stills: a corpus folder, or a user's own folders."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from edge.errors import FlamewatchError
from edge.frame import Picture
from edge.region import Box

FOLDS = (0, 1, 2, 3)
TEST_FOLD = 3  # never trained or tuned on, except by the models that ship

Item = TypeVar("Item")
Intervals = tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    scene: str
    fold: int
    fire_intervals: Intervals = ()
    unsure_intervals: Intervals = ()
    fire_box: Box | None = None
    fixed: bool = True
    real_time: bool = True
    cuts: bool = False

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def fire(self) -> bool:
        return bool(self.fire_intervals)

    def burning(self, t: float) -> bool:
        return any(start <= t <= end for start, end in self.fire_intervals)

    def unsure(self, t: float) -> bool:
        return any(start <= t <= end for start, end in self.unsure_intervals)


@dataclass(frozen=True, slots=True)
class Still:
    path: Path
    source: str
    fold: int  # agrees with the clips' folds, where a still shows a clip's scene
    source_fold: int  # keeps each source whole, for scoring stills
    fire: bool
    boxes: tuple[Box, ...] = ()
    mask: Path | None = None

    def picture(self) -> Picture:
        picture = cv2.imread(self.path)
        if picture is None:
            raise FlamewatchError(f"{self.path}: missing, or not a picture")
        return np.asarray(picture, np.uint8)


def training_folds(held_out: int | None) -> set[int]:
    """The folds that a model may learn from if it is to be scored on `held_out`. None means all of them."""
    return set(FOLDS) if held_out is None else set(FOLDS) - {held_out, TEST_FOLD}


def model_folder(root: Path, held_out: int | None) -> Path:
    return root if held_out is None else root / f"held-out-{held_out}"


def read_clips(corpus: Path) -> list[Clip]:
    def clip(row: dict[str, Any]) -> Clip:
        return Clip(
            corpus / row["file"],
            row["scene"],
            FOLDS[row["fold"]],
            tuple(
                (float(start), float(end))
                for start, end in (row["fire_intervals_s"] if _is_fire(row) else ())
            ),
            tuple((float(start), float(end)) for start, end in row.get("unsure_intervals_s") or ()),
            Box(*row["fire_box"]) if row.get("fire_box") else None,
            fixed={"fixed": True, "moving": False}[row["camera"]],
            real_time="playback" not in row,
            cuts=bool(row.get("cuts")),
        )

    return _read_index(corpus / "clips.jsonl", clip)


def read_stills(corpus: Path) -> list[Still]:
    def still(row: dict[str, Any]) -> Still:
        boxes = tuple(Box(*box) for box in row.get("boxes") or ())
        mask = corpus / row["mask"] if row.get("mask") else None
        return Still(corpus / row["file"], row["source"], FOLDS[row["fold"]], 0, _is_fire(row), boxes, mask)

    stills = _read_index(corpus / "stills.jsonl", still)
    # Largest source first, each to the fold that has fewest of its label.
    source_folds, filled = {}, Counter[tuple[bool, int]]()
    for (fire, source), count in Counter((still.fire, still.source) for still in stills).most_common():
        source_folds[source] = fold = min((filled[fire, fold], fold) for fold in FOLDS)[1]
        filled[fire, fold] += count
    return [replace(still, source_fold=source_folds[still.source]) for still in stills]


def _is_fire(row: dict[str, Any]) -> bool:
    return {"fire": True, "none": False}[row["label"]]


def _read_index(index: Path, parse: Callable[[dict[str, Any]], Item]) -> list[Item]:
    try:
        lines = index.read_bytes().splitlines()
    except OSError as error:
        raise FlamewatchError(f"{index}: {error.strerror}") from error
    items = []
    for number, line in enumerate(lines, 1):
        try:
            items += [parse(json.loads(line))] if line.strip() else []
        except KeyError as error:
            raise FlamewatchError(
                f"{index}, line {number}: {error} is a missing key or an unknown value"
            ) from error
        except (ValueError, TypeError, IndexError) as error:
            raise FlamewatchError(f"{index}, line {number}: {error}") from error
    return items
