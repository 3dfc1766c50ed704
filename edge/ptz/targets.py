"""What the rest of the unit asks of the zoom camera, and what it gets back."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum

from edge.model.trouble import DEFAULT_CAMERA
from edge.region import Box


@dataclass(frozen=True, slots=True)
class Target:
    key: Hashable  # the same for as long as it is the same fire or suspect
    box: Box  # in the wide picture
    fire: bool
    camera: str = DEFAULT_CAMERA


class ZoomOutcome(StrEnum):
    PICTURED = "pictured"  # a fire, and the picture is known to show its place
    UNVERIFIED = "unverified"  # a fire, without a picture or with one that may show another place
    PROMOTED = "promoted"  # a suspect is a fire
    DISMISSED = "dismissed"  # a suspect is no fire
    UNRESOLVED = "unresolved"  # a suspect is still one, or is one again


@dataclass(frozen=True, slots=True)
class ZoomResult:
    key: Hashable
    box: Box
    outcome: ZoomOutcome
    picture: bytes | None = None  # JPEG
    confidence: float = 0.0
    note: str = ""
