"""Follows proposals from frame to frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from edge.detect.stages import Proposal
from edge.jit import kernel

PATIENCE_S = 1.0  # how long a track outlives its last proposal; a flame gutters for less
_REACH = 0.012  # of the picture: how far a proposal may lie from the track it continues


@dataclass(slots=True, eq=False)
class Track:
    id: int
    proposal: Proposal
    born: float
    seen: float
    confidence: float = 0.0  # the judge's, 0 to 1
    held: bool = False  # the judge still sees flame there, so it lives on without proposals


class Tracker:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._tracks: list[Track] = []

    def update(self, proposals: Sequence[Proposal], t: float) -> list[Track]:
        """Matching is greedy, the likeliest track first, so that a fire keeps its history through a merge."""
        free = dict(enumerate(proposals))
        ranked = sorted(self._tracks, key=lambda track: -track.confidence)
        boxes = chain(*(track.proposal.box for track in ranked), *(proposal.box for proposal in proposals))
        matches = _match(np.fromiter(boxes, np.float64).reshape(-1, 4), len(ranked))
        for track, index in zip(ranked, matches.tolist(), strict=True):
            if index >= 0:
                track.proposal, track.seen = free.pop(index), t
        self._tracks = [track for track in self._tracks if track.held or t - track.seen <= PATIENCE_S]
        self._tracks += [Track(next(self._ids), proposal, t, t) for proposal in free.values()]
        return self._tracks


@kernel
def _match(boxes: NDArray[np.float64], tracks: int) -> NDArray[np.int64]:
    """Of boxes that list the tracks and then the proposals: each track's best free proposal, or -1."""
    matches, taken = np.full(tracks, -1), np.zeros(len(boxes) - tracks, np.bool_)
    for track in range(tracks):
        x0, y0 = boxes[track, 0] - _REACH, boxes[track, 1] - _REACH
        x1, y1 = boxes[track, 2] + _REACH, boxes[track, 3] + _REACH
        best = 0.0
        for index in range(len(taken)):
            left, top, right, bottom = boxes[tracks + index]
            width, height = min(x1, right) - max(x0, left), min(y1, bottom) - max(y0, top)
            if width > 0 and height > 0 and not taken[index]:
                shared = width * height
                overlap = shared / ((x1 - x0) * (y1 - y0) + (right - left) * (bottom - top) - shared)
                if overlap >= best:
                    best, matches[track] = overlap, index
        if best:
            taken[matches[track]] = True
    return matches
