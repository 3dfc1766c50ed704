"""Fits the weights that read the backbone's description of a whole still. This needs no torch."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from edge.detect.still import VIEWS, describe_still
from edge.frame import Floats, Frame
from edge.learn.corpus import Still
from edge.learn.examples import ExampleKind, fit_reader, weighted
from edge.learn.takes import Take
from edge.learn.work import Arrays

_SHARES = {
    ExampleKind.CLEAR: 0.1,
    ExampleKind.PHOTO_CLEAR: 0.42,
    ExampleKind.FLAME: 0.08,
    ExampleKind.PHOTO_FLAME: 0.4,
}
_LABELS = slice(2, 40, 10)  # of a take's labelled frames: one in four seconds
_LEAST_FLAME = 0.002  # of a whole picture; less is a few pixels at the backbone's size


def describe_stills(models: Path, stills: Sequence[Still]) -> Arrays:
    kinds = {True: ExampleKind.PHOTO_FLAME, False: ExampleKind.PHOTO_CLEAR}
    return _describe(models, ((kinds[still.fire], Frame.from_bgr(still.picture(), 0)) for still in stills))


def describe_frames(models: Path, take: Take) -> Arrays:
    """Photographs of fire are close and dramatic. These show it as a surveillance camera does."""
    labelled = ((frame, truth) for frame, truth in take.play() if truth)
    examples = [
        (ExampleKind.CLEAR if truth.clear.all() else ExampleKind.FLAME, frame)
        for frame, truth in islice(labelled, _LABELS.start, _LABELS.stop, _LABELS.step)
        if truth.clear.all() or truth.flame.mean() > _LEAST_FLAME
    ]
    return _describe(models, examples)


def _describe(models: Path, examples: Iterable[tuple[ExampleKind, Frame]]) -> Arrays:
    described = [(kind, describe_still(frame, models)[0]) for kind, frame in examples]
    views = {name: np.array([views[name] for _, views in described], np.float32) for name in VIEWS}
    return {"kinds": np.array([kind for kind, _ in described], np.uint8), **views}


def fit_still_readers(samples: Iterable[tuple[str, Arrays]]) -> dict[str, Floats]:
    """From each scene's descriptions."""
    usable = [(scene, arrays) for scene, arrays in samples if len(arrays["kinds"])]
    kinds = [ExampleKind(kind) for _, arrays in usable for kind in arrays["kinds"]]
    weights = weighted(kinds, [scene for scene, arrays in usable for _ in arrays["kinds"]], _SHARES)
    flame = np.array([kind.flame for kind in kinds])
    return {
        name: fit_reader(np.concatenate([arrays[name] for _, arrays in usable]), flame, weights)
        for name in VIEWS
    }
