"""Fits the weights of a look, on looks by verifiers that never met the scene."""

from collections import deque
from collections.abc import Iterator, Sequence, Set
from itertools import combinations, count
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from edge.detect import changes
from edge.detect.crops import Window
from edge.detect.fusion import weights_name
from edge.detect.looks import VERIFIERS, Look, Looker, Trail, outline
from edge.detect.proposer import Proposer
from edge.detect.scrutiny import PALETTES
from edge.detect.tracker import Track, Tracker
from edge.frame import Floats, Frame
from edge.learn.corpus import model_folder
from edge.learn.renditions import Take, Truth
from edge.learn.work import Arrays

_EVERY_S = 0.55
_STRONGEST = 3


def sample_looks(models: Path, take: Take) -> Arrays:
    """Rows of a Look and then its truth, for the take in colour and turned grey."""
    folder = model_folder(models, take.clip.fold)
    rows: dict[bool, list[tuple[float, ...]]] = {False: [], True: []}
    watchers, due = [_Watcher(folder, grey) for grey in rows], 0.6
    for frame in take:
        searched = [watcher.follow(frame) for watcher in watchers]
        if all(searched) and frame.t >= due:
            due, truth = frame.t + _EVERY_S, take.truth()
            for watcher in watchers:
                rows[watcher.proposer.monochrome] += watcher.looks(truth)
    return {
        PALETTES[monochrome]: np.array(table, np.float32).reshape(-1, len(Look._fields) + 1)
        for monochrome, table in rows.items()
    }


class _Watcher:
    def __init__(self, models: Path, grey: bool) -> None:
        self.proposer, self._looker, self._grey = Proposer(models), Looker(models), grey
        self._tracker, self._recent = Tracker(count()), deque[Frame](maxlen=changes.FRAMES)
        self._trails: dict[Track, Trail] = {}

    def follow(self, frame: Frame) -> bool:
        """Whether the frame was searched."""
        self._recent.append(frame.grey() if self._grey else frame)
        if (sightings := self.proposer.find(self._recent[-1])) is not None:
            tracks = self._tracker.update(sightings, frame.t)
            self._trails = {track: self._trails.get(track) or Trail() for track in tracks}
        return sightings is not None

    def looks(self, truth: Truth) -> Iterator[tuple[float, ...]]:
        frame = self._recent[-1]
        sighted = [track for track in self._trails if track.born < track.seen == frame.t]
        for track in sorted(sighted, key=lambda track: -track.sighting.score)[:_STRONGEST]:
            look = outline(track, self._trails[track], frame)
            if (flame := truth.of(Window.on(track.sighting, frame))) is not None:
                answers = {
                    name: self._looker.ask(name, track, self._recent, self.proposer.monochrome)
                    for name in VERIFIERS
                }
                yield *look._replace(**answers), flame


def fit_fusion(samples: Sequence[Arrays]) -> dict[str, Floats]:
    """Weights for colour and monochrome, with each set of verifiers left out: a look often stops early."""
    dropped = [set(names) for size in range(len(VERIFIERS) + 1) for names in combinations(VERIFIERS, size)]
    return {
        weights_name(monochrome, without): _fit([sample[palette] for sample in samples], without)
        for monochrome, palette in PALETTES.items()
        for without in dropped
    }


def _fit(tables: Sequence[Floats], without: Set[str]) -> Floats:
    rows = np.concatenate(tables)
    flame = rows[:, -1] > 0
    # Each take counts about once. Flame and not flame count the same, which gives a likelihood ratio.
    weights = np.concatenate([np.full(len(table), 1 / (len(table) + 10)) for table in tables])
    weights *= len(tables) / np.bincount(flame, weights)[flame.astype(int)]
    kept = np.array([name not in without for name in Look._fields])
    model = LogisticRegression().fit(rows[:, :-1] * kept, flame, weights)
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)
