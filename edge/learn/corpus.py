"""Labelled clips and stills: a corpus folder, or a user's own folders."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge.errors import FlamewatchError
from edge.frame import Picture
from edge.region import Box

FOLDS = (0, 1, 2, 3)
TEST_FOLD = 3  # never trained or tuned on, except by the models that ship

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
    fold: int
    fire: bool
    boxes: tuple[Box, ...] = ()
    mask: Path | None = None

    def picture(self) -> Picture:
        return np.asarray(cv2.imread(self.path), np.uint8)


def training_folds(held_out: int | None) -> set[int]:
    """The folds that a model may learn from if it is to be scored on `held_out`. None means all of them."""
    return set(FOLDS) if held_out is None else set(FOLDS) - {held_out, TEST_FOLD}


def model_folder(root: Path, held_out: int | None) -> Path:
    return root if held_out is None else root / f"held-out-{held_out}"


def read_clips(corpus: Path) -> list[Clip]:
    return [
        Clip(
            corpus / row["file"],
            row["scene"],
            row["fold"],
            tuple((start, end) for start, end in row.get("fire_intervals_s") or ()),
            tuple((start, end) for start, end in row.get("unsure_intervals_s") or ()),
            Box(*row["fire_box"]) if row.get("fire_box") else None,
            fixed=row["camera"] == "fixed",
            real_time="playback" not in row,
            cuts=bool(row.get("cuts")),
        )
        for row in _rows(corpus / "clips.jsonl")
    ]


def read_stills(corpus: Path) -> list[Still]:
    return [
        Still(
            corpus / row["file"],
            row["source"],
            row["fold"],
            row["label"] == "fire",
            tuple(Box(*box) for box in row.get("boxes") or ()),
            corpus / row["mask"] if row.get("mask") else None,
        )
        for row in _rows(corpus / "stills.jsonl")
    ]


def _rows(index: Path) -> Iterator[dict[str, Any]]:
    try:
        lines = index.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise FlamewatchError(f"{index}: {error.strerror}") from error
    return (json.loads(line) for line in lines if line.strip())
