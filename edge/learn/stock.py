"""The flames and smoke that are pasted into footage, cut out once and kept on disk."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from edge.detect.store import load_arrays
from edge.learn.composite import Cutout, cut_flame, cut_overlay
from edge.learn.corpus import Clip, Overlay
from edge.learn.labels import FlameLabeller
from edge.learn.work import Arrays, keep

_OVERLAY_WEIGHT = 2  # a flame filmed against black has a truer edge than one cut from a clip


class Stock:
    """It holds only paths, so it is cheap to send to a worker."""

    def __init__(
        self, clips: Sequence[Clip], overlays: Sequence[Overlay], labeller: FlameLabeller, folder: Path
    ) -> None:
        sources: list[Clip | Overlay] = [*(clip for clip in clips if clip.fire), *overlays]
        self._kept = list(zip(sources, keep(partial(_cut, labeller), sources, folder), strict=True))

    def flames(self, fold: int) -> list[Cutout]:
        """What is pasted keeps its fold, so that no model meets a scene it will be scored on."""
        return [
            cutout
            for source, path in self._kept
            if source.fold == fold and (isinstance(source, Clip) or source.flame)
            for cutout in _load(source, path) * (1 if isinstance(source, Clip) else _OVERLAY_WEIGHT)
        ]

    def smokes(self, fold: int) -> list[Cutout]:
        return [
            cutout
            for source, path in self._kept
            if source.fold == fold and isinstance(source, Overlay) and not source.flame
            for cutout in _load(source, path)
        ]


def _cut(labeller: FlameLabeller, source: Clip | Overlay) -> Arrays:
    cutout = cut_flame(source, labeller) if isinstance(source, Clip) else cut_overlay(source)
    return {"times": np.array(cutout.times), "pictures": cutout.pictures} if cutout else {}


@lru_cache(maxsize=256)
def _load(source: Clip | Overlay, path: Path) -> list[Cutout]:
    cut = load_arrays(path)
    return (
        [Cutout(source.path.stem, source.fold, tuple(cut["times"].tolist()), cut["pictures"])] if cut else []
    )
