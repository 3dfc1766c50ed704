"""Whether the picture is one in which a flame could be seen. Pure: frames in, faults out."""

import math
from collections import deque
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from edge.capture.tamper import TamperReference, edges
from edge.detect.colour import colourless
from edge.frame import Floats, Frame, Picture, resize

SAMPLE_S = 2.0
LONGEST_STEP_S = 2 * SAMPLE_S  # time without video says nothing of the picture
RAISE_AFTER_S = 20.0  # longer than a lorry takes to pass, or a slow camera to send a key frame
CLEAR_AFTER_S = 3.0
RENAME_AFTER_SAMPLES = 5  # without the fault that is raised, and with another
WIDTH = 320
TILES = 8

DARK_LEVEL = 20.0
UNLIT_LEVEL = 40.0
GLARE_SHARE = 0.7
FLAT_DETAIL = 1.5
SOFT_EDGES = 1.6
FROZEN_SHARE = 0.003  # a clock drawn on a frozen picture changes less of it than this
HABIT_S = 300.0
HABIT_SPELLS = 3  # of stillness within that time, each over by itself
LEAVE_MARGIN = 1.1


class Fault(StrEnum):
    DARK = "dark"
    GLARE = "glare"
    COVERED = "covered"
    DEFOCUSED = "defocused"
    TURNED = "turned"
    FROZEN = "frozen"
    MONOCHROME = "monochrome"


SYMPTOMS = {
    Fault.DARK: "is black",
    Fault.GLARE: "is washed out",
    Fault.COVERED: "shows nothing",
    Fault.DEFOCUSED: "is out of focus",
    Fault.TURNED: "shows a different view",
    Fault.FROZEN: "is frozen",
    Fault.MONOCHROME: "has no colour, so detection is weaker",
}


@dataclass(frozen=True, slots=True)
class PictureMeasures:
    """Edges are judged tile by tile, to outvote a caption, which stays sharp whatever the lens does."""

    brightest: float  # the level, 0 to 255, that all but the odd hot pixel stay under
    blown: float  # the share of the picture that is white
    detail: float  # the steepest edge in the busier tiles, in levels a pixel
    sharpness: float  # how much edges lose when blurred; 1 if they were blurred already

    @classmethod
    def of(cls, grey: Floats) -> "PictureMeasures":
        fine = _steepest_edges(grey)
        coarse = _steepest_edges(np.asarray(cv2.GaussianBlur(grey, (0, 0), 2), np.float32))
        busy = coarse >= FLAT_DETAIL
        sharpness = float(np.median(fine[busy] / coarse[busy])) if busy.any() else 1.0
        brightest, detail = np.quantile(grey[::2, ::2], 0.998), np.quantile(coarse, 0.85)
        return cls(float(brightest), float(np.mean(grey > 245)), float(detail), sharpness)

    def fault(self, margin: float) -> Fault | None:
        if self.brightest < DARK_LEVEL * margin:
            return Fault.DARK
        if self.blown > GLARE_SHARE / margin:
            return Fault.GLARE
        if self.detail < FLAT_DETAIL * margin:
            return Fault.COVERED
        return Fault.DEFOCUSED if self.sharpness - 1 < (SOFT_EDGES - 1) * margin else None


def _steepest_edges(grey: Floats) -> Floats:
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    rows, columns = (side // TILES for side in grey.shape)
    slopes = cv2.magnitude(across, down)[: rows * TILES, : columns * TILES]
    return np.asarray(slopes.reshape(TILES, rows, TILES, columns).max(axis=(1, 3)), np.float32)


def grey_levels(frame: Frame) -> Floats:
    size = (WIDTH, max(round(WIDTH * frame.height / frame.width), TILES))
    gain, _, _, _ = frame.colours.matrix()[0]
    black = 0 if frame.colours.full_range else 16
    return np.asarray(np.maximum(resize(frame.luma, size).astype(np.float32) - black, 0) * gain, np.float32)


class Stillness:
    """Sensor noise changes even a still scene, at the latest with each key frame."""

    def __init__(self) -> None:
        self._anchor: Picture | None = None
        self.still_s = 0.0
        self._t = -math.inf
        self._spells: deque[tuple[float, float]] = deque(maxlen=20)  # when each ended, and its length

    @property
    def doubtful(self) -> bool:
        """Still for longer than is this camera's habit, as between its key frames."""
        spells = sorted(length for ended, length in self._spells if self._t - ended < HABIT_S)
        habit = spells[-HABIT_SPELLS] if len(spells) >= HABIT_SPELLS else 0.0
        return self.still_s > habit + SAMPLE_S / 2

    def frozen(self, frame: Frame) -> bool:
        step = max(frame.width // WIDTH, 1)
        sample = frame.luma[::step, ::step]
        anchor, still_s = self._anchor, self.still_s
        self.still_s += min(frame.t - self._t, LONGEST_STEP_S)
        self._t = frame.t
        if anchor is None or anchor.shape != sample.shape or np.mean(anchor != sample) > FROZEN_SHARE:
            if still_s and still_s < RAISE_AFTER_S:
                self._spells.append((frame.t, still_s))
            self._anchor, self.still_s = sample.copy(), 0.0
        return self.still_s >= RAISE_AFTER_S


class _Latch:
    """On once a condition has mostly held for a while, and off once it has stayed away."""

    def __init__(self) -> None:
        self.on = False
        self._held_s = 0.0
        self._away_s = 0.0

    def update(self, holds: bool, elapsed: float) -> bool:
        self._held_s += elapsed if holds else 0.0
        self._away_s = 0.0 if holds else self._away_s + elapsed
        if self._away_s >= CLEAR_AFTER_S:
            self._held_s = 0.0
        self.on = self._held_s >= RAISE_AFTER_S
        return self.on


class PictureHealth:
    def __init__(self, reference: TamperReference | None = None, fixed: bool = True) -> None:
        """A camera that is not `fixed` turns and zooms, so neither a new view nor softness is a fault."""
        self._fixed = fixed
        self.reference = reference or TamperReference()
        self.faults: set[Fault] = set()
        self.clear = True  # false from the first doubtful picture, long before a fault is raised
        self._stillness = Stillness()
        self._spoilt = _Latch()
        self._spoilt_by = Fault.COVERED
        self._recent: deque[Fault | None] = deque(maxlen=RENAME_AFTER_SAMPLES)
        self._colourless = _Latch()
        self._t = -math.inf

    @property
    def blind(self) -> bool:
        return bool(self.faults - {Fault.MONOCHROME})

    @property
    def still(self) -> bool:
        """Perhaps frozen, long before that is raised."""
        return self._stillness.doubtful

    def relearn(self) -> None:
        self.reference = TamperReference()

    def due(self, t: float) -> bool:
        return t - self._t >= SAMPLE_S

    def observe(
        self, frame: Frame, colour_expected: bool = True, light_expected: bool = True, steered: bool = False
    ) -> None:
        elapsed, self._t = min(frame.t - self._t, LONGEST_STEP_S), frame.t
        grey = grey_levels(frame)
        # With the lights off nothing can be judged but the sensor's noise, which shows the camera alive.
        unlit = not light_expected and float(np.median(grey)) < UNLIT_LEVEL
        # Somebody who steers it may well point it at the sky or a blank wall.
        fault = None if unlit or (steered and not self._spoilt.on) else self._judge(grey)
        # One latch for all, so that a picture wavering between two faults is still reported, and once.
        self._recent.append(fault)
        if fault and not (self._spoilt.on and self._spoilt_by in self._recent):
            self._spoilt_by = fault
        spoilt = self._spoilt.update(fault is not None, elapsed)
        frozen = self._stillness.frozen(frame)
        no_colour = self._colourless.update(colour_expected and not unlit and colourless(frame), elapsed)
        faults = {self._spoilt_by} if spoilt else set()
        if faults <= {Fault.TURNED}:  # the other faults take away movement and colour themselves
            faults |= {Fault.FROZEN} if frozen else {Fault.MONOCHROME} if no_colour else set()
        self.faults = faults
        self.clear = not (fault or spoilt or frozen)

    def _judge(self, grey: Floats) -> Fault | None:
        fault = PictureMeasures.of(grey).fault(LEAVE_MARGIN if self._spoilt.on else 1.0)
        if not self._fixed:
            return None if fault is Fault.DEFOCUSED else fault
        if fault:
            return fault
        now = edges(grey)
        if self.reference.differs(now):
            return Fault.TURNED
        self.reference.learn(now)
        return None
