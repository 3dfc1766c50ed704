"""Footage made longer, or larger, out of short clips."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, cycle, pairwise
from math import isqrt
from pathlib import Path

import cv2
import numpy as np

from edge.capture.video import read_video
from edge.frame import Frame, resize

MOSAIC_FPS = 25
TILE = (640, 360)


def forward_and_back(frames: Iterable[Frame], seconds: float) -> Iterator[tuple[Frame, float]]:
    """All the frames, then to and fro until `seconds`; each with the time it has in the clip itself."""
    kept: deque[Frame] = deque()
    for frame in frames:
        yield frame, frame.t
        kept.append(frame)
        while len(kept) > 1 and kept[1].t < 2 * frame.t - seconds:  # the way back will not reach so far
            kept.popleft()
    steps = list(pairwise(kept))
    t = kept[-1].t if kept else 0.0
    for last, frame in cycle(chain(((later, earlier) for earlier, later in reversed(steps)), steps)):
        t += abs(frame.t - last.t)
        if t > seconds:
            return
        yield replace(frame, t=t), frame.t


def mosaic(paths: Sequence[Path], seconds: float) -> Iterator[Frame]:
    """A square number of clips, each 640×360, tiled into one picture: 9 make 1080p and 36 make 4K."""
    side = isqrt(len(paths))
    tiles = {path: _tile(path, seconds) for path in set(paths)}
    for index in range(round(seconds * MOSAIC_FPS)):
        now = {path: next(tile) for path, tile in tiles.items()}
        rows = [paths[row * side : (row + 1) * side] for row in range(side)]
        y, u, v = (
            np.block([[now[path].planes[plane] for path in row] for row in rows]) for plane in range(3)
        )
        yield Frame((y, u, v), y.shape[1], index / MOSAIC_FPS)


def _tile(path: Path, seconds: float) -> Iterator[Frame]:
    frames = (frame for frame, _ in forward_and_back(read_video(path), seconds + 1))
    frame = next(frames)
    for index in count():
        while frame.t < (index - 0.5) / MOSAIC_FPS and (later := next(frames, None)):
            frame = later
        yield scaled(frame, TILE)


def scaled(frame: Frame, size: tuple[int, int]) -> Frame:
    """At (width, height), both even."""
    u, v = (resize(plane, (size[0] // 2, size[1] // 2)) for plane in frame.chroma)
    return replace(frame, planes=(resize(frame.luma, size), u, v), width=size[0])


def fitted(frame: Frame, most_pixels: float) -> Frame:
    """With even sides, and no larger than asked."""
    scale = min((most_pixels / (frame.width * frame.height)) ** 0.5, 1)
    size = int(frame.width * scale / 2) * 2, int(frame.height * scale / 2) * 2
    if scale < 0.55:
        return scaled(frame, size)
    half = size[0] // 2, size[1] // 2  # so slight a shrinking needs no averaging, which is slow
    y, u, v = (
        np.asarray(cv2.resize(plane, to), np.uint8)
        for plane, to in zip((frame.luma, *frame.chroma), (size, half, half), strict=True)
    )
    return replace(frame, planes=(y, u, v), width=size[0])
