"""What is played to the detectors: each clip as it is, distorted, or with something pasted in."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice, takewhile
from pathlib import Path

import cv2
import numpy as np

from edge.capture.video import read_video
from edge.errors import FlamewatchError
from edge.frame import Frame, Picture, resize
from edge.learn import distortions
from edge.learn.camera.actors import StagedFlame
from edge.learn.composite import MARGINS, Cutout, cut_flame
from edge.learn.corpus import Clip, Overlay
from edge.learn.distortions import Distortion, compressed
from edge.learn.evaluation.measures import Score
from edge.learn.evaluation.props import Beacon, CarriedPicture, ChoppedLamp, PastedFlame, TrialProp
from edge.learn.evaluation.renditions import INFRARED, RENDITIONS, Renderer
from edge.learn.evaluation.stress import Stress
from edge.learn.labels import FlameLabeller, pixel_slices
from edge.learn.playback import TILE, forward_and_back, mosaic

PLAIN = "plain"
QUIET_S = 20.0
PASTED_FIRE_S = 10.0
IGNITION_S = 3.0
LAMP_HERTZ = (0.5, 10, 2, 5, 1, 7, 3)
BEACON_HERTZ = (2, 1, 3, 1.5)
SMALL_WIDTHS = (0.01, 0.003)
SMOKY = (Stress.SMOKE, Stress.STEAM)
CAMERA_1080P = {"b": "4M"}
_BRIGHTEST_BACKDROP = 150
_PATCH_PIXELS = 16  # a detector's box is whole patches, so it reaches this far past a tiny flame
DISTORTIONS: dict[Stress, Distortion] = {
    Stress.FIVE_FPS: distortions.five_fps,
    Stress.HALF_SIZE: distortions.half_size,
    Stress.COMPRESSION: distortions.compressed,
    Stress.NOISE: distortions.noisy,
    Stress.BRIGHTER: partial(distortions.exposed, stops=1),
    Stress.DARKER: partial(distortions.exposed, stops=-1),
    Stress.SHAKE: distortions.shaken,
    Stress.MONOCHROME: distortions.monochrome,
}


@dataclass(frozen=True, slots=True)
class Recorded:
    """A clip of the corpus. Quiet ones are played forward and back, so that waiting wins nothing."""

    group: str
    clip: Clip
    distort: Distortion | None = None
    footage: Path | None = None  # in place of the clip's own

    @property
    def name(self) -> str:
        return self.clip.name

    def play(self) -> Iterator[tuple[Frame, float]]:
        """Each frame, and the time that it is scored at."""
        frames = read_video(self.footage or self.clip.path)
        return forward_and_back(
            self.distort(frames) if self.distort else frames, 0 if self.clip.fire else QUIET_S
        )

    def blank_score(self, frame: Frame) -> Score:
        return Score(self.clip)


@dataclass(frozen=True, slots=True)
class Staged:
    """A quiet clip with a decoy, a real flame or both. With `tiles`, the backdrop is their 1080p mosaic."""

    group: str
    clip: Clip
    detail: str
    decoy: TrialProp | None = None
    flame: PastedFlame | None = None
    tiles: tuple[Path, ...] = ()
    night: bool = False

    @property
    def name(self) -> str:
        return f"{self.detail} on {self.clip.name}"

    def play(self) -> Iterator[tuple[Frame, float]]:
        seconds = self.flame.lit + PASTED_FIRE_S if self.flame else QUIET_S
        if self.tiles:
            frames = compressed(self._filmed(mosaic(self.tiles, seconds)), CAMERA_1080P)
        else:
            backdrop = (frame for frame, _ in forward_and_back(read_video(self.clip.path), seconds))
            frames = map(self._dressed, takewhile(lambda frame: frame.t <= seconds, backdrop))
        return ((frame, frame.t) for frame in frames)

    def blank_score(self, frame: Frame) -> Score:
        truth = replace(self.clip, unsure_intervals=())
        if self.flame:
            box = self.flame.area(frame).padded(_PATCH_PIXELS / frame.width, _PATCH_PIXELS / frame.height)
            truth = replace(truth, fire_intervals=((self.flame.lit, math.inf),), fire_box=box)
        return Score(truth, self.decoy.area(frame) if self.decoy else None)

    def _filmed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        if not (self.night and self.flame):
            return map(self._dressed, frames)
        cutout, x, y, width = self.flame.cutout, self.flame.x, self.flame.y, self.flame.width
        wide, high = (3 * side for side in TILE)
        flame = StagedFlame(
            cutout, x * wide, y * high, MARGINS * width * wide, INFRARED.flame_gain, firelight=1
        )
        return replace(INFRARED, spill=INFRARED.spill / 3).film(frames, [flame])

    def _dressed(self, frame: Frame) -> Frame:
        for prop in filter(None, (self.decoy, self.flame)):
            frame = prop.onto(frame)
        return frame


Trial = Recorded | Staged


def plan(
    clips: Sequence[Clip], overlays: Sequence[Overlay], stresses: Collection[Stress], tries: int, folder: Path
) -> list[Trial]:
    """Night renditions are filmed now, into `folder`."""
    if Stress.ALL in stresses:
        stresses = [
            stress for stress in Stress if stress is not Stress.ALL and (overlays or stress not in SMOKY)
        ]
    if any(stress in SMOKY for stress in stresses) and all(overlay.flame for overlay in overlays):
        raise FlamewatchError("the smoke and steam trials need a corpus with smoke in its overlays.jsonl")
    trials: list[Trial] = [Recorded(PLAIN, clip) for clip in clips]
    for stress in stresses:
        if stress in DISTORTIONS:
            trials += [Recorded(stress, clip, DISTORTIONS[stress]) for clip in clips if clip.real_time]
        elif stress in RENDITIONS:
            filmed = Renderer(overlays, folder).film(
                RENDITIONS[stress].night, [c for c in clips if c.real_time]
            )
            trials += [
                Recorded(stress, clip, RENDITIONS[stress].finish, path) for clip, path in filmed.items()
            ]
        elif stress is Stress.STEAM:
            smokes = [Clip(each.path, each.path.stem, each.fold) for each in overlays if not each.flame]
            trials += [
                Recorded(stress, clip, distort)
                for clip in smokes
                for distort in (None, distortions.monochrome)
            ]
    if staged := [stress for stress in stresses if stress not in {*DISTORTIONS, *RENDITIONS, Stress.STEAM}]:
        stages = _stages(clips, tries)
        trials += [trial for stress in staged for stage in stages for trial in stage.trials(stress)]
    return trials


@dataclass(frozen=True, slots=True)
class Stage:
    """The cast of one try. All of it is of one fold, so the models that score it have seen none of it."""

    number: int
    fire: Clip
    cutout: Cutout
    backdrops: tuple[Clip, ...]  # nine

    def trials(self, stress: Stress) -> Iterator[Staged]:
        backdrop, name = self.backdrops[0], self.cutout.name
        x, y, size = self._place()
        if stress is Stress.IGNITION:
            yield Staged(
                stress, backdrop, name, flame=PastedFlame(self.cutout, x, y, 0.06 * size, IGNITION_S)
            )
        elif stress is Stress.SMALL:
            tiles = tuple(clip.path for clip in self.backdrops)
            for width in SMALL_WIDTHS:  # in the first tile
                flame = PastedFlame(self.cutout, x / 3, y / 3, width)
                for night in (False, True):
                    group = f"{width:.1%} wide in 1080p" + " at night" * night
                    yield Staged(group, backdrop, name, flame=flame, tiles=tiles, night=night)
        else:
            detail, decoy = self._decoy(stress, x + math.copysign(0.22, 0.5 - x), y, size)
            yield Staged(stress, backdrop, detail, decoy)
            flame = PastedFlame(self.cutout, x, y, 0.06)
            yield Staged(f"{stress} and fire", backdrop, f"{detail} and {name}", decoy, flame)

    def _place(self) -> list[float]:
        """A random x, y and size, but not on white, where a pasted flame could not be seen at all."""
        luma = resize(next(read_video(self.backdrops[0].path)).luma, (16, 16))
        places: list[list[float]] = (
            np.random.default_rng(self.number).uniform((0.15, 0.2, 0.7), (0.85, 0.5, 1.4), (20, 3)).tolist()
        )
        return min(
            places, key=lambda place: max(luma[int(16 * place[1]), int(16 * place[0])], _BRIGHTEST_BACKDROP)
        )

    def _decoy(self, stress: Stress, x: float, y: float, size: float) -> tuple[str, TrialProp]:
        if stress is Stress.PICTURE:
            # In turn a photograph, and a frozen flame with no edge to give it away.
            kind, bgra = (
                ("frozen", self.cutout.at(1)) if self.number % 2 else ("photo of", _photograph(self.fire))
            )
            return f"{kind} {self.cutout.name}", CarriedPicture(bgra, 0.8, 0.17 * size, 0.15 / size**2)
        light, rates = (ChoppedLamp, LAMP_HERTZ) if stress is Stress.LAMP else (Beacon, BEACON_HERTZ)
        hertz = rates[self.number % len(rates)]
        return f"{hertz} Hz", light(hertz, x, y, 0.14 * size)


def _stages(clips: Sequence[Clip], tries: int) -> list[Stage]:
    steady = [clip for clip in clips if clip.fixed and clip.real_time and not clip.cuts]
    quiet = {
        clip.fold: [other for other in steady if other.fold == clip.fold and not other.fire]
        for clip in steady
    }
    labeller = FlameLabeller()
    cuts = ((clip, cut_flame(clip, labeller)) for clip in steady if clip.fire and quiet[clip.fold])
    flames = ((clip, cutout) for clip, cutout in cuts if cutout)
    stages = []
    for number, (fire, cutout) in enumerate(islice(cycle(flames), tries)):
        order = np.resize(np.random.default_rng(number).permutation(len(quiet[fire.fold])), 9)
        stages.append(Stage(number, fire, cutout, tuple(quiet[fire.fold][index] for index in order)))
    if not stages:
        raise FlamewatchError(
            "pasting needs a steady flame and a quiet clip from fixed cameras in the same fold"
        )
    return stages


def _photograph(fire: Clip) -> Picture:
    start = fire.fire_intervals[0][0]
    *_, frame = islice((frame for frame in read_video(fire.path) if frame.t >= start), 50)
    picture = frame.bgr()
    if fire.fire_box:
        picture = picture[pixel_slices(fire.fire_box, frame.width, frame.height)]
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA), np.uint8)
