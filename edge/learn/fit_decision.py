"""Fits the decision to whole takes, watched by models that never met the scene.

A take is judged as the unit would judge it, by its highest evidence: that of a fire should soon be high, and
that of a take without flame never.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from edge.detect.backbone import DESCRIPTION, Backbone, weigh
from edge.detect.evidence import MEMORIES_S, TERMS, TrackEvidence, TrackFeatures
from edge.detect.examiner import Examiner
from edge.detect.folder import ModelFiles
from edge.detect.proposer import Proposer
from edge.detect.tracker import Tracker
from edge.errors import FlamewatchError
from edge.frame import Floats, Frame
from edge.learn.corpus import Still, model_folder
from edge.learn.examples import fit_reader
from edge.learn.labels import FlameLabeller
from edge.learn.playback import forward_and_back
from edge.learn.takes import Take, Truth
from edge.learn.tubes import still_windows
from edge.learn.work import Arrays

_Table: TypeAlias = NDArray[np.float64]

_QUIET_S = 12.0  # a short take without flame is played forward and back, so that waiting wins nothing
_FIRE_FRAMES = 75
_PHOTO_STEP = 3
_PHOTO_SHARE = 0.3
_DEADLINES_S = {2.0: 0.25, 5.0: 0.75}  # from the first flame, and how much each counts
_UNSEEN = 0.03  # the share of flames that nothing could see, such as a small white one on white
_PENALTY = 1e-3  # on the squares of the weights
# Which way a term may count. Having appeared can only help, since the unit may start while a fire burns.
_SIGNS = {"for flame": 1, "against flame": 1, "appearance": 1, "forest": 1, "travel": -1, "periodicity": -1}
_SIGNS |= {"firelight": 1, "persistence": 1, "appeared": 1, "opinion": 1}


def sample_looks(models: Path, take: Take) -> Arrays:
    """A row for each look: its time, its track, whether it lay on flame, and its features. Descriptions
    start with the number of their look."""
    folder, burns = model_folder(models, take.clip.fold), take.burns()
    proposer, tracker = Proposer(folder), Tracker(count())
    examiner = Examiner(proposer, ModelFiles.of(folder))
    played: Iterator[tuple[Frame, Truth | None]]
    if burns:
        played = islice(take.play(), _FIRE_FRAMES)
    else:
        played = (
            (frame, None) for frame, _ in forward_and_back((frame for frame, _ in take.play()), _QUIET_S)
        )
    rows, descriptions, truth, lit = [], [], None, np.inf
    for frame, labelled in played:
        truth = labelled or truth
        lit = min(lit, frame.t) if labelled and labelled.flame.any() else lit
        if (proposals := proposer.find(frame)) is not None:
            for track, window, features, _, description, _ in examiner.examine(
                frame, tracker.update(proposals, frame.t)
            ):
                rows.append((frame.t, track.id, bool(truth and truth.of(window)), *features))
                if description is not None:
                    descriptions.append((len(rows) - 1, *description))
    table = np.array(rows, np.float32).reshape(-1, 3 + len(TrackFeatures._fields))
    quiet = not (burns or take.clip.fire or take.clip.unsure_intervals)
    described = np.array(descriptions, np.float32).reshape(-1, 1 + DESCRIPTION)
    return {"looks": table, "described": described, "lit": np.array(lit), "quiet": np.array(quiet)}


def describe_photos(backbone: Path, labeller: FlameLabeller, stills: Sequence[Still]) -> Arrays:
    """Stills show the backbone's reader many more fires, and things like fire, than the clips do."""
    describer, windows = Backbone(backbone), islice(still_windows(labeller, stills), 0, None, _PHOTO_STEP)
    rows = [(fire, *describer.describe_region(frame, window)) for fire, frame, window in windows]
    return {"photos": np.array(rows, np.float32).reshape(-1, 1 + DESCRIPTION)}


class _Bag(NamedTuple):
    """The evidence after each look of one take that counts."""

    means: _Table
    fire: bool
    deadline: float = np.inf


def fit_decision(folds: Mapping[int, Sequence[Arrays]]) -> dict[str, Floats]:
    """The reader of the backbone's descriptions, and the weights of the evidence. For the weights, each
    fold's descriptions are read by a reader fitted on the other folds."""

    def reader(without: int | None) -> Floats:
        return fit_window_reader([sample for fold in folds if fold != without for sample in folds[fold]])

    readers = {fold: reader(fold) for fold in folds}
    takes = [(sample, readers[fold]) for fold in folds for sample in folds[fold] if "looks" in sample]
    return {"reader": reader(None), "weights": _fit_weights([bag for take in takes for bag in _bags(*take)])}


def fit_window_reader(samples: Sequence[Arrays]) -> Floats:
    """A take weighs as the root of its number of descriptions."""
    tables, flame, weights, photo = [], [], [], []
    for sample in samples:
        if "photos" in sample:
            table, labels = sample["photos"], sample["photos"][:, 0] > 0
        else:
            labels = sample["looks"][sample["described"][:, 0].astype(int), 2] > 0
            table, labels = sample["described"][labels | sample["quiet"]], labels[labels | sample["quiet"]]
        tables.append(table[:, 1:])
        flame += labels.tolist()
        photo += ["photos" in sample] * len(labels)
        weights += [1 if "photos" in sample else (len(labels) + 1) ** -0.5] * len(labels)
    groups = 2 * np.array(photo, int) + flame
    evened = weights / np.bincount(groups, weights)[groups] * np.where(photo, _PHOTO_SHARE, 1 - _PHOTO_SHARE)
    return fit_reader(np.concatenate(tables), np.array(flame), evened)


def _fit_weights(bags: Sequence[_Bag]) -> Floats:
    """The penalty and the early deadline make the evidence modest, so it is then scaled without them."""
    signs = [_SIGNS.get(term, 0) for term in TERMS] * len(MEMORIES_S)
    fitted = _fit_peaks(bags, [term == "for flame" for term in TERMS] * len(MEMORIES_S), signs, _PENALTY)
    peaks = [
        bag._replace(means=np.array([[(bag.means @ fitted[:-1]).max()]]))
        for bag in bags
        if bag.deadline >= max(_DEADLINES_S)
    ]
    scale, offset = _fit_peaks(peaks, [1], [1], _PENALTY / 10)
    return np.append(scale * fitted[:-1], offset).astype(np.float32)


def _fit_peaks(bags: Sequence[_Bag], start: Sequence[float], signs: Sequence[int], penalty: float) -> _Table:
    """Takes with and without fire weigh the same in all. The last weight is a constant."""
    fire, weights = (
        np.array([bag.fire for bag in bags]),
        np.array([_DEADLINES_S.get(bag.deadline, 1) for bag in bags]),
    )
    if fire.all() or not fire.any():
        raise FlamewatchError("too little footage: it must show flames, and things that look like them")
    weights /= 2 * np.bincount(fire, weights)[fire.astype(int)]
    means = np.concatenate([bag.means for bag in bags])
    means = np.column_stack([means, np.ones(len(means))])
    starts = np.cumsum([0, *(len(bag.means) for bag in bags)])[:-1]
    owners = np.repeat(range(len(bags)), [len(bag.means) for bag in bags])

    def loss(fitted: _Table) -> tuple[float, _Table]:
        scores = means @ fitted
        peaks = np.maximum.reduceat(scores, starts)
        at_peak = np.zeros(len(bags), int)
        at_peak[owners[scores == peaks[owners]]] = np.flatnonzero(scores == peaks[owners])
        said = expit(peaks)
        likelihood = np.where(fire, _UNSEEN + (1 - _UNSEEN) * said, 1 - said + 1e-12)
        slopes = np.where(fire, _UNSEEN - 1, 1) * said * (1 - said) / likelihood
        shrunk = np.append(fitted[:-1], 0)
        total = -weights @ np.log(likelihood) + penalty * shrunk @ shrunk
        return total, (weights * slopes) @ means[at_peak] + 2 * penalty * shrunk

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (*signs, 0)]
    return np.asarray(minimize(loss, np.append(start, -2.0), jac=True, bounds=bounds).x)


def _bags(sample: Arrays, reader: Floats) -> list[_Bag]:
    looks, tracks = sample["looks"], defaultdict[float, TrackEvidence](TrackEvidence)
    opinions: dict[float, float] = {}
    described = {int(row[0]): weigh(reader, row[1:]) for row in sample["described"]}
    means = np.zeros((len(looks) + 1, len(MEMORIES_S) * len(TERMS)))  # the last row is no evidence at all
    for index, (t, track, _, *features) in enumerate(looks.tolist()):
        opinions[track] = described.get(index, opinions.get(track, 0.0))
        tracks[track].add(t, TrackFeatures(*features)._replace(opinion=opinions[track]))
        means[index] = tracks[track].means.ravel()
    if sample["quiet"]:
        return [_Bag(means, False)]
    in_time = {s: (looks[:, 2] > 0) & (looks[:, 0] <= sample["lit"] + s) for s in _DEADLINES_S}
    return [_Bag(means[:-1][chosen], True, deadline) for deadline, chosen in in_time.items() if chosen.any()]
