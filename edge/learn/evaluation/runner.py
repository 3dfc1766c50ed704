"""Plays each trial once, to all the detectors that are being compared, on every core."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from edge.capture.still import read_still
from edge.choices import Method, Sensitivity
from edge.detect.detector import Detector
from edge.detect.store import SHIPPED
from edge.errors import FlamewatchError
from edge.incident import Incidents
from edge.learn.corpus import Still, model_folder
from edge.learn.evaluation.measures import Score
from edge.learn.evaluation.trials import PLAIN, Trial
from edge.learn.work import spread

_STILLS_A_JOB = 200


class Variant(NamedTuple):
    method: Method
    chain: bool = True
    loose: bool = False

    @property
    def name(self) -> str:
        return self.method + " without chain" * (not self.chain) + " loose" * self.loose

    def ablations(self) -> list["Variant"]:
        return [self._replace(chain=False), self._replace(loose=True)] if self.method is Method.FOREST else []


class Result(NamedTuple):
    group: str
    variant: str
    name: str
    score: Score


class StillResult(NamedTuple):
    still: Still
    said_fire: bool


@dataclass(frozen=True, slots=True)
class Runner:
    methods: Sequence[Method]
    sensitivity: Sensitivity = Sensitivity.NORMAL
    models: Path = SHIPPED
    cross_fit: bool = False
    ablate: bool = False
    jobs: int = 1

    def folder(self, fold: int) -> Path:
        return model_folder(self.models, fold if self.cross_fit else None)

    def run(self, trials: Sequence[Trial]) -> tuple[list[Result], list[str]]:
        """The results, and a line for each clip that could not be read."""
        for fold in {trial.clip.fold for trial in trials} if self.cross_fit else {0}:
            for method in self.methods:  # before the fork, and so that a missing model stops the run at once
                self._detector(Variant(method), fold).warm_up()
        results: list[Result] = []
        failures = []
        for outcome in spread([partial(self._try, trial) for trial in trials], "clips", self.jobs):
            if isinstance(outcome, str):
                failures.append(outcome)
            else:
                results += outcome
        return results, list(dict.fromkeys(failures))

    def run_stills(self, stills: Sequence[Still]) -> list[StillResult]:
        folds = (
            [still for still in stills if still.source_fold == fold]
            for fold in {still.source_fold for still in stills}
        )
        batches = [
            fold[at : at + _STILLS_A_JOB] for fold in folds for at in range(0, len(fold), _STILLS_A_JOB)
        ]
        return list(
            chain.from_iterable(
                spread([partial(self._judge, batch) for batch in batches], "stills", self.jobs)
            )
        )

    def _detector(self, variant: Variant, fold: int) -> Detector:
        return Detector(
            variant.method, self.sensitivity, self.folder(fold), chain=variant.chain, loose=variant.loose
        )

    def _try(self, trial: Trial) -> list[Result] | str:
        try:
            return self._play(trial)
        except FlamewatchError as error:
            return f"{trial.clip.path}: {str(error).removeprefix(f'{trial.clip.path}: ')}"

    def _play(self, trial: Trial) -> list[Result]:
        variants = []
        for variant in map(Variant, self.methods):
            variants += [variant, *(variant.ablations() if self.ablate and trial.group == PLAIN else ())]
        frames = trial.play()
        first = next(frames)
        watchers = [
            (
                self._detector(variant, trial.clip.fold),
                Incidents(suspect_after=0),
                trial.blank_score(first[0]),
            )
            for variant in variants
        ]
        for frame, clip_t in chain([first], frames):
            for detector, incidents, score in watchers:
                began = time.process_time()
                regions = detector.observe(frame)
                notices = incidents.observe(regions, frame.t)
                score.cpu_s += time.process_time() - began
                score.peak = max(score.peak, float(detector.peak))
                score.add(clip_t, regions, notices, replayed=clip_t != frame.t)
            if trial.group != PLAIN and all(score.settled for *_, score in watchers):
                break
        for detector, _, score in watchers:
            score.monochrome = detector.monochrome
        return [
            Result(trial.group, variant.name, trial.name, score)
            for variant, (_, _, score) in zip(variants, watchers, strict=True)
        ]

    def _judge(self, stills: Sequence[Still]) -> list[StillResult]:
        detector = self._detector(Variant(Method.FUSED), stills[0].source_fold)
        return [
            StillResult(still, any(region.fire for region in detector.judge_still(read_still(still.path))))
            for still in stills
        ]
