"""Training footage: each clip as it is, and as many cameras would show it with flames and nuisances added."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edge.capture.video import read_video
from edge.detect.crops import CONTEXT, Window, cut
from edge.detect.store import load_arrays, save_arrays
from edge.frame import Frame, Picture
from edge.learn.camera.actors import StagedFlame, StagedSmoke
from edge.learn.camera.model import Actor, CameraModel
from edge.learn.camera.nuisances import NUISANCES, Size
from edge.learn.camera.signal import CASTS, captioned, record, tinted
from edge.learn.composite import Cutout
from edge.learn.corpus import Clip
from edge.learn.distortions import monochrome, shaken
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, WHOLE, FlameLabeller, envelope, pixel_slices
from edge.learn.playback import fitted, forward_and_back
from edge.learn.stock import Stock
from edge.learn.work import run_all
from edge.region import Box

_PLAIN_S, STAGED_S = {True: 16.0, False: 30.0}, 5.0  # by whether it burns; more of one scene teaches little
_STAGINGS = {True: 8, False: 4}
_LABEL_EVERY = 6  # frames
_MOST_PIXELS = 512 * 288


@dataclass(frozen=True, slots=True)
class Truth:
    """Pixels in neither mask are unknown."""

    flame: NDArray[np.bool_]
    clear: NDArray[np.bool_]
    extent: float  # the side of a square as large as the clip's own flame, in pixels

    def of(self, window: Window) -> bool | None:
        """Whether the window shows flame, or None if that is unclear.

        A scrap of a large fire is unclear: it is often only glow or smoke, and shows no flame's shape.
        """
        inner = window._replace(side=window.side / CONTEXT)
        shown = cut(self.flame.view(np.uint8), inner, 24).mean()
        if shown > 0.01 and shown * window.side**2 > 0.15 * self.extent**2:
            return True
        return False if cut(self.clear.view(np.uint8), window, 24).all() else None


class Take(NamedTuple):
    """One filming of one clip, with its labels on disk. Take 0 is the clip as it is."""

    clip: Clip
    number: int
    path: Path

    def burns(self) -> bool:
        return bool(load_arrays(self.path.with_suffix(".npz"))["masks"][:, 0].any())

    def play(self) -> Iterator[tuple[Frame, Truth | None]]:
        """Only some frames are labelled."""
        labels = load_arrays(self.path.with_suffix(".npz"))
        for index, frame in enumerate(read_video(self.path) if self.number else _source(self.clip)):
            row, between = divmod(index, _LABEL_EVERY)
            if between or row >= len(labels["extents"]):
                yield frame, None
            else:
                flame, clear = np.unpackbits(labels["masks"][row], -1, frame.width).view(bool)
                yield frame, Truth(flame, clear, float(labels["extents"][row]))


def seeded(*names: object) -> Generator:
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def film(takes: Sequence[Take], stock: Stock, labeller: FlameLabeller) -> None:
    """Write takes that are all of one clip."""
    clip = takes[0].clip
    source = list(_source(clip))
    for take in takes:
        random = seeded(clip.name, take.number)
        frames = _excerpt(random, clip, source) if take.number else source
        truths = [
            _truth(clip, labeller, frames[max(index + 1 - HALF_SECOND, 0) : index + 1])
            for index in range(0, len(frames), _LABEL_EVERY)
        ]
        frames = [replace(frame, t=frame.t - frames[0].t) for frame in frames]
        if take.number:
            filmed = _staged(random, frames, truths, stock, clip)
            record(filmed, take.path, int(random.integers(21, 35)))
        masks = np.packbits([(truth.flame, truth.clear) for truth in truths], -1)
        save_arrays(take.path.with_suffix(".npz"), masks=masks, extents=[truth.extent for truth in truths])


def _source(clip: Clip) -> Iterator[Frame]:
    start = max(clip.fire_intervals[0][0] - 1, 0) if clip.fire else 0.0
    return (frame for frame in analysed_frames(clip, start + _PLAIN_S[clip.fire]) if frame.t >= start)


def _excerpt(random: Generator, clip: Clip, source: Sequence[Frame]) -> list[Frame]:
    """A few seconds, smaller and perhaps slower. Flame is never played backwards."""
    first = source[0].t + random.uniform(0, max(source[-1].t - source[0].t - STAGED_S, 0))
    frames: Iterable[Frame] = (frame for frame in source if first <= frame.t <= first + STAGED_S)
    if not clip.fire and not clip.unsure_intervals:
        frames = (frame for frame, _ in forward_and_back(frames, first + STAGED_S))
    area = min(source[0].width * source[0].height, _MOST_PIXELS) * random.uniform(0.5, 1)
    shrink = random.choice([1, 1, 0.3]) if clip.fire else 1
    stride = random.choice([1, 1, 1, 1, 1, 2, 3]) if source[-1].t - source[0].t < 0.09 * len(source) else 1
    frames = list(takewhile(lambda frame: frame.t <= first + STAGED_S, frames))[::stride]
    return [fitted(frame, area * shrink) for frame in frames or source[:1]]


def _truth(clip: Clip, labeller: FlameLabeller, recent: Sequence[Frame]) -> Truth:
    frame = recent[-1]
    flame = np.zeros((frame.height, frame.width), bool)
    clear = np.full_like(flame, not clip.unsure(frame.t))
    if any(start - 0.5 <= frame.t <= end + 1 for start, end in clip.fire_intervals):
        near = clip.fire_box.padded(0.08, 0.08) if clip.fire_box else WHOLE
        clear[pixel_slices(Box(*np.clip(near, 0, 1)), frame.width, frame.height)] = False
    if clip.burning(frame.t) and not clip.unsure(frame.t):
        flame = labeller.mask(recent, clip.fire_box)
    return Truth(flame, clear, float(np.sqrt(flame.sum())))


def _staged(
    random: Generator, frames: Sequence[Frame], truths: Sequence[Truth], stock: Stock, clip: Clip
) -> Iterable[Frame]:
    """Flames that are pasted in are added to `truths`."""
    size, camera = (frames[0].width, frames[0].height), _any_camera(random)
    fire, flames, smokes = clip.fire, stock.flames(clip.fold), stock.smokes(clip.fold)
    actors: list[Actor] = []
    if fire:
        within = envelope([truth.flame for truth in truths])
    else:
        # Coats and tail lights get flame's brightness too, so that the treatment itself tells nothing.
        within = np.full(size[::-1], 255 * random.uniform() ** 4 * (random.uniform() < 0.4), np.uint8)
        for _ in range(random.choice([0, 1, 1, 2]) if flames else 0):
            actors.append(flame := _any_flame(random, flames, size, camera))
            for frame, truth in zip(frames[::_LABEL_EVERY], truths, strict=True):
                _label(flame, frame.t, truth)
    for _ in range(random.choice([0, 0, 1]) if fire else random.integers(4)):
        actors.append(NUISANCES[random.choice(6, p=[0.3, 0.2, 0.15, 0.1, 0.12, 0.13])](random, size))
    if smokes and random.uniform() < (0.2 if fire else 0.4):
        actors.append(_any_smoke(random, smokes, size, thin=fire))
    filmed: Iterable[Frame] = camera.film(frames, actors, within)
    if not camera.infrared and random.uniform() < 0.15:
        filmed = monochrome(filmed)
    if random.uniform() < (0.5 if camera.infrared else 0.25):
        gains = np.array(list(CASTS.values()))[random.integers(len(CASTS))] * random.uniform(0.95, 1.05, 3)
        filmed = tinted(filmed, tuple(gains ** random.uniform(0.3, 1.3 if camera.infrared else 0.8)))
    if random.uniform() < 0.1:
        filmed = shaken(filmed, random.uniform(0.3, 2), int(random.integers(1 << 30)))
    return captioned(filmed, int(random.integers(1 << 30))) if random.uniform() < 0.2 else filmed


def _any_camera(random: Generator) -> CameraModel:
    """Half are infrared, a quarter in colour at night, and a quarter by day."""
    kind, between = random.uniform(), random.uniform
    noise, smoothing = 6 * between() ** 2, between(0, 0.7)
    if kind > 0.75:
        return CameraModel(
            flame_gain=between() ** 3, lamp_gain=between() ** 3, noise=noise, smoothing=smoothing
        )
    return CameraModel(
        infrared=kind < 0.5,
        level=0.03 * 10 ** between(),
        reaction=between(0, 0.7),
        vignette=between(0, 0.8),
        flame_gain=2.5 * 45 ** between(),
        lamp_gain=0.2 * 30 ** between(),
        firelight=between(0, 3),
        bloom=0.015 * 25 ** between(),
        spill=0.008 * 4 ** between(),
        saturation=between(0.3, 1.1),
        white=min(between(0.85, 1.2), 1),
        noise=noise,
        smoothing=smoothing,
    )


def _any_flame(random: Generator, flames: Sequence[Cutout], size: Size, camera: CameraModel) -> StagedFlame:
    """Some lie across the picture's edge. One in eight is only a picture of a flame."""
    width, frozen = 6 * (0.3 * size[0] / 6) ** random.uniform(), random.uniform() < 0.125
    moving = random.uniform() < (0.8 if frozen else 0.05)
    across, down = random.normal(0, 0.3 * width, 2) * moving
    return StagedFlame(
        flames[int(random.integers(len(flames)))],
        random.uniform(0, size[0]),
        random.uniform(0.1, 1) * size[1],
        width,
        gain=1 + camera.flame_gain * random.uniform(0.5, 1.5) * (not frozen),
        firelight=random.uniform() * min(0.1 + camera.flame_gain / 4, 3) * (not frozen),
        start=random.uniform(0, 12),
        speed=0 if frozen else random.uniform(0.8, 1.25),
        mirrored=random.uniform() < 0.5,
        lit=random.uniform(0.5, 2) * (not frozen and random.uniform() < 0.25),
        drift=(across, down / 3),
    )


def _any_smoke(random: Generator, smokes: Sequence[Cutout], size: Size, thin: bool) -> StagedSmoke:
    warmth = random.uniform() * (random.uniform() < 0.4)
    rgb = np.array([1, 1 - 0.6 * warmth, 1 - 0.9 * warmth]) * 0.25 * (3 if thin else 12) ** random.uniform()
    x, y = random.uniform(0.25, 0.75, 2) * size
    return StagedSmoke(
        smokes[int(random.integers(len(smokes)))],
        x,
        y,
        size[0] * (random.uniform(0.8, 1.5) if thin else 0.12 * 10 ** random.uniform()),
        rgb.astype(np.float32),
        hides=random.uniform(0.4, 0.9),
        start=random.uniform(0, 12),
        speed=2.5 ** random.uniform(),
    )


def _label(flame: StagedFlame, t: float, truth: Truth) -> None:
    if not flame.speed or t < flame.lit:
        return
    bgra, x, y = flame.sprite(t)
    height, width = bgra.shape[:2]
    matrix = np.array([[1, 0, round(x - width / 2)], [0, 1, round(y - height / 2)]], float)
    alpha: Picture = np.asarray(cv2.warpAffine(bgra[..., 3], matrix, truth.flame.shape[::-1]), np.uint8)
    truth.flame[alpha > min(128, 0.6 * bgra[..., 3].max())] = True
    rows, columns = (
        slice(max(int(at - side), 0), max(int(at + side), 0)) for at, side in ((y, height), (x, width))
    )
    truth.clear[rows, columns] = False


def film_all(clips: Sequence[Clip], stock: Stock, labeller: FlameLabeller, folder: Path) -> list[Take]:
    folder.mkdir(parents=True, exist_ok=True)
    by_clip = [
        [Take(clip, number, folder / f"{index}-{number}.mp4") for number in range(1 + _STAGINGS[clip.fire])]
        for index, clip in enumerate(clips)
    ]
    missing = ([take for take in takes if not take.path.with_suffix(".npz").exists()] for takes in by_clip)
    run_all([partial(film, takes, stock, labeller) for takes in missing if takes], "takes")
    return [take for takes in by_clip for take in takes]
