"""Labelled clips and stills: a corpus folder, or a user's own folders."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from edge.errors import FlamewatchError
from edge.frame import Picture
from edge.learn.rows import ClipRow, OverlayRow, StillRow, read_rows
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
    light: str | None = None  # such as day or night; only for breaking results down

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


@dataclass(frozen=True, slots=True)
class Overlay:
    """Flame or smoke filmed against black."""

    path: Path
    fold: int
    flame: bool


def training_folds(held_out: int | None) -> set[int]:
    """The folds that a model may learn from if it is to be scored on `held_out`. None means all of them."""
    return set(FOLDS) if held_out is None else set(FOLDS) - {held_out, TEST_FOLD}


def model_folder(root: Path, held_out: int | None) -> Path:
    return root if held_out is None else root / f"held-out-{held_out}"


def read_clips(corpus: Path) -> list[Clip]:
    index = corpus / "clips.jsonl"
    if not (rows := read_rows(index, ClipRow)):
        raise FlamewatchError(f"{index}: it lists no clips")
    return [
        Clip(
            corpus / row.file,
            row.scene,
            row.fold,
            row.fire_intervals_s or (),
            row.unsure_intervals_s or (),
            Box(*row.fire_box) if row.fire_box else None,
            fixed=row.camera == "fixed",
            real_time=not row.playback,
            cuts=bool(row.cuts),
            light=row.light,
        )
        for row in rows
    ]


def read_stills(corpus: Path) -> list[Still]:
    def still(row: StillRow) -> Still:
        boxes, mask = tuple(Box(*box) for box in row.boxes or ()), corpus / row.mask if row.mask else None
        return Still(corpus / row.file, row.source, row.fold, 0, row.label == "fire", boxes, mask)

    stills = [still(row) for row in read_rows(corpus / "stills.jsonl", StillRow)]
    # Largest source first, each to the fold that has fewest of its label.
    source_folds, filled = {}, Counter[tuple[bool, int]]()
    for (fire, source), count in Counter((still.fire, still.source) for still in stills).most_common():
        source_folds[source] = fold = min((filled[fire, fold], fold) for fold in FOLDS)[1]
        filled[fire, fold] += count
    return [replace(still, source_fold=source_folds[still.source]) for still in stills]


def read_overlays(corpus: Path) -> list[Overlay]:
    """A corpus need have none. Flame in slow motion is left out, since it would teach motion wrongly."""
    index = corpus / "overlays.jsonl"
    return [
        Overlay(corpus / row.file, row.fold, row.label == "flame")
        for row in (read_rows(index, OverlayRow) if index.exists() else ())
        if row.label == "smoke" or not row.playback
    ]
