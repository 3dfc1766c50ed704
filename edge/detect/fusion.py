"""The default judge: it looks at each tracked region now and then, and weighs the looks over time."""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edge.choices import Sensitivity
from edge.detect.looks import Look, Looker, Trail
from edge.detect.networks import MOTION_FRAMES, probability
from edge.detect.proposer import PatchForest
from edge.detect.scrutiny import PALETTES, weigh
from edge.detect.store import load_arrays, shared
from edge.detect.tracker import Track
from edge.frame import Frame
from edge.region import Region, Verdict

FUSION_FILE = "fusion.npz"
VERIFIERS = ("appearance", "motion", "scrutiny")

# Evidence is a running mean of the looks' log-odds that starts from doubt. Strong looks carry it over the
# alarm line in a second; weak ones take several, or never do. All chosen on folds 0–2.
DOUBT = -2.0
MEMORY_S = 1.2
ALARM = {Sensitivity.LOW: 2.8, Sensitivity.NORMAL: 1.8, Sensitivity.HIGH: 0.9}
# Under the alarm line. A speck can never show much, and a suspect is what gets it a zoomed look.
_SUSPECT_BELOW, _SPECK_SUSPECT_BELOW = 2.0, 2.7
_SPECK_S = 2.5  # how long it must stay first, or the head would chase every tail light
_RELEASE_BELOW = 3.3  # a fire stays one until its evidence falls this far under the line
_WORTH_SCRUTINY = -0.5  # the log-odds of a glance
_OPINION_S = {False: 0.5, True: 3.0}  # how long a second opinion stands: in doubt, and for a plain fire
_ROOTED = 0.2  # less travel than this is staying in one place
_LONGEST_STEP_S = 0.4  # one look never counts for longer, however late it comes
_LEAST_FRAMES = 4
_LOOKS_A_SECOND = 30  # the most, however busy the scene


def weights_name(monochrome: bool, without: Set[str]) -> str:
    return "_without_".join([PALETTES[monochrome], *sorted(without)])


@dataclass(slots=True)
class _Case:
    """What is known of one track."""

    due: float
    looked: float = -math.inf
    evidence: float = DOUBT
    scrutinised: float = -math.inf
    scrutiny: float = 0.0
    verdict: Verdict | None = None
    reasons: tuple[str, ...] = ()
    mean: Look | None = None
    trail: Trail = field(default_factory=Trail)


class Fusion:
    history = MOTION_FRAMES

    def __init__(
        self, forest: PatchForest, models: Path, sensitivity: Sensitivity, without: str | None = None
    ) -> None:
        self._forest, self._looker, self._alarm = forest, Looker(models), ALARM[sensitivity]
        self._weights = shared(load_arrays, models / FUSION_FILE)
        self._without = {without} if without else set()
        self._cases: dict[Track, _Case] = {}

    def judge(self, tracks: Sequence[Track], recent: Sequence[Frame]) -> list[Region]:
        now = recent[-1].t
        self._cases = {track: self._cases.get(track) or _Case(due=now) for track in tracks}
        self._drop_scraps(now)
        if len(recent) >= _LEAST_FRAMES:
            for track in self._most_urgent(now, now - recent[-2].t):
                self._weigh(track, *self._look(track, recent), now)
        return [
            Region(track.id, track.sighting.box, case.verdict, track.standing, case.reasons)
            for track, case in self._cases.items()
            if case.verdict
        ]

    def _drop_scraps(self, now: float) -> None:
        """A track inside a fire that is in plain sight is a piece of it, and not worth a look of its own."""
        fires = [t for t, case in self._cases.items() if case.verdict is Verdict.FIRE and t.seen == now]
        for fire in fires:
            if fire in self._cases:
                box = fire.sighting.box
                for track in [
                    t for t in self._cases if t is not fire and t.sighting.box.share_inside(box) > 0.8
                ]:
                    track.held, track.standing = False, 0.0
                    del self._cases[track]

    def _most_urgent(self, now: float, step: float) -> list[Track]:
        # A fire or suspect is looked at even when the forest loses it, as it may a calm flame.
        due = [
            (track.sighting.score + track.standing + (now - case.due) / 4, track.id, track)
            for track, case in self._cases.items()
            if now >= case.due and (case.verdict or track.born < track.seen == now)
        ]
        return [track for *_, track in sorted(due, reverse=True)[: max(1, round(_LOOKS_A_SECOND * step))]]

    def _look(self, track: Track, recent: Sequence[Frame]) -> tuple[Look, float]:
        """A glance, and the second opinion if the glance would lead towards an alarm."""
        case, frame = self._cases[track], recent[-1]
        burning = case.verdict is Verdict.FIRE
        look, unasked = self._looker.glance(track, case.trail, recent), {"scrutiny", *self._without}
        promising = self._log_odds(look, unasked) > _WORTH_SCRUTINY
        if "scrutiny" not in self._without and (burning or promising):
            if frame.t - case.scrutinised >= _OPINION_S[burning and promising]:
                case.scrutiny = self._looker.scrutinise(track, frame, self._forest.monochrome)
                case.scrutinised = frame.t
            look, unasked = look._replace(scrutiny=case.scrutiny), self._without
        log_odds = self._log_odds(look, unasked)
        if burning:  # a fire that has grown into one white glare stops flickering, and is no less a fire
            log_odds = max(log_odds, self._log_odds(look, {"motion", *unasked}))
        return look, log_odds

    def _log_odds(self, look: Look, without: Set[str]) -> float:
        log_odds = weigh(self._weights[weights_name(self._forest.monochrome, without)], look)
        return log_odds if "motion" in without else min(log_odds, _most_for_motion(look))

    def _weigh(self, track: Track, look: Look, log_odds: float, now: float) -> None:
        case = self._cases[track]
        share = 1 - math.exp(-min(now - case.looked, _LONGEST_STEP_S) / MEMORY_S)
        case.evidence += share * (log_odds - case.evidence)
        case.mean = Look(
            *(old + share * (new - old) for old, new in zip(case.mean or look, look, strict=True))
        )
        margin = case.evidence - self._alarm
        if margin >= 0 or (case.verdict is Verdict.FIRE and margin > -_RELEASE_BELOW):
            case.verdict = Verdict.FIRE
        else:
            speck = look.size == 0 and case.mean.travel < _ROOTED and now - track.born > _SPECK_S
            below = (_SPECK_SUSPECT_BELOW if speck else _SUSPECT_BELOW) + 0.5 * bool(case.verdict)
            case.verdict = Verdict.SUSPECT if margin > -below else None
        case.reasons = _reasons(case.mean, now - track.born) if case.verdict else ()
        case.looked, case.due = now, now + _pause(case, log_odds)
        track.standing, track.held = probability(margin), case.verdict is not None


def _most_for_motion(look: Look) -> float:
    """However like flame a poster or a lamp looks, it counts for little unless it also moves like flame.

    What stays in one place is allowed more, as a calm flame barely flickers.
    """
    return 1.5 * look.motion + 2.2 + 2 * max(0, 1 - look.travel / _ROOTED)


def _pause(case: _Case, log_odds: float) -> float:
    """Looks cost heat, so they go where the verdict is open."""
    if case.verdict is Verdict.FIRE:
        return 0.7 if log_odds > 0 else 0.3
    return float(np.interp(max(log_odds, case.evidence - 1), [-5, -1], [1.2, 0.19]))


def _reasons(mean: Look, seconds: float) -> tuple[str, ...]:
    def grade(log_odds: float, *words: str) -> str:
        return f"{words[(log_odds < 1.5) + (log_odds < -0.5)]} ({probability(log_odds):.0%})"

    looks = (mean.appearance + mean.scrutiny) / 2
    place = "has stayed in one place" if mean.travel < _ROOTED else "has been moving or spreading"
    return (
        grade(looks, "looks like flame", "looks somewhat like flame", "is hard to make out"),
        grade(mean.motion, "flickers and changes shape like flame", "flickers somewhat", "flickers little"),
        f"{place} for {seconds:.1f} s",
    )
