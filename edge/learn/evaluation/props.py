"""Things to lay over quiet footage: lights and pictures that are not fire, and real flames."""

import math
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from edge.frame import Floats, Frame, Picture
from edge.learn.composite import Cutout, paste
from edge.region import Box

_X, _Y = np.meshgrid(*[np.linspace(-1, 1, 64, dtype=np.float32)] * 2)
_FADE = np.clip(1 - _X**2 - _Y**2, 0, 1)
_WARM = np.array([0.12, 0.5, 1], np.float32)
_AMBER = np.array([0.04, 0.4, 1], np.float32)
_SHUTTER_S = 1 / 50


class TrialProp(Protocol):
    def area(self, frame: Frame) -> Box:
        """All of the picture that it ever covers."""

    def onto(self, frame: Frame) -> Frame: ...


def _square(frame: Frame, x: float, y: float, width: float) -> Box:
    return Box(x, y, x, y).padded(width / 2, width / 2 * frame.width / frame.height)


def _shining(light: Floats, colour: Floats) -> Picture:
    """BGRA of a light that clips channel by channel, so that its core turns yellow and then white."""
    bgr = np.minimum((light * _FADE)[..., None] * colour, 1)
    return np.asarray(255 * np.dstack([bgr, bgr[..., 2]]), np.uint8)


@dataclass(frozen=True, slots=True)
class Light:
    hertz: float
    x: float
    y: float
    width: float  # with its glow

    def area(self, frame: Frame) -> Box:
        return _square(frame, self.x, self.y, self.width)


class ChoppedLamp(Light):
    """A flame-coloured lamp, on for half of each cycle."""

    def onto(self, frame: Frame) -> Frame:
        lit = np.mean((frame.t + np.linspace(0, _SHUTTER_S, 8)) * self.hertz % 1 < 0.5)
        radius = _X**2 + _Y**2
        light = lit * (7 * np.exp(-((radius / 0.07) ** 2)) + 0.9 * np.exp(-radius / 0.3))
        return paste(frame, _shining(light, _WARM), self.area(frame))


class Beacon(Light):
    """An amber dome whose mirror turns: a hot spot crosses it, flares at the camera and sweeps the wall."""

    def onto(self, frame: Frame) -> Frame:
        angle = 2 * math.pi * self.hertz * frame.t
        side, facing = math.sin(angle), max(math.cos(angle), 0)
        dome = np.exp(-(((_X / 0.16) ** 2 + (_Y / 0.22) ** 2) ** 3))
        spot = np.exp(-(((_X - 0.11 * side) / 0.08) ** 2) - (_Y / 0.13) ** 2)
        sweep = np.exp(-(((_X - 0.6 * side) / 0.3) ** 2) - (_Y / 0.25) ** 2)
        flare = np.exp(-(_X**2 + _Y**2) / 0.15)
        light = dome * (0.7 + (1 + 12 * facing**2) * spot) + 0.6 * sweep + 2.5 * facing**8 * flare
        return paste(frame, _shining(light, _AMBER), self.area(frame))


@dataclass(frozen=True, slots=True)
class CarriedPicture:
    """Walked to and fro across the view, bobbing and swaying with each step."""

    bgra: Picture
    y: float
    width: float
    speed: float  # widths of the view a second

    def area(self, frame: Frame) -> Box:
        box = _square(frame, 0.5, self.y, self.width).padded(0, 0.01)
        return box._replace(x0=0, x1=1)

    def onto(self, frame: Frame) -> Frame:
        along = 1 - abs(1 - frame.t * self.speed % 2)
        step = 2 * math.pi * 1.8 * frame.t
        box = _square(
            frame, self.width / 2 + along * (1 - self.width), self.y + 0.008 * math.sin(step), self.width
        )
        height, width = self.bgra.shape[:2]
        side = max(height, width)
        sway = cv2.getRotationMatrix2D((width / 2, height / 2), 2 * math.sin(step / 2), 0.94)
        sway[:, 2] += ((side - width) / 2, (side - height) / 2)
        return paste(frame, np.asarray(cv2.warpAffine(self.bgra, sway, (side, side)), np.uint8), box)


@dataclass(frozen=True, slots=True)
class PastedFlame:
    """Burning from the start, or lit at `lit` seconds and growing from a third of its size in a second."""

    cutout: Cutout
    x: float
    y: float
    width: float
    lit: float = 0.0

    def area(self, frame: Frame) -> Box:
        return self.cutout.box(frame, self.x, self.y, self.width)

    def onto(self, frame: Frame) -> Frame:
        if frame.t < self.lit:
            return frame
        grown = min((1 + 2 * (frame.t - self.lit)) / 3, 1) if self.lit else 1
        base = self.y + self.area(frame).height * (1 - grown) * 0.4
        return paste(frame, self.cutout.at(frame.t), self.cutout.box(frame, self.x, base, self.width * grown))
