"""A user's own folders of clips, with and without fire, as a corpus."""

import math
from collections.abc import Sequence
from pathlib import Path

from edge.capture.video import videos_in
from edge.errors import FlamewatchError
from edge.learn.corpus import FOLDS, Clip


def read_folders(fire: Sequence[Path], quiet: Sequence[Path]) -> list[Clip]:
    """Each clip is a scene of its own, and a fire clip is taken to burn from start to end."""
    burning, calm = _videos(fire), _videos(quiet)
    if both := burning.keys() & calm.keys():
        raise FlamewatchError(f"{burning[min(both)]}: listed both with and without fire")
    return [
        Clip(path, str(path), FOLDS[index % len(FOLDS)], intervals)
        for videos, intervals in ((burning, ((0.0, math.inf),)), (calm, ()))
        for index, path in enumerate(videos.values())
    ]


def _videos(folders: Sequence[Path]) -> dict[Path, Path]:
    """By their real paths, so that one named twice counts once."""
    return {path.resolve(): path for folder in folders for path in videos_in(folder)}
