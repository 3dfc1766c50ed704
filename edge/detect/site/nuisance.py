"""What a false alarm looked like, and how far a region is like it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.region import Box

MOST_SIGHTINGS = 48
_ALIKE, _UNLIKE = 0.35, 0.5  # distances between embeddings, over the length of the one that is kept
_NEW = 0.2  # a sighting nearer than this to one that is kept adds nothing
_REACH, _LEAST_REACH = 0.5, 0.02  # of a sighting's size, and of the picture
_LARGER = 3.0  # times the area: what has outgrown the nuisance is something else


class Sighting(NamedTuple):
    box: Box
    embedding: tuple[float, ...]
    confidence: float


def surroundings(box: Box) -> Box:
    return box.padded(max(_REACH * box.width, _LEAST_REACH), max(_REACH * box.height, _LEAST_REACH))


class Nuisance:
    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self.sightings = tuple(sightings)
        self.box = Box.around(each.box for each in sightings)
        self.peak = max(each.confidence for each in sightings)
        self._places = [surroundings(each.box) for each in sightings]
        self._largest = max(each.box.area for each in sightings)
        self._embeddings = np.array([each.embedding for each in sightings])
        self._lengths = np.linalg.norm(self._embeddings, axis=1) + 1e-6

    def is_near(self, box: Box) -> bool:
        return any(place.shared_area(box) for place in self._places)

    def likeness(self, seen: Sighting) -> float:
        """From 0 to 1."""
        return float(np.interp(self._distance(seen), (_ALIKE, _UNLIKE), (1, 0)))

    def seen_as(self, seen: Sighting) -> "Nuisance":
        """Itself, if that adds nothing. Past the limit, the least like flame makes way."""
        if seen.confidence <= self.peak and (
            len(self.sightings) >= MOST_SIGHTINGS or self._distance(seen) < _NEW
        ):
            return self
        return Nuisance(
            [*sorted(self.sightings, key=lambda each: each.confidence)[1 - MOST_SIGHTINGS :], seen]
        )

    def _distance(self, seen: Sighting) -> float:
        there = seen.box.area <= _LARGER * self._largest and any(
            each.holds(*seen.box.centre) for each in self._places
        )
        if not there or len(seen.embedding) != self._embeddings.shape[1]:
            return np.inf
        return float((np.linalg.norm(self._embeddings - seen.embedding, axis=1) / self._lengths).min())
