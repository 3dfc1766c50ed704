"""A user's own folders of clips, with and without fire, as a corpus."""

import math
from collections.abc import Sequence
from pathlib import Path

from edge.errors import FlamewatchError
from edge.learn.corpus import FOLDS, Clip

VIDEO_SUFFIXES = {
    *(
        ".mp4",
        ".m4v",
        ".mov",
        ".mkv",
        ".webm",
        ".avi",
        ".wmv",
        ".asf",
        ".flv",
        ".3gp",
        ".ogv",
        ".gif",
        ".dav",
    ),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"),
}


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
    found = {}
    for folder in folders:
        if not folder.is_dir():
            raise FlamewatchError(f"{folder}: no such folder")
        # Hidden files include the "._clip.mp4" that macOS leaves beside each clip on a stick.
        videos = [
            path
            for path in sorted(folder.rglob("*"))
            if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and path.is_file()
        ]
        if not videos:
            raise FlamewatchError(f"{folder}: it holds no video files")
        found.update({path.resolve(): path for path in videos})
    return found
