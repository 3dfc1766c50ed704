"""How simulated cameras see. It shares no code or lens model with edge.ptz, which has to learn it.

Directions are unit vectors with x to the right, y down and z ahead. Angles are in degrees.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Vectors: TypeAlias = NDArray[np.float64]


def direction(bearing: ArrayLike, elevation: ArrayLike) -> Vectors:
    around, up = np.broadcast_arrays(np.radians(bearing), np.radians(elevation))
    return np.stack([np.sin(around) * np.cos(up), -np.sin(up), np.cos(around) * np.cos(up)], axis=-1)


def attitude(bearing: float, elevation: float, roll: float = 0.0) -> Vectors:
    """The matrix from a camera's axes to its parent's."""
    return np.asarray(Rotation.from_euler("YXZ", [bearing, elevation, roll], degrees=True).as_matrix())


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    axes: Vectors
    field: float  # from the left edge to the right
    size: tuple[int, int]
    barrel: float = 0.0  # the division model's coefficient: 0.2 is a strongly bent picture
    decentre: tuple[float, float] = (0.0, 0.0)  # where the lens axis meets the picture, in half widths

    @property
    def focal(self) -> float:
        """In half widths."""
        return 1 / ((1 - self.barrel) * math.tan(math.radians(self.field / 2)))

    def project(self, directions: Vectors) -> Vectors:
        """Pixel positions, with (0, 0) at the picture's corner. Meaningless behind the camera."""
        local = directions @ self.axes
        flat = local[..., :2] * (self.focal / np.maximum(local[..., 2:], 1e-3))
        squared = (flat**2).sum(axis=-1, keepdims=True)
        bent = flat * 2 / (1 + np.sqrt(1 + 4 * self.barrel * squared))
        return np.asarray((bent + self.decentre) * self.size[0] / 2 + np.divide(self.size, 2))

    def ray(self, x: float, y: float) -> Vectors:
        """The direction seen at a point given in fractions of the picture."""
        bent = np.array([2 * x - 1, (2 * y - 1) * self.size[1] / self.size[0]]) - self.decentre
        local = np.append(bent / (1 - self.barrel * (bent @ bent)), self.focal)
        return np.asarray(self.axes @ local / np.linalg.norm(local))

    def faces(self, directions: Vectors, margin: ArrayLike) -> NDArray[np.bool_]:
        """Which directions come within `margin`, in radians, of the circle around the picture."""
        reach = math.acos(self.ray(-0.02, -0.02) @ self.axes[:, 2]) * 1.05
        return np.asarray(np.arccos(np.clip(directions @ self.axes[:, 2], -1, 1)) < np.add(reach, margin))
