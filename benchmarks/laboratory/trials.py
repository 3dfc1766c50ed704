"""How well each contender tells the burning flame from its moving picture, under one set of conditions."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

from benchmarks.laboratory.horn_schunck import coherence, horn_schunck
from benchmarks.laboratory.scenes import BACKGROUNDS, CANVAS, Conditions, Studio
from edge import Detector
from edge.detect.methods.flow_features import flow_features
from edge.detect.methods.optical_flow import mass
from edge.detect.methods.pictures import grey
from edge.frame import Floats, Picture

PAIRS = 16  # of frames, for each background and each kind of motion
PAIR_SPACING_S = 0.3
SHIFTS = np.array([1, 2, 3, 4, 6, 8, 11, 15, 20]) / CANVAS
FILM_S = 5.0
SETTLING_S = 2.0


class Features(NamedTuple):
    """Two numbers for each kind of motion (rigid, then fire), pair of frames and background."""

    omt_nsd: Floats
    horn_schunck: Floats


class Verdicts(NamedTuple):
    found: int  # backgrounds on which the flame raised an alarm
    fooled: int  # and on which its picture did
    right: float  # share of frames, after the first seconds


def matched_shift(conditions: Conditions) -> float:
    """The least shift that gives the picture the flame's transport energy, so that only direction differs."""

    def energy(before: list[Picture], after: list[Picture]) -> float:
        return float(
            np.mean([flow_features(mass(a), mass(b))[0] for a, b in zip(before, after, strict=True)])
        )

    studio, rigid, fire = Studio(conditions._replace(noise=0.0)), [], []
    for t in np.arange(3) * PAIR_SPACING_S:
        before = studio.close_ups(t)
        rigid.append([energy(before, studio.close_ups(t, shift)) for shift in SHIFTS])
        fire.append(energy(before, studio.close_ups(t + 1 / conditions.fps)))
    energies = np.mean(rigid, axis=0)  # they fall again once the shift outgrows the flame's texture
    return float(SHIFTS[np.argmax(energies >= min(float(np.mean(fire)), energies.max()))])


def measure_flows(conditions: Conditions, shift: float, pairs: int = PAIRS) -> Features:
    studio = Studio(conditions)
    features = Features(*np.zeros((2, 2, pairs, len(BACKGROUNDS), 2), np.float32))
    for pair in range(pairs):
        t = pair * PAIR_SPACING_S
        firsts = studio.close_ups(t)
        for kind, seconds in enumerate(
            (studio.close_ups(t, shift), studio.close_ups(t + 1 / conditions.fps))
        ):
            for background, (before, after) in enumerate(zip(firsts, seconds, strict=True)):
                features.omt_nsd[kind, pair, background] = flow_features(mass(before), mass(after))[2:]
                features.horn_schunck[kind, pair, background] = coherence(
                    horn_schunck(grey(before), grey(after))
                )
    return features


def separation(features: Floats) -> float:
    """The share of pairs on the right side of a line that was fitted on the other four backgrounds."""
    kinds, _, backgrounds = np.indices(features.shape[:3]).reshape(3, -1)
    line = LinearDiscriminantAnalysis()
    return float(
        cross_val_score(
            line, features.reshape(-1, 2), kinds, groups=backgrounds, cv=LeaveOneGroupOut()
        ).mean()
    )


def try_detector(conditions: Conditions, shift: float, models: Path | None) -> Verdicts:
    def watch(speed: float | None) -> tuple[int, float]:
        detectors = [Detector(models=models) for _ in BACKGROUNDS]
        alarmed = np.array(
            [
                [
                    any(r.fire for r in detector.process(view, t))
                    for detector, view in zip(detectors, views, strict=True)
                ]
                for t, views in Studio(conditions).film(FILM_S, speed)
            ]
        )
        return int(alarmed.any(axis=0).sum()), float(alarmed[round(SETTLING_S * conditions.fps) :].mean())

    (found, on_fire), (fooled, on_picture) = watch(None), watch(shift * conditions.fps)
    return Verdicts(found, fooled, (on_fire + 1 - on_picture) / 2)
