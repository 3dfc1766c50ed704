"""Specks of the wide picture that keep flickering: too small for the detector, but worth a closer look.

The detector judges patches of many pixels, in which a flame of five is lost. A glimmer is only a reason to
turn the zoom camera. The room never hears of it, unless the zoom picture shows fire.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge.frame import Floats, Frame, Picture
from edge.ptz.targets import GLIMMER, Look, Outcome, Target
from edge.region import Box

_INTERVAL = 0.2  # seconds between the frames compared
_CELL = 4  # pixels
_CHANGE = 10  # levels; above sensor noise
_MEMORY = 0.08  # the weight of each comparison, so about 2.5 s
_RESTLESS = 0.45  # the share of comparisons in which a glimmer changes
_LARGEST = 4  # cells across
_SURROUND = 4  # cells on each side, which must be calm
_BRIGHTER = 25  # levels of red above the surroundings
_MOST = 16

_LEAST_AGE = 3.0  # seconds, like the rest
_LOOK_EVERY = 30.0
_RETRY_AFTER = 120.0
_REMIND_EVERY = 5.0


class Glimmers:
    def __init__(self) -> None:
        self.found: dict[Box, float] = {}  # since when; the most flame-like first
        self._last: Frame | None = None
        self._unrest: Floats = np.zeros((0, 0), np.float32)
        self._due = -math.inf

    def due(self, now: float) -> bool:
        return now >= self._due

    def observe(self, frame: Frame | None, now: float) -> None:
        """None means that the camera is lost."""
        if frame is self._last:
            return
        last, self._last, self._due = self._last, frame, now + _INTERVAL
        if frame is None:
            self.found = {}
            return
        rows, columns = frame.height // _CELL, frame.width // _CELL
        if last is None or last.luma.shape != frame.luma.shape:
            self._unrest, self.found = np.zeros((rows, columns), np.float32), {}
            return
        # By day a flame may be no brighter than the ground, only redder.
        brightness = _most_change(frame.luma, last.luma, _CELL)[:rows, :columns]
        redness = _most_change(frame.chroma[1], last.chroma[1], _CELL // 2)[:rows, :columns]
        changed = (brightness > _CHANGE) | (redness > _CHANGE // 3)
        cv2.accumulateWeighted(changed.view(np.uint8), self._unrest, _MEMORY)
        self.found = {
            box: min((since for old, since in self.found.items() if old.shared_area(box)), default=now)
            for box in (self._specks(frame) if self._unrest.max() > _RESTLESS else ())
        }

    def _specks(self, frame: Frame) -> list[Box]:
        # Two levels, so that a speck which is resting for a moment still counts as one piece.
        _, _, stats, _ = cv2.connectedComponentsWithStats((self._unrest > _RESTLESS / 2).view(np.uint8))
        scored = []
        for x, y, width, height, _ in stats[1:][stats[1:, 2:4].max(axis=1) <= _LARGEST][:200].tolist():
            inner = np.s_[y : y + height, x : x + width]
            outer = np.s_[
                max(y - _SURROUND, 0) : y + height + _SURROUND, max(x - _SURROUND, 0) : x + width + _SURROUND
            ]
            own = self._unrest[inner]
            if own.max() < _RESTLESS or self._unrest[outer].sum() > 2 * own.sum():
                continue
            red, blue = _colours(frame, inner)
            around = [np.median(colour) for colour in _colours(frame, outer)]
            warmth = (red - blue).max() - (around[0] - around[1])
            if red.max() > around[0] + _BRIGHTER and warmth > 0:
                box = np.array([x, y, x + width, y + height]) * _CELL / ([frame.width, frame.height] * 2)
                scored.append((own.max() * warmth, Box(*box.tolist())))
        return [box for _, box in sorted(scored, reverse=True)[:_MOST]]


class GlimmerRota:
    """Real scenes glimmer here and there, so few get a look, and no place gets two in a row."""

    def __init__(self, rest_for: float) -> None:
        self._rest_for = rest_for
        self._resting: dict[Box, float] = {}
        self._promoted: list[Box] = []
        self._look_at = self._remind_at = -math.inf

    def choose(self, found: dict[Box, float], targets: Sequence[Target], now: float) -> Target | None:
        if now < self._look_at:
            return None
        self._resting = {box: until for box, until in self._resting.items() if until > now}
        for box, since in found.items():
            known = any(box.shared_area(target.box) for target in targets)
            rests = any(box.share_inside(place) > 0.5 for place in self._resting)
            if now >= since + _LEAST_AGE and not (known or rests):
                return Target(GLIMMER, box, fire=False)
        return None

    def record(self, look: Look, now: float) -> None:
        self._look_at = now + _LOOK_EVERY
        self._resting[look.box] = now + (
            self._rest_for if look.outcome is Outcome.DISMISSED else _RETRY_AFTER
        )
        if look.outcome is Outcome.PROMOTED:
            self._promoted = [*self._promoted[-_MOST:], look.box]

    def still_burning(self, found: dict[Box, float], targets: Sequence[Target], now: float) -> list[Look]:
        """The wide detector cannot see a fire that was found this way, and would soon take it to be out."""
        if now < self._remind_at:
            return []
        alarmed = [
            place for place in self._promoted if any(t.fire and t.box.shared_area(place) for t in targets)
        ]
        for place in alarmed:  # not masked, then: if it outlasts a reset it must alarm again soon
            self._resting.pop(place, None)
        flickering = [place for place in alarmed if any(box.shared_area(place) for box in found)]
        if flickering:  # a moment's rest must not cost a whole period
            self._remind_at = now + _REMIND_EVERY
        return [Look(GLIMMER, place, Outcome.PROMOTED, note="it still flickers") for place in flickering]


def _most_change(now: Picture, before: Picture, cell: int) -> Picture:
    spread = cv2.dilate(cv2.absdiff(now, before), np.ones((cell + 1, cell + 1), np.uint8))
    return np.asarray(spread[cell // 2 :: cell, cell // 2 :: cell], np.uint8)


def _colours(frame: Frame, cells: tuple[slice, slice]) -> tuple[Floats, Floats]:
    def cut(plane: Picture, scale: int) -> Picture:
        rows, columns = (slice(side.start * scale, side.stop * scale) for side in cells)
        return np.ascontiguousarray(plane[rows, columns])

    y, (u, v) = cut(frame.luma, _CELL), (cut(plane, _CELL // 2) for plane in frame.chroma)
    bgr = Frame((y, u, v), y.shape[1], frame.t, frame.colours).bgr().astype(np.float32)
    return bgr[..., 2], bgr[..., 0]
