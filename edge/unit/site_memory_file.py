"""The site memory as it is stored: a scene for each view that the camera has had."""

import base64
from datetime import datetime
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator

from edge.capture.tamper import SIZE
from edge.detect.site.busy import MOST_PLACES, BusyPlace
from edge.detect.site.nuisance import MOST_SIGHTINGS, Sighting
from edge.frame import Floats, resize
from edge.model.wire import Text
from edge.pictures import Hidden
from edge.record import Record
from edge.region import Box
from edge.section import Section

FILE_NAME = "memory.json"
MOST_TAUGHT = 200
MOST_UNJUDGED = 40  # the latest alarms, which may yet be called false
MOST_SCENES = 4
_VIEW_LEVELS = 200  # to one of local contrast


def packed(edges: Floats, hidden: Hidden | None = None) -> str:
    if hidden is not None:
        edges = np.where(resize(255 * hidden, SIZE), np.float32(0), edges)
    return base64.b64encode(
        np.clip(np.round(edges * _VIEW_LEVELS), -127, 127).astype(np.int8).tobytes()
    ).decode()


def unpacked(view: str) -> Floats:
    levels = np.frombuffer(base64.b64decode(view), np.int8).reshape(SIZE[::-1])
    return np.asarray(levels / _VIEW_LEVELS, np.float32)


def _is_a_view(view: str) -> str:
    unpacked(view)
    return view


View = Annotated[str, AfterValidator(_is_a_view)]


def _packed_sighting(seen: Sighting) -> str:
    return base64.b64encode(np.array([*seen.box, seen.confidence, *seen.embedding], "<f2").tobytes()).decode()


def _unpacked_sighting(seen: object) -> Sighting:
    if isinstance(seen, Sighting):
        return seen
    numbers = np.frombuffer(base64.b64decode(str(seen)), "<f2")
    x0, y0, x1, y1, confidence, *embedding = numbers.tolist()
    if not np.isfinite(numbers).all():
        raise ValueError("not a sighting")
    return Sighting(Box(x0, y0, x1, y1), tuple(embedding), confidence)


def _of_one_length(sightings: tuple[Sighting, ...]) -> tuple[Sighting, ...]:
    if len({len(each.embedding) for each in sightings}) > 1:
        raise ValueError("not of one verifier")
    return sightings


_Sighting = Annotated[Sighting, PlainValidator(_unpacked_sighting), PlainSerializer(_packed_sighting)]


class Lesson(Section):
    """What one alarm looked like. It has no effect until a person has called that false."""

    id: Text
    name: Text
    verifier: Text  # a digest of the one whose embeddings these are
    sightings: Annotated[tuple[_Sighting, ...], AfterValidator(_of_one_length)] = Field(
        min_length=1, max_length=MOST_SIGHTINGS
    )
    by: Text | None = None
    taught: datetime | None = None


class Scene(Section):
    view: View | None = None
    lessons: tuple[Lesson, ...] = Field((), max_length=MOST_TAUGHT + MOST_UNJUDGED)
    places: tuple[BusyPlace, ...] = Field((), max_length=MOST_PLACES)

    def with_lessons(self, *news: Lesson) -> "Scene":
        """Each replaces any with its id. Past the limits, the oldest make way."""
        lessons = {each.id: each for each in (*self.lessons, *news)}.values()
        taught = [each for each in lessons if each.taught][-MOST_TAUGHT:]
        unjudged = [each for each in lessons if not each.taught][-MOST_UNJUDGED:]
        return self.model_copy(update={"lessons": (*taught, *unjudged)})


class MemoryFile(Record):
    scenes: tuple[Scene, ...] = Field(
        (Scene(),), min_length=1, max_length=MOST_SCENES
    )  # the present one first
