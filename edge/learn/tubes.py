"""Training examples for the verifier: windows over a few frames of the takes, and on the stills."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edge.detect.changes import FRAMES, SIDE
from edge.detect.colour import Cast
from edge.detect.crops import SMALLEST_WINDOW, Tube, Window, cut_tube
from edge.detect.proposer import Proposer
from edge.detect.stages import Proposal
from edge.frame import Frame, resize
from edge.learn.corpus import Still, model_folder
from edge.learn.examples import ExampleKind
from edge.learn.labels import FlameLabeller
from edge.learn.patches import draw
from edge.learn.takes import Take, Truth, seeded
from edge.learn.work import Arrays

STORED_SIDE = 48  # examples are cut wider than the verifier's view, to leave room for jitter
_LONGEST_STRIDE = 3  # every third frame is what a camera at 5 fps gives
_VERY_LOOSE = 40  # the forest's faintest doubts make good hard negatives
_PROPOSALS = 5  # of each labelled frame
# Levels, by whether the take is staged. Flame that glare or smoke hides would teach that anything is flame.
_LEAST_FLICKER, _LIVELIEST = {False: 3.0, True: 7.0}, 16


def sample_tubes(models: Path, take: Take) -> Arrays:
    """`models` holds a forest that has not met the take, so its mistakes are the ones met in service."""
    random = seeded(take.clip.name, take.number, "tubes")
    proposer = Proposer(model_folder(models, take.clip.fold), _VERY_LOOSE)
    recent: deque[Frame] = deque(maxlen=_LONGEST_STRIDE * FRAMES)
    proposals: list[Proposal] = []
    examples = []
    for frame, truth in take.play():
        proposals = proposals if (found := proposer.find(frame)) is None else found
        recent.append(frame)
        if truth is None or len(recent) < FRAMES:
            continue
        frames = list(recent)[-FRAMES:] if take.number else _paced(random, recent)
        for window in _windows(random, frames, truth, proposals):
            # Around a real fire, too much of what is labelled clear is lit smoke or a missed tongue.
            if (flame := truth.of(window)) or (flame is not None and not take.clip.fire):
                tube = _cut(frames, proposer.cast, window)
                if not flame or _flicker(tube) >= _LEAST_FLICKER[bool(take.number)]:
                    examples.append((_kind(take, flame), tube))
    return _packed(examples, FRAMES)


def _flicker(tube: Tube) -> float:
    """The mean change a frame of the liveliest pixels in the middle."""
    edge = STORED_SIDE // 6
    glow = tube.luma.astype(np.int16) + tube.red.repeat(2, 1).repeat(2, 2)
    changes = np.abs(np.diff(glow[:, edge:-edge, edge:-edge], axis=0)).mean(0)
    return float(np.sort(changes, axis=None)[-_LIVELIEST:].mean())


def _kind(take: Take, flame: bool) -> ExampleKind:
    if not take.number:
        return ExampleKind.FLAME if flame else ExampleKind.CLEAR
    return (
        ExampleKind.STAGED_CLEAR
        if not flame
        else ExampleKind.STAGED_FLAME
        if take.clip.fire
        else ExampleKind.PASTED_FLAME
    )


def _cut(frames: Sequence[Frame], cast: Cast, window: Window) -> Tube:
    return cut_tube(frames, cast, window._replace(side=window.side * STORED_SIDE / SIDE), STORED_SIDE)


def _packed(examples: Sequence[tuple[ExampleKind, Tube]], frames: int) -> Arrays:
    half, tubes = STORED_SIDE // 2, [tube for _, tube in examples]
    return {
        "kinds": np.array([kind for kind, _ in examples], np.uint8),
        "luma": np.array([tube.luma for tube in tubes], np.uint8).reshape(-1, frames, 2 * half, 2 * half),
        "red": np.array([tube.red for tube in tubes], np.uint8).reshape(-1, frames, half, half),
        "blue": np.array([tube.blue for tube in tubes], np.uint8).reshape(-1, half, half),
        "settings": np.array([(*tube.cast, tube.step) for tube in tubes], np.float32).reshape(-1, 3),
    }


def unpacked(arrays: Arrays) -> Iterator[tuple[ExampleKind, Tube]]:
    columns = (arrays[name] for name in ("kinds", "luma", "red", "blue"))
    for kind, luma, red, blue, (u, v, step) in zip(*columns, arrays["settings"].tolist(), strict=True):
        yield ExampleKind(kind), Tube(luma, red, blue, Cast(u, v), step)


def _paced(random: Generator, recent: Sequence[Frame]) -> list[Frame]:
    """The frames of one look, at times as a slower camera would give them."""
    frames = list(recent)[:: -random.choice([1, 1, 1, 1, 1, 2, _LONGEST_STRIDE])][:FRAMES][::-1]
    usable = len(frames) == FRAMES and frames[-1].t - frames[0].t < 0.22 * FRAMES
    return frames if usable else list(recent)[-FRAMES:]


def _windows(
    random: Generator, frames: Sequence[Frame], truth: Truth, proposals: Sequence[Proposal]
) -> Iterator[Window]:
    """Some of what the forest proposes, and some of what it may have missed."""
    frame = frames[-1]
    for index in draw(random, np.array([proposal.score - 0.45 for proposal in proposals]) ** 2, _PROPOSALS):
        yield Window.on(proposals[index], frame)
    if random.uniform() < 0.5:
        now, before = frame.luma[::4, ::4], frames[-3].luma[::4, ::4]
        change = cv2.absdiff(now, before) * (now / np.float32(255)) ** 2 + 0.02
        yield _window_at(random, change, 4, 0.7 * frame.height)
    if truth.flame.any():
        extent = np.sqrt(truth.flame.sum())
        yield _window_at(random, truth.flame[::2, ::2], 2, 4 * extent, 1.3 * extent)


def _window_at(
    random: Generator, weights: NDArray[Any], step: int, largest: float, smallest: float = 0
) -> Window:
    """`weights` has one value for every `step` pixels."""
    totals = np.cumsum(weights.ravel() + 1e-9, dtype=np.float64)
    row, column = divmod(int(np.searchsorted(totals, random.uniform(0, totals[-1]))), weights.shape[1])
    most = max(0.9 * step * min(weights.shape), SMALLEST_WINDOW)
    smallest, largest = np.clip([smallest, largest], SMALLEST_WINDOW, most)
    return Window(step * column, step * row, smallest * (largest / smallest) ** random.uniform() ** 0.6)


def sample_still_crops(labeller: FlameLabeller, stills: Sequence[Still]) -> Arrays:
    examples = []
    for fire, frame, window in still_windows(labeller, stills):
        kind, cast = ExampleKind.PHOTO_FLAME if fire else ExampleKind.PHOTO_CLEAR, Cast.of(frame)
        examples.append((kind, _cut([frame], cast, window)))
    return _packed(examples, 1)


def still_windows(labeller: FlameLabeller, stills: Sequence[Still]) -> Iterator[tuple[bool, Frame, Window]]:
    """Windows on the flames of fire pictures, and on whatever is most flame-coloured in the others."""
    for still in stills:
        if still.fire and not still.boxes:
            continue
        random, picture = seeded(still.path.name), still.picture()
        for index in range(3 if still.fire else 5):
            scale = 1 if index == 0 else random.uniform(0.35, 1)
            small = resize(picture, (round(picture.shape[1] * scale), round(picture.shape[0] * scale)))
            packed = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(25, 95))])[1]
            frame = Frame.from_bgr(np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8), 0)
            if still.fire:
                areas = np.array([box.area + 1e-6 for box in still.boxes])
                window = Window.on(Proposal(still.boxes[draw(random, areas**0.5, 1)[0]], 1), frame)
                window = window._replace(side=window.side * random.uniform(0.85, 1.4))
            else:
                coarse = small[::2, ::2]
                glow = (labeller.colour(coarse) / 255) ** 2 + 0.1 * (coarse[..., 2] / 255) ** 8
                window = _window_at(random, glow, 2, min(small.shape[:2]))
            yield still.fire, frame, window
