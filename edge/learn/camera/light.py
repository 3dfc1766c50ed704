"""A scene in linear light, where 1 is the white of the footage it came from. Gamma is taken as 2."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy import float32
from numpy.typing import NDArray

from edge.frame import Floats, Frame, Picture
from edge.jit import inline, kernel

Light: TypeAlias = NDArray[np.floating]

# What a sensor without its infrared filter makes of red, green and blue. Dyes and leaves turn pale.
INFRARED_RESPONSE = np.array([[0.55, 0.35, 0.1]], float32)
COLOUR_RESPONSE = np.eye(3, dtype=float32)
COARSE = 8  # pixels to a cell of the lighting
_FLAME_RGB = np.array([1, 0.45, 0.16], float32)  # enough of each to clip to white when overexposed


def stretched(planes: Any, size: tuple[int, int], method: int = cv2.INTER_LINEAR) -> Floats:
    """[row, column, channel] at (width, height)."""
    return np.asarray(cv2.resize(planes, size, interpolation=method), float32).reshape(size[1], size[0], -1)


def quartered(planes: Floats) -> Floats:
    """A quarter as wide and high. Halving twice averages as well as an area filter, and far sooner."""
    for _ in range(2):
        planes = stretched(planes, (-(-planes.shape[1] // 2), -(-len(planes) // 2)))
    return planes


class LitScene:
    """What reflects, what shines, and the light that falls on it, in the sensor's own channels."""

    def __init__(
        self, frame: Frame, response: Floats, envelope: Picture, flame_gain: float, lamp_gain: float
    ) -> None:
        """Footage has clipped its flames and lamps. The gains give their brightness back: that of flame to
        whatever is flame-coloured within `envelope`, and that of lamps to anything white."""
        self.width, self.height, self.response = frame.width, frame.height, response
        self.surface, self.emitted = np.empty((2, self.height, self.width, len(response)), float32)
        gains = float32(flame_gain), float32(lamp_gain)
        _separate(frame.bgr(), envelope, response, *gains, self.surface, self.emitted)
        rows, columns = -(-self.height // COARSE), -(-self.width // COARSE)
        self.lighting = np.ones((rows, columns, len(response)), float32)
        self._y, self._x = (np.ogrid[:rows, :columns][axis] * float32(COARSE) for axis in (0, 1))

    def throw(self, x: float, y: float, reach: float, power: float, rgb: Any = _FLAME_RGB) -> None:
        """Light the surroundings of a point, by the inverse square beyond `reach` pixels."""
        falloff = power / (1 + ((self._x - x) ** 2 + (self._y - y) ** 2) / reach**2)
        self.lighting += (falloff[..., None] * (self.response @ rgb)).astype(float32)

    def reflect(self, share: float) -> None:
        """Let whatever shines so far light its surroundings."""
        sources = quartered(quartered(self.emitted))
        spread = cv2.GaussianBlur(sources, (0, 0), sources.shape[1] / 8)
        self.lighting += share * stretched(spread, self.lighting.shape[1::-1])

    def shine(self, rgb: Light, x: float, y: float, opacity: Light | None = None) -> None:
        """Add a source of light centred on (x, y), which hides what is behind it as far as it is opaque."""
        here, there = self.overlap(rgb.shape, x, y)
        if opacity is not None:
            clear = 1 - opacity[there][..., None]
            self.surface[here] *= clear
            self.emitted[here] *= clear
        self.emitted[here] += rgb[there] @ self.response.T

    def veil(self, density: Floats, x: float, y: float, rgb: Floats, hides: float) -> None:
        """Smoke or steam in front of everything. It is lit by the scene's lamps and flames."""
        here, there = self.overlap(density.shape, x, y)
        thickness = density[there][..., None]
        clear = 1 - float32(hides) * thickness
        self.surface[here] = self.surface[here] * clear + thickness**2 * (self.response @ rgb)
        self.emitted[here] *= clear

    def overlap(self, shape: tuple[int, ...], x: float, y: float) -> tuple[Any, Any]:
        """Where a picture centred on (x, y) meets the scene: slices of the scene, then of the picture."""
        here, there = [], []
        for length, centre, limit in ((shape[0], y, self.height), (shape[1], x, self.width)):
            first = round(centre - length / 2)
            start, stop = (min(max(edge, 0), limit) for edge in (first, first + length))
            here.append(slice(start, stop))
            there.append(slice(start - first, stop - first) if stop > start else slice(0, 0))
        return tuple(here), tuple(there)

    def radiance(self) -> Floats:
        light = stretched(self.lighting, (self.width, self.height))
        light *= self.surface
        light += self.emitted
        return light


@inline
def _ramp(level: float32, low: float, high: float) -> float32:
    share = min(max((level - float32(low)) * float32(1 / (high - low)), float32(0)), float32(1))
    return share * share


@kernel
def _separate(
    bgr: Picture, envelope: Picture, response: Floats, flame_gain: float32, lamp_gain: float32,
    surface: Floats, emitted: Floats,
) -> None:  # fmt: skip
    """Smooth in every pixel's colour, so that it adds no flicker of its own."""
    channels, level = len(response), float32(1 / 255)
    rows = np.empty((6, bgr.shape[1]), float32)
    for y in range(len(bgr)):
        line, within = bgr[y].ravel(), envelope[y]
        for x in range(len(within)):
            b, g, r = line[3 * x] * level, line[3 * x + 1] * level, line[3 * x + 2] * level
            white = _ramp(min(r, g, b), 0.75, 1.0)
            hot = max(_ramp(r - b, 0.03, 0.3) * _ramp(r, 0.45, 1.0), white) * (within[x] * level)
            flame, lamp = flame_gain * hot * (r * r + g * g) * float32(0.5), lamp_gain * white
            rows[0, x], rows[1, x], rows[2, x] = r * r, g * g, b * b
            rows[3, x], rows[4, x] = flame + lamp, float32(0.45) * flame + lamp
            rows[5, x] = float32(0.16) * flame + lamp
        reflects, shines = surface[y].ravel(), emitted[y].ravel()
        for channel in range(channels):
            red, green, blue = response[channel]
            for x in range(len(within)):
                reflects[channels * x + channel] = red * rows[0, x] + green * rows[1, x] + blue * rows[2, x]
                shines[channels * x + channel] = red * rows[3, x] + green * rows[4, x] + blue * rows[5, x]
