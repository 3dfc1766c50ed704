"""Fits the weights that read the describer, for crops and for whole stills. This needs no torch."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from edge.detect.networks import APPEARANCE_SIDE
from edge.detect.scrutiny import Describer
from edge.detect.still import VIEWS, describe_still
from edge.detect.store import load_arrays
from edge.frame import Floats, Frame, Picture
from edge.learn.corpus import Still
from edge.learn.examples import APPEARANCE_MIX, CLEAR, FLAME, PHOTO_CLEAR, PHOTO_FLAME, Examples
from edge.learn.renditions import Take, seeded
from edge.learn.work import Arrays

_MOST_CROPS = {PHOTO_CLEAR: 2500, PHOTO_FLAME: 2000}  # of each kind in one batch
_MOST_FROM_A_TAKE = 20
_FREEDOM = 25.0  # the inverse of the penalty on weights, for examples that weigh one in all
_FRAME_EVERY_S = 4.0
_LEAST_FLAME = 0.002  # of a whole picture; less is a few pixels at the describer's size


def describe_crops(models: Path, batch: Path) -> Arrays:
    """Some of the networks' examples, in colour and turned grey."""
    describer, stored, random = Describer(models), load_arrays(batch), seeded(batch.name)
    kinds, crops = stored["kinds"], stored["colours"]
    chosen = np.concatenate(
        [
            random.permutation(np.flatnonzero(kinds == kind))[: _MOST_CROPS.get(kind, _MOST_FROM_A_TAKE)]
            for kind in APPEARANCE_MIX
        ]
    )
    colour, grey = [], []
    for index, crop in enumerate(crops[chosen]):
        x, y = random.integers(0, len(crop) - APPEARANCE_SIDE, 2, endpoint=True)
        view = crop[y : y + APPEARANCE_SIDE, x : x + APPEARANCE_SIDE]
        colour.append(describer.crop(view))
        if index % 2 == 0:
            grey.append(
                describer.crop(np.dstack([cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)] * 3).astype(np.uint8))
            )
    return {"colour": _table(colour, kinds[chosen]), "monochrome": _table(grey, kinds[chosen][::2])}


def describe_photos(models: Path, stills: Sequence[Still]) -> Arrays:
    return _describe_whole(
        models, ((PHOTO_FLAME if s.fire else PHOTO_CLEAR, Frame.from_bgr(s.picture(), 0)) for s in stills)
    )


def describe_frames(models: Path, take: Take) -> Arrays:
    """Photographs of fire are close and dramatic. These show it as a surveillance camera does."""
    examples, due = [], 1.0
    for frame in take:
        if frame.t >= due:
            due, truth = frame.t + _FRAME_EVERY_S, take.truth()
            if truth.clear.all() or truth.flame.mean() > _LEAST_FLAME:
                examples.append((CLEAR if truth.clear.all() else FLAME, frame))
    return _describe_whole(models, examples)


def _describe_whole(models: Path, examples: Iterable[tuple[int, Frame]]) -> Arrays:
    described = [(kind, describe_still(frame, models)[0]) for kind, frame in examples]
    kinds = np.array([kind for kind, _ in described])
    return {name: _table([views[name] for _, views in described], kinds) for name in VIEWS}


def _table(descriptions: Sequence[Floats], kinds: Picture) -> Floats:
    """Each row is a description and then its kind."""
    return np.column_stack([descriptions, kinds]).astype(np.float32)


def fit_weights(examples: Examples) -> Floats:
    scaler = StandardScaler().fit(examples.pictures)
    model = LogisticRegression(C=_FREEDOM, max_iter=300)
    model.fit(scaler.transform(examples.pictures), examples.flame, examples.weights)
    weights = model.coef_[0] / scaler.scale_
    return np.append(weights, model.intercept_ - weights @ scaler.mean_).astype(np.float32)
