"""The yard with whatever burns or shines in it, and the cameras that look at it."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from edge.frame import Frame, Picture, resize
from edge.region import Box
from hw_sim.optics import Projection
from hw_sim.props import Prop
from hw_sim.yard import Yard

_NOISE_LEVELS = 4
_NOISE_SHIFTS = 100_003
_yard = functools.lru_cache(maxsize=2)(Yard)


class World:
    """Everything is far away, so both cameras see it from one point."""

    def __init__(self, seed: int = 0) -> None:
        self.yard = _yard(seed)
        self.daylight = 1.0  # 0 leaves only the props
        self.props: tuple[Prop, ...] = ()  # replaced, never changed, as cameras read it from other threads

    def add(self, prop: Prop) -> Prop:
        self.props += (prop,)
        return prop

    def remove(self, prop: Prop) -> None:
        self.props = tuple(other for other in self.props if other is not prop)


class SimCamera:
    """Its picture depends on the time alone. `view` must give the same object while the camera is still."""

    def __init__(self, world: World, view: Callable[[float], Projection]) -> None:
        self.view = view
        self.defocus = 0.0  # pixels
        self.stored_size: tuple[int, int] | None = (
            None  # the same view, squeezed into pixels that are not square
        )
        self.flags_pixel_aspect = False
        self._world = world
        self._backdrop: tuple[tuple[Projection, float], Picture] | None = None

    def render(self, t: float) -> Picture:
        view, daylight, backdrop = self.view(t), self._world.daylight, self._backdrop
        if backdrop is None or backdrop[0] != (view, daylight):
            lit = cv2.convertScaleAbs(self._world.yard.draw(view), alpha=daylight)
            backdrop = self._backdrop = (view, daylight), np.asarray(lit, np.uint8)
        picture = backdrop[1].copy()
        for prop in self._world.props:
            if prop.start <= t < prop.end:
                _paint(picture, view, prop, t - prop.start)
        if self.defocus:
            cv2.GaussianBlur(picture, (0, 0), self.defocus, dst=picture)
        shift = 3 * (round(t * 1000) * 7919 % _NOISE_SHIFTS)
        cv2.add(picture, _noise(picture.size)[shift : shift + picture.size].reshape(picture.shape), picture)
        return resize(picture, self.stored_size) if self.stored_size else picture

    def frame(self, t: float) -> Frame:
        frame, (width, height) = Frame.from_bgr(self.render(t), t), self.view(t).size
        return (
            replace(frame, pixel_aspect=width / height / frame.aspect) if self.flags_pixel_aspect else frame
        )

    def box_of(self, prop: Prop, t: float = 0.0) -> Box:
        view = self.view(t)
        corners = view.project(prop.corners()) / view.size
        return Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())


@functools.lru_cache(maxsize=4)
def _noise(values: int) -> Picture:
    grey = np.random.default_rng(0).integers(_NOISE_LEVELS, size=values // 3 + _NOISE_SHIFTS, dtype=np.uint8)
    return grey.repeat(3)


def _paint(picture: Picture, view: Projection, prop: Prop, t: float) -> None:
    if not view.faces(prop.corners(), math.radians(prop.width)).all():
        return
    corners = view.project(prop.corners())
    x0, y0 = np.maximum(np.floor(corners.min(axis=0)), 0).astype(int).tolist()
    x1, y1 = np.minimum(np.ceil(corners.max(axis=0)), view.size).astype(int).tolist()
    if x1 <= x0 or y1 <= y0:
        return
    width, height = (int(np.clip(math.dist(corners[0], corners[i]) + 0.5, 2, 480)) for i in (1, 3))
    own = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    flat, placed = (np.asarray(c - 0.5, np.float32) for c in (own, corners - (x0, y0)))
    warp = cv2.getPerspectiveTransform(flat, placed)
    layer = cv2.warpPerspective(prop.source.layer(t, (width, height)), warp, (x1 - x0, y1 - y0))
    behind = picture[y0:y1, x0:x1]
    behind[:] = np.clip(behind * (1 - layer[..., 3:]) + layer[..., :3], 0, 255)
