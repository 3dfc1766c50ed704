"""Training examples for the networks: a window's colour now, and its glow over the last frames."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.changes import FRAMES, SIDE
from edge.detect.crops import SMALLEST_WINDOW, Window, cut_colour, cut_glows
from edge.detect.networks import APPEARANCE_SIDE
from edge.detect.proposer import Proposer
from edge.detect.stages import Sighting
from edge.frame import Frame, resize
from edge.learn.composite import Cutout, paste
from edge.learn.corpus import Still, model_folder
from edge.learn.drawn import draw_light, sway
from edge.learn.examples import CALM, CLEAR, FLAME, LIGHT, MISTAKEN, PASTED, PHOTO_CLEAR, PHOTO_FLAME, PICTURE
from edge.learn.labels import FlameLabeller
from edge.learn.patches import draw
from edge.learn.renditions import Take, Truth, seeded
from edge.learn.work import Arrays
from edge.region import Box

SPARE = 1.25  # examples are cut this much wider than a network's view, to leave room for jitter
_COLOUR_SIDE, _GLOW_SIDE = round(APPEARANCE_SIDE * SPARE), round(SIDE * SPARE)
_EVERY_S = 0.36  # so every search of a fire, and every second one of a quiet clip
_MONOCHROME_SHARE = 0.25
_LONGEST_STRIDE = 3  # every third frame is what a camera at 5 fps gives
_VERY_LOOSE = 25  # the forest's faintest doubts make good hard negatives


class _Example(NamedTuple):
    kind: int
    frames: Sequence[Frame]
    window: Window


def sample_tubes(models: Path, take: Take) -> Arrays:
    """`models` holds forests that have not met the take, so their mistakes are the ones met in service."""
    random = seeded(take.clip.name, take.rendition.value, "tubes")
    colour, grey = (Proposer(model_folder(models, take.clip.fold), _VERY_LOOSE) for _ in range(2))
    recent: deque[Frame] = deque(maxlen=_LONGEST_STRIDE * FRAMES)
    kinds, colours, glows, due = [], [], [], 0.0
    for frame in take:
        recent.append(frame)
        in_colour, in_grey = colour.find(frame), grey.find(frame.grey())
        if in_colour is None or in_grey is None or len(recent) < FRAMES or frame.t < due:
            continue
        truth = take.truth()
        due = frame.t + _EVERY_S / (2 if take.clip.fire else 1)
        for kind, frames, window in _examples(
            random, take, _paced(random, recent), truth, (in_colour, in_grey)
        ):
            wide = window._replace(side=window.side * SPARE)
            kinds.append(kind)
            colours.append(cut_colour(frames[-1], wide, _COLOUR_SIDE))
            redness = random.uniform(0.5, 1.3) * (random.uniform() > _MONOCHROME_SHARE)
            glows.append(cut_glows(frames, wide, _GLOW_SIDE, redness))
    return {
        "kinds": np.array(kinds, np.uint8),
        "colours": np.array(colours, np.uint8).reshape(-1, _COLOUR_SIDE, _COLOUR_SIDE, 3),
        "glows": np.array(glows, np.uint8).reshape(-1, FRAMES, _GLOW_SIDE, _GLOW_SIDE),
    }


def _paced(random: np.random.Generator, recent: Sequence[Frame]) -> list[Frame]:
    """The frames of one look, at times as a slower camera would give them."""
    frames = list(recent)[:: -random.choice([1, 1, 1, 1, 2, _LONGEST_STRIDE])][:FRAMES][::-1]
    usable = len(frames) == FRAMES and frames[-1].t - frames[0].t < 0.22 * FRAMES
    return frames if usable else list(recent)[-FRAMES:]


def _examples(
    random: np.random.Generator,
    take: Take,
    frames: list[Frame],
    truth: Truth,
    sightings: Sequence[list[Sighting]],
) -> Iterator[_Example]:
    frame = frames[-1]
    windows = [
        (MISTAKEN, Window.on(found[index], frame))
        for found, most in zip(sightings, (4, 1), strict=True)
        for index in draw(random, np.array([sighting.score - 0.45 for sighting in found]) ** 2, most)
    ]
    change = cv2.absdiff(frame.luma, frames[-3].luma) * (frame.luma / np.float32(255)) ** 2 + 0.02
    windows += [(CLEAR, _window_at(random, change, 0.7 * frame.height))]
    if truth.flame.any():
        windows += [
            (CLEAR, _window_at(random, truth.flame, 5 * truth.extent, 1.3 * truth.extent)) for _ in range(2)
        ]
    for kind, window in windows:
        if (flame := truth.of(window)) is not None:
            yield _Example((FLAME if take.clip.fire else PASTED) if flame else kind, frames, window)
    for _ in range(3 * (not take.clip.fire and bool(take.cutouts))):
        window = windows[random.integers(len(windows))][1]
        if truth.of(window) is False:
            yield _staged(random, frames, window, take.cutouts[random.integers(len(take.cutouts))])


def _window_at(
    random: np.random.Generator, weights: NDArray[Any], largest: float, smallest: float = 0
) -> Window:
    coarse = weights[::2, ::2]
    totals = np.cumsum(coarse.ravel() + 1e-9, dtype=np.float64)
    row, column = divmod(int(np.searchsorted(totals, random.uniform(0, totals[-1]))), coarse.shape[1])
    smallest, largest = np.clip(
        [smallest, largest], SMALLEST_WINDOW, max(0.9 * min(weights.shape), SMALLEST_WINDOW)
    )
    return Window(2 * column, 2 * row, smallest * (largest / smallest) ** random.uniform() ** 0.6)


def _staged(random: np.random.Generator, frames: list[Frame], window: Window, cutout: Cutout) -> _Example:
    """A flame, a frozen flame or a lamp, all pasted alike, so that the pasting itself tells nothing."""
    kind, start = random.choice([PASTED, PASTED, CALM, PICTURE, LIGHT, LIGHT]), random.uniform(0, 3)
    now, times = frames[-1], [frame.t for frame in frames]
    if kind == LIGHT:
        pictures = draw_light(random, times)
    elif kind == CALM:
        pictures = sway(random, cutout.at(start), times)
    else:
        pictures = [cutout.at(start + t * (kind == PASTED)) for t in times]
    height, width = pictures[0].shape[:2]
    scale = window.side * 6 ** -(random.uniform() ** 1.5) / max(height, width)
    moving = random.uniform() < {PASTED: 0.15, CALM: 0.0, PICTURE: 0.7, LIGHT: 0.3}[kind]
    speed = random.normal(0, 0.4 * window.side / (times[-1] - times[0]), 2) * moving
    staged = []
    for frame, picture in zip(frames, pictures, strict=True):
        x, y = (np.array(window[:2]) + speed * (frame.t - now.t)) / (now.width, now.height)
        staged.append(
            paste(
                frame,
                picture,
                Box(x, y, x, y).padded(width * scale / now.width / 2, height * scale / now.height / 2),
            )
        )
    return _Example(kind, staged, window)


def sample_still_crops(labeller: FlameLabeller, stills: Sequence[Still]) -> Arrays:
    """Windows on the flames of fire pictures, and on whatever is most flame-coloured in the others."""
    kinds, colours = [], []
    for still in stills:
        random, picture = seeded(still.path.name), still.picture()
        for index in range(3 if still.fire else 5):
            scale = 1 if index == 0 else random.uniform(0.35, 1)
            small = resize(picture, (round(picture.shape[1] * scale), round(picture.shape[0] * scale)))
            packed = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(25, 95))])[1]
            frame = Frame.from_bgr(np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8), 0)
            if still.fire and not still.boxes:
                break
            if still.fire:
                box = still.boxes[
                    draw(random, np.array([box.area + 1e-6 for box in still.boxes]) ** 0.5, 1)[0]
                ]
                window = Window.on(Sighting(box, 1), frame)
                window = window._replace(side=window.side * random.uniform(0.85, 1.4))
            else:
                glow = (labeller.colour(small) / np.float32(255)) ** 2 + 0.1 * (
                    small[..., 2] / np.float32(255)
                ) ** 8
                window = _window_at(random, glow, min(small.shape[:2]))
            kinds.append(PHOTO_FLAME if still.fire else PHOTO_CLEAR)
            colours.append(cut_colour(frame, window._replace(side=window.side * SPARE), _COLOUR_SIDE))
    return {
        "kinds": np.array(kinds, np.uint8),
        "colours": np.array(colours, np.uint8).reshape(-1, _COLOUR_SIDE, _COLOUR_SIDE, 3),
    }
