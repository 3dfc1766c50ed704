"""From a place in the wide picture to the pan, tilt and zoom that frame it, and back.

Angles are in degrees, pan to the right and tilt up. A ray is a unit vector with x to the right, y down and
z ahead. A point of a picture is measured from its middle in half widths, so the sides are at x = ±1.
An aspect is a picture's width over its height as the lens saw it, whatever the shape of its pixels.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.ptz.profile import Profile
from edge.ptz.settings import MountSettings, PtzSettings
from edge.region import Box

Array: TypeAlias = NDArray[np.float64]

FILL = 0.28  # of the zoom picture's width or height: the middle third, less room for an error of aim
USUAL_ASPECT = 16 / 9
_CORNER = 1.3  # half widths; a lens's polynomial means nothing further out


class Pose(NamedTuple):
    """As the head itself counts: its degrees and its magnification, which may all be off."""

    pan: float
    tilt: float
    zoom: float

    def minus(self, other: "Pose") -> tuple[float, float, float]:
        """Degrees of pan the short way round, degrees of tilt, and the logarithm of the zoom ratio."""
        return wrap(self.pan - other.pan), self.tilt - other.tilt, math.log(self.zoom / other.zoom)

    def angle_to(self, other: "Pose") -> float:
        pan, tilt, _ = self.minus(other)
        return math.hypot(pan * math.cos(math.radians(self.tilt)), tilt)

    def __str__(self) -> str:
        return f"pan {self.pan:z.2f}°, tilt {self.tilt:z.2f}°, zoom {self.zoom:.2f}×"


def wrap(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def to_points(fractions: ArrayLike, aspect: float) -> Array:
    return np.asarray((np.asarray(fractions, float) - 0.5) * (2, 2 / aspect))


def to_fractions(points: Array, aspect: float) -> Array:
    return np.asarray(points / (2, 2 / aspect) + 0.5)


def outline(box: Box) -> Array:
    """Its corners and the middles of its sides, clockwise from the top left."""
    (x0, y0, x1, y1), (x, y) = box, box.centre
    return np.array([(x0, y0), (x, y0), (x1, y0), (x1, y), (x1, y1), (x, y1), (x0, y1), (x0, y)])


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def turn(rays: Array, pan: ArrayLike, tilt: ArrayLike, roll: ArrayLike = 0.0) -> Array:
    """Rays in the axes of a camera that is rolled, then tilted, then panned, as its base sees them."""
    x, y, z = np.moveaxis(rays, -1, 0)
    x, y = _rotate(x, y, roll)
    y, z = _rotate(y, z, tilt)
    z, x = _rotate(z, x, pan)
    return np.stack([x, y, z], axis=-1)


def _rotate(a: Array, b: Array, degrees: ArrayLike) -> tuple[Array, Array]:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return a * cos - b * sin, a * sin + b * cos


def angles(ray: Array) -> tuple[float, float]:
    """The pan and tilt at which a camera looks along the ray."""
    x, y, z = ray
    return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(-y, math.hypot(x, z)))


def half_width(field: float) -> float:
    return math.tan(math.radians(field / 2))


@dataclass(frozen=True, slots=True)
class Lens:
    """The wide lens: r half widths from its centre it sees atan(r / focal) + bend₀·r³ + bend₁·r⁵ off axis."""

    focal: float
    bend: tuple[float, float] = (0.0, 0.0)
    centre: tuple[float, float] = (0.0, 0.0)
    aspect: float | None = None  # as measured; without it the stream is believed

    @classmethod
    def nominal(cls, mount: MountSettings) -> "Lens":
        return cls(1 / half_width(mount.field_of_view))

    @property
    def field(self) -> float:
        return 2 * math.degrees(self._off_axis(np.array(1.0)))

    def rays(self, points: Array) -> Array:
        offset = points - self.centre
        radius = np.maximum(np.linalg.norm(offset, axis=-1, keepdims=True), 1e-12)
        angle = self._off_axis(radius)
        return np.concatenate([offset / radius * np.sin(angle), np.cos(angle)], axis=-1)

    def points(self, rays: Array) -> Array:
        """Rays from far outside the picture land on a circle well outside it."""
        radii = np.linspace(0, 3, 600)
        sideways = np.maximum(np.linalg.norm(rays[..., :2], axis=-1, keepdims=True), 1e-12)
        known = np.maximum.accumulate(self._off_axis(radii))
        radius = np.interp(np.arctan2(sideways, rays[..., 2:]), known, radii)
        return np.asarray(rays[..., :2] / sideways * radius + self.centre)

    def _off_axis(self, radius: Array) -> Array:
        inside = np.minimum(radius, _CORNER)
        return np.asarray(
            np.arctan(radius / self.focal) + self.bend[0] * inside**3 + self.bend[1] * inside**5
        )


@dataclass(frozen=True, slots=True)
class ZoomLens:
    zooms: tuple[float, ...]  # rising, from 1
    half_widths: tuple[float, ...]  # at each zoom, the tangent of half the field of view
    barrel: float = 0.0
    centre: tuple[float, float] = (0.0, 0.0)  # the point that stays put while zooming
    roll: float = 0.0
    aspect: float | None = None

    def half_width(self, zoom: ArrayLike) -> Array:
        return np.asarray(np.exp(np.interp(np.log(zoom), np.log(self.zooms), np.log(self.half_widths))))

    def field(self, zoom: float) -> float:
        return 2 * math.degrees(math.atan(self.half_width(zoom)))

    def zoom_for(self, half_width: float) -> float:
        """The nearest that the lens can do."""
        return math.exp(np.interp(-math.log(half_width), -np.log(self.half_widths), np.log(self.zooms)))

    def rays(self, points: Array, zoom: ArrayLike) -> Array:
        flat = (points - self.centre) * self.half_width(zoom)[..., None]
        squared = np.minimum((flat**2).sum(axis=-1, keepdims=True), 1)
        return unit(np.concatenate([flat * (1 + self.barrel * squared), np.ones_like(squared)], axis=-1))


@dataclass(frozen=True, slots=True)
class Mapping:
    """Both cameras, with rays in the axes of the head's base."""

    lens: Lens
    zoom_lens: ZoomLens
    attitude: tuple[float, float, float]  # the wide camera's pan, tilt and roll
    pan_origin: float  # the head's pan along z
    tilt_origin: float = 0.0  # the head's tilt when it is square to its pan axis
    gains: tuple[float, float] = (1.0, 1.0)  # true degrees to one of the head's, negative where reversed
    backlash: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def nominal(cls, ptz: PtzSettings, mount: MountSettings, profile: Profile) -> "Mapping":
        """Ideal lenses and a level head, as the settings describe them."""
        widest, longest = half_width(profile.field_of_view), profile.longest_zoom
        return cls(
            Lens.nominal(mount),
            ZoomLens((1.0, longest), (widest, widest / longest)),
            (0.0, mount.tilt or 0.0, mount.roll),
            ptz.centre_pan,
            gains=(-1.0 if profile.reverse_pan else 1.0, -1.0 if profile.reverse_tilt else 1.0),
        )

    @property
    def home(self) -> Pose:
        return self.towards(self.wide_rays(np.zeros(2)), 1.0)

    @property
    def plausible(self) -> bool:
        """Whether any lenses and gears could be like this. Far wider than what is sold."""
        return (
            3 < self.lens.field < 220
            and 1 < self.zoom_lens.field(1) < 160
            and min(self.zoom_lens.half_widths) > 1e-4
            and all(0.05 < abs(gain) < 20 for gain in self.gains)
            and all(0.2 <= aspect <= 5 for aspect in self.aspects())
        )

    def aspects(self, wide: float = USUAL_ASPECT, zoom: float = USUAL_ASPECT) -> tuple[float, float]:
        """Of both pictures: as measured, or else as their streams say."""
        return self.lens.aspect or min(max(wide, 0.2), 5), self.zoom_lens.aspect or min(max(zoom, 0.2), 5)

    def with_aspects(self, wide: float, zoom: float) -> "Mapping":
        return replace(
            self, lens=replace(self.lens, aspect=wide), zoom_lens=replace(self.zoom_lens, aspect=zoom)
        )

    def wide_rays(self, points: Array) -> Array:
        return turn(self.lens.rays(points), *self.attitude)

    def wide_points(self, rays: Array) -> Array:
        return self.lens.points(rays @ turn(np.eye(3), *self.attitude).T)

    def zoom_rays(self, points: Array, poses: Pose | Array) -> Array:
        """`poses` is one pose, or a row for each point."""
        pan, tilt, zoom = np.asarray(poses, float).T
        pan = ((pan - self.pan_origin + 180) % 360 - 180) * self.gains[0]
        tilt = (tilt - self.tilt_origin) * self.gains[1]
        return turn(self.zoom_lens.rays(points, zoom), pan, tilt, self.zoom_lens.roll)

    def towards(self, ray: Array, zoom: float) -> Pose:
        pan, tilt = angles(ray)
        return Pose(
            wrap(self.pan_origin + pan / self.gains[0]), self.tilt_origin + tilt / self.gains[1], zoom
        )

    def framing(self, box: Box, wide_aspect: float, zoom_aspect: float, fill: float = FILL) -> Pose:
        """The pose that centres a box of the wide picture, filling that share of the zoom picture."""
        centre = self.wide_rays(to_points(box.centre, wide_aspect))
        axes = turn(np.eye(3), *angles(centre), self.zoom_lens.roll)
        seen = self.wide_rays(to_points(outline(box), wide_aspect)) @ axes.T
        reach = np.abs(seen[:, :2] / np.maximum(seen[:, 2:], 0.01)) * (1, zoom_aspect)
        return self.towards(centre, self.zoom_lens.zoom_for(max(reach.max() / fill, 1e-6)))

    def footprint(self, box: Box, pose: Pose, wide_aspect: float, zoom_aspect: float) -> Array:
        """The outline of a box of the zoom picture, in fractions of the wide picture."""
        rays = self.zoom_rays(to_points(outline(box), zoom_aspect), pose)
        return to_fractions(self.wide_points(rays), wide_aspect)
