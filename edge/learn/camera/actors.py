"""Real flames and smoke, filmed against black or cut out of their clips, placed in a scene."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy import float32

from edge.frame import Floats, Picture
from edge.learn.camera.light import LitScene, stretched
from edge.learn.composite import Cutout

_CROSSTALK = np.array([[1, 0, 0], [0.06, 1, 0], [0.04, 0.06, 1]], float32)  # why bright flame turns white


@dataclass(frozen=True, slots=True)
class StagedFlame:
    """Places and sizes are in pixels."""

    cutout: Cutout
    x: float
    y: float
    width: float
    gain: float = 1.0  # on the light that it was filmed with
    firelight: float = 0.0
    start: float = 0.0  # in the cutout
    speed: float = 1.0  # 0 makes it a picture of a flame
    mirrored: bool = False
    lit: float = 0.0  # if later than 0, it grows from a third of its size in a second
    drift: tuple[float, float] = (0.0, 0.0)  # a second

    def sprite(self, t: float) -> tuple[Picture, float, float]:
        """BGRA, and its centre."""
        grown = min((1 + 2 * (t - self.lit)) / 3, 1) if self.lit else 1
        bgra = self.cutout.at(self.start + self.speed * t)[:, :: -1 if self.mirrored else 1]
        height = self.width * len(bgra) / bgra.shape[1]
        size = max(round(self.width * grown), 2), max(round(height * grown), 2)
        method = cv2.INTER_AREA if size[0] < bgra.shape[1] else cv2.INTER_LINEAR
        return (
            np.asarray(cv2.resize(bgra, size, interpolation=method), np.uint8),
            self.x + self.drift[0] * t,
            self.y + self.drift[1] * t + 0.4 * height * (1 - grown),
        )

    def act(self, scene: LitScene, t: float) -> None:
        if t >= self.lit:
            bgra, x, y = self.sprite(t)
            levels = bgra / float32(255)
            light = levels[..., 2::-1] ** 2
            overexposed = (self.gain - 1) * light * levels[..., 2:3] @ _CROSSTALK.T
            scene.shine(light + overexposed, x, y, 0.9 * levels[..., 3])
            scene.throw(x, y, 1.2 * len(bgra), 6 * self.firelight * float(light[..., 0].mean()))


@dataclass(frozen=True, slots=True)
class StagedSmoke:
    """Or steam, when it is bright and quick."""

    cutout: Cutout
    x: float
    y: float
    width: float
    rgb: Floats  # the light that it returns where it is thickest
    hides: float
    start: float = 0.0
    speed: float = 1.0

    def act(self, scene: LitScene, t: float) -> None:
        alpha = self.cutout.at(self.start + self.speed * t)[..., 3] / float32(255)
        size = round(self.width), round(self.width * len(alpha) / alpha.shape[1])
        scene.veil(stretched(alpha, size)[..., 0], self.x, self.y, self.rgb, self.hides)
