"""Follows sightings from frame to frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edge.detect.stages import Sighting

PATIENCE_S = 1.0  # how long a track outlives its last sighting; a flame gutters for less
_REACH = 0.012  # of the picture: how far a sighting may lie from the track it continues


@dataclass(slots=True, eq=False)
class Track:
    id: int
    sighting: Sighting
    born: float
    seen: float
    standing: float = 0.0  # the judge's confidence, 0 to 1
    held: bool = False  # the judge still sees flame there, so it lives on without sightings


class Tracker:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._tracks: list[Track] = []

    def update(self, sightings: Sequence[Sighting], t: float) -> list[Track]:
        """Matching is greedy, the likeliest track first, so that a fire keeps its history through a merge."""
        free = list(sightings)
        for track in sorted(self._tracks, key=lambda track: -track.standing):
            near = track.sighting.box.padded(_REACH, _REACH)
            likeness = [
                (shared / (near.area + sighting.box.area - shared), index)
                for index, sighting in enumerate(free)
                if (shared := near.shared_area(sighting.box))
            ]
            if likeness:
                track.sighting, track.seen = free.pop(max(likeness)[1]), t
        self._tracks = [track for track in self._tracks if track.held or t - track.seen <= PATIENCE_S]
        self._tracks += [Track(next(self._ids), sighting, t, t) for sighting in free]
        return self._tracks
