"""Flame as it was seen at one moment, and where."""

from typing import Annotated

from pydantic import Field

from edge.model.wire import RoundedBox, Text, Time, Wire


class Detection(Wire, frozen=True):
    nullable = frozenset({"zone"})

    time: Time | None = None
    camera: Text | None = None
    zone: Text | None = None
    box: RoundedBox | None = None
    confidence: float | None = None
    reasons: Annotated[tuple[Text, ...], Field(max_length=20)] | None = None
    bearing: float | None = None
    bearing_from: Text | None = None
    elevation: float | None = None
    distance: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    suspect: bool | None = None
    cause: Text | None = None  # why an alarm sounds
    zoom_verified: bool | None = None
    zoom_note: Text | None = None

    @property
    def severity(self) -> float:
        return self.box.area * (self.confidence or 0.0) if self.box else 0.0
