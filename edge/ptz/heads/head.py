"""The one interface over every protocol."""

from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from edge.ptz.geometry import Pose
from edge.ptz.profile import Profile

Span: TypeAlias = tuple[float, float]


class Reach(NamedTuple):
    """How far each axis goes. A pan of None is endless."""

    pan: Span | None
    tilt: Span
    zoom: Span

    @classmethod
    def of(cls, profile: Profile) -> "Reach":
        return cls(profile.pan_limits, profile.tilt_limits, (1.0, profile.longest_zoom))


class Head(Protocol):
    """Commands return once they are sent, long before the head arrives. See edge.ptz.errors for failures."""

    @property
    def reach(self) -> Reach:
        """The profile's, narrowed by any limits that the head has told of."""

    def open(self) -> None: ...

    def move_to(self, pose: Pose) -> None: ...

    def drive(self, pan: float, tilt: float, zoom: float) -> None:
        """Move at shares of full speed, from -1 to 1, until told otherwise."""

    def stop(self) -> None: ...

    def position(self) -> Pose: ...

    def preset(self, number: int, store: bool) -> None: ...

    def close(self) -> None: ...


def zoom_to_wire(profile: Profile, zoom: float) -> float:
    zooms, values = zip(*profile.zoom_table, strict=True)
    return float(np.interp(zoom, zooms, values))


def zoom_from_wire(profile: Profile, value: float) -> float:
    zooms, values = zip(*profile.zoom_table, strict=True)
    return float(np.interp(value, values, zooms))
