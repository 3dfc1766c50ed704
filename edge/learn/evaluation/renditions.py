"""The night renditions: each clip as an infrared or overexposed camera would show it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.learn.camera.actors import StagedSmoke
from edge.learn.camera.model import Actor, CameraModel
from edge.learn.camera.nuisances import Headlights, Insects, Rain, Size, Torch
from edge.learn.camera.signal import CASTS, captioned, record, tinted
from edge.learn.corpus import Clip, Overlay
from edge.learn.distortions import Distortion
from edge.learn.evaluation.stress import Stress
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, WHOLE, FlameLabeller, envelope
from edge.learn.playback import fitted
from edge.learn.stock import Stock
from edge.learn.takes import seeded
from edge.learn.work import spread

SECONDS = 20.0  # of a clip, after its first flame
_MOST_PIXELS = 640 * 360
_CRF = 27

INFRARED = CameraModel(
    infrared=True, level=0.08, reaction=0.4, vignette=0.5, flame_gain=15, lamp_gain=1.5, firelight=1.5,
    bloom=0.08, spill=0.015, noise=3, smoothing=0.4,
)  # fmt: skip
BURNT_OUT = CameraModel(
    level=0.06, reaction=0.4, flame_gain=60, lamp_gain=3, firelight=1.5, bloom=0.15, spill=0.02,
    saturation=0.6, white=0.92, noise=3, smoothing=0.4,
)  # fmt: skip


class Night(NamedTuple):
    camera: CameraModel = INFRARED
    nuisances: tuple[Callable[[Generator, Size], Actor], ...] = ()
    smoke: bool = False


class Rendition(NamedTuple):
    night: Night = Night()
    finish: Distortion | None = None  # after decoding, so that several share one filming


RENDITIONS = {
    Stress.INFRARED: Rendition(),
    **{Stress(name): Rendition(finish=partial(tinted, gains=gains)) for name, gains in CASTS.items()},
    Stress.CAPTIONS: Rendition(finish=captioned),
    Stress.RAIN: Rendition(Night(nuisances=(Rain, Insects))),
    Stress.HEADLIGHTS: Rendition(Night(nuisances=(Headlights, Torch))),
    Stress.BURNT_OUT: Rendition(Night(BURNT_OUT)),
    Stress.SMOKE: Rendition(Night(smoke=True)),
}


@dataclass(frozen=True, slots=True)
class Renderer:
    overlays: Sequence[Overlay]
    folder: Path

    def film(self, night: Night, clips: Sequence[Clip]) -> dict[Clip, Path]:
        """What is already in the folder is used again. A clip that cannot be read is left out."""
        self.folder.mkdir(parents=True, exist_ok=True)
        smokes = [overlay for overlay in self.overlays if night.smoke and not overlay.flame]
        stock = Stock([], smokes, FlameLabeller(), self.folder / f"smoke-{_digest(smokes)}")
        paths = {clip: self.folder / f"{clip.name}-{_digest((clip, night))}.mp4" for clip in clips}
        calls = [
            partial(_film, night, stock, clip, path) for clip, path in paths.items() if not path.exists()
        ]
        list(spread(calls, "filming"))
        return {clip: path for clip, path in paths.items() if path.exists()}


def _digest(thing: object) -> str:
    return hashlib.sha256(repr(thing).encode()).hexdigest()[:12]


def _film(night: Night, stock: Stock, clip: Clip, path: Path) -> None:
    until = SECONDS + min((start for start, _ in clip.fire_intervals), default=0)
    try:
        frames = [fitted(frame, _MOST_PIXELS) for frame in analysed_frames(clip, until)]
    except FlamewatchError:
        return  # the plain trial reports it
    record(filmed_at_night(night, stock, clip, frames), path, _CRF)


def filmed_at_night(
    night: Night, stock: Stock, clip: Clip, frames: Sequence[Frame], flames: Sequence[Actor] = ()
) -> Iterator[Frame]:
    random, size, labeller = seeded(clip.name, "night"), (frames[0].width, frames[0].height), FlameLabeller()
    masks = [
        labeller.mask(frames[max(at - HALF_SECOND, 0) : at + 1], clip.fire_box)
        for at in range(0, len(frames), 2 * HALF_SECOND)
        if clip.burning(frames[at].t)
    ]
    actors = [*flames, *(nuisance(random, size) for nuisance in night.nuisances)]
    if night.smoke:
        if not (smokes := stock.smokes(clip.fold)):
            raise FlamewatchError(f"the smoke trial needs smoke of fold {clip.fold} in overlays.jsonl")
        x, y = np.multiply((clip.fire_box or WHOLE).centre, size)
        grey = np.full(3, 0.6, np.float32)
        actors.append(StagedSmoke(smokes[random.integers(len(smokes))], x, y, size[0], grey, 0.85, start=3))
    return night.camera.film(frames, actors, envelope(masks) if masks else None)
