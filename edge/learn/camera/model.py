"""What a surveillance camera does to light: exposure, bloom, clipping, casts, noise and noise reduction."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import cv2
import numpy as np
from numpy import float32

from edge.frame import Floats, Frame, Picture
from edge.jit import kernel
from edge.learn.camera.light import COLOUR_RESPONSE, INFRARED_RESPONSE, LitScene, quartered, stretched

_REACTION_S = 0.6
_MOVING = 12.0  # levels of change that noise reduction takes for movement, and leaves alone


class Actor(Protocol):
    def act(self, scene: LitScene, t: float) -> None: ...


@dataclass(frozen=True, slots=True)
class CameraModel:
    """The defaults change nothing."""

    infrared: bool = False
    level: float | None = None  # the mean light that exposure aims at; None keeps the footage's own
    reaction: float = 0.0  # how far, 0 to 1, exposure follows a change of light
    vignette: float = 0.0  # the camera's own lamps light the middle of the picture most
    flame_gain: float = 0.0
    lamp_gain: float = 0.0
    firelight: float = 0.0  # how strongly the footage's own flames and lamps then light their surroundings
    bloom: float = 0.0  # the share of clipped light that spills over its neighbours
    spill: float = 0.02  # how far, as a share of the width
    saturation: float = 1.0
    white: float = 1.0  # where it clips
    noise: float = 0.0  # levels
    smoothing: float = 0.0  # the share of the last picture that noise reduction keeps

    def film(
        self, frames: Iterable[Frame], actors: Sequence[Actor] = (), envelope: Picture | None = None
    ) -> Iterator[Frame]:
        """`envelope`, 0 to 255 for each pixel, says where the footage's own flame is. Sides must be even."""
        response = INFRARED_RESPONSE if self.infrared else COLOUR_RESPONSE
        random, exposure = np.random.default_rng(0), _Exposure(self.level, self.reaction)
        shown = None
        for frame in frames:
            if envelope is None:
                envelope = np.zeros((frame.height, frame.width), np.uint8)
            scene = LitScene(frame, response, envelope, self.flame_gain, self.lamp_gain)
            scene.lighting *= 1 - self.vignette * _off_centre(scene.lighting.shape)
            if self.firelight:
                scene.reflect(self.firelight)
            for actor in actors:
                actor.act(scene, frame.t)
            light = scene.radiance()
            small = quartered(light)
            gain = exposure.gain(scene.surface, small, frame.t)
            glow = stretched(self._glow(small * gain), (frame.width, frame.height))
            noise = _noise(light.size)[random.integers(light.size) :][: light.size]
            kept = 0.0 if shown is None else self.smoothing
            shown = np.zeros(light.shape, np.uint8) if shown is None else shown
            settings = np.array([gain, 255 * self.white, self.noise, kept], float32)
            _develop(light.ravel(), glow.ravel(), noise, settings, shown.ravel())
            yield self._signal(shown, frame.t)

    def _glow(self, small: Floats) -> Floats:
        """A tight halo, and veiling glare that reaches much further."""
        rows, columns = small.shape[:2]
        clipped, sigma = np.maximum(small - 1, 0), self.spill * columns
        coarse = quartered(clipped)
        glare = stretched(cv2.GaussianBlur(coarse, (0, 0), sigma), (columns, rows))
        halo = cv2.GaussianBlur(clipped, (0, 0), sigma / 2).reshape(small.shape)
        return np.asarray(self.bloom * (halo + glare), float32)

    def _signal(self, shown: Picture, t: float) -> Frame:
        if self.infrared:
            luma = np.asarray(cv2.convertScaleAbs(shown, alpha=219 / 255, beta=16), np.uint8)
            neutral = np.full((len(luma) // 2, luma.shape[1] // 2), 128, np.uint8)
            return Frame((luma, neutral, neutral), luma.shape[1], t)
        frame = Frame.from_bgr(np.asarray(cv2.cvtColor(shown, cv2.COLOR_RGB2BGR), np.uint8), t)
        u, v = (
            np.asarray(
                cv2.addWeighted(plane, self.saturation, plane, 0, 128 * (1 - self.saturation)), np.uint8
            )
            for plane in frame.chroma
        )
        return replace(frame, planes=(frame.planes[0], u, v))


class _Exposure:
    """Set for the scene without its lights, then drawn down by them, with a lag."""

    def __init__(self, level: float | None, reaction: float) -> None:
        self._level, self._reaction = level, reaction
        self._state: tuple[float, float, float, float] | None = None

    def gain(self, surface: Floats, small: Floats, t: float) -> float:
        if self._state is None:
            usual = float(surface[::4, ::4].mean()) + 0.004
            base = min(self._level / usual, 4.0) if self._level else 1.0
            self._state = usual, base, math.nan, t
        usual, base, gain, then = self._state
        metered = float(np.minimum(small, 4 / base).mean()) + 0.004
        wanted = base * (usual / metered) ** self._reaction
        gain = wanted if math.isnan(gain) else gain + (wanted - gain) * -math.expm1((then - t) / _REACTION_S)
        self._state = usual, base, gain, t
        return float(gain)


@cache
def _off_centre(shape: tuple[int, ...]) -> Floats:
    y, x = np.linspace(-1, 1, shape[0])[:, None, None], np.linspace(-1, 1, shape[1])[None, :, None]
    return np.asarray((x**2 + y**2) / 2, float32)


def _noise(size: int) -> Floats:
    """A random window on one long draw costs far less than a fresh draw for each frame."""
    return _draw(1 << (2 * size).bit_length())


@cache
def _draw(size: int) -> Floats:
    return np.random.default_rng(0).standard_normal(size, float32)


@kernel
def _develop(light: Floats, glow: Floats, noise: Floats, settings: Floats, shown: Picture) -> None:
    gain, white, grain, smoothing = settings
    for i in range(len(shown)):
        level = np.sqrt(max(gain * light[i] + glow[i], float32(0))) * white
        level = min(max(level + grain * noise[i], float32(0)), white)
        change = float32(shown[i]) - level
        kept = smoothing * max(float32(1) - abs(change) * float32(1 / _MOVING), float32(0))
        shown[i] = np.uint8(np.int32(level + kept * change + float32(0.5)))
