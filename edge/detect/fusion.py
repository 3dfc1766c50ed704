"""The default judge: it looks at each tracked region now and then, and weighs the looks over time."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from edge.choices import Sensitivity
from edge.detect import changes
from edge.detect.looks import VERIFIERS, Look, Looker, Trail, outline
from edge.detect.networks import probability
from edge.detect.proposer import SEARCH_S, Proposer
from edge.detect.scrutiny import PALETTES, weigh
from edge.detect.store import load_arrays, shared
from edge.detect.tracker import Track
from edge.frame import Frame
from edge.region import Box, Region, Verdict

FUSION_FILE = "fusion.npz"

# Evidence is a running mean of the looks' log-odds that starts from doubt. Strong looks carry it over the
# alarm line in a second; weak ones take several, or never do. All chosen on folds 0–2.
DOUBT = -1.4
MEMORY_S = 1.45
ALARM = {Sensitivity.LOW: 2.6, Sensitivity.NORMAL: 1.6, Sensitivity.HIGH: 0.8}
# The line is higher where a look shows less: without colour, or when traffic jumps from frame to frame.
_MORE_IN_MONOCHROME = 0.4
_MORE_WHEN_SLOW = (0.12, 0.2), (0, 0.6)  # by the seconds between frames
# Under the alarm line. A speck can never show much, and a suspect is what gets it a zoomed look.
_SUSPECT_BELOW, _SPECK_SUSPECT_BELOW = 1.7, 2.5
_SPECK_S = 2.5  # how long it must stay first, or the head would chase every tail light
_RELEASE_BELOW = 3.0  # a fire stays one until its evidence falls this far under the line
_WORTH_ASKING = {"appearance": -math.inf, "motion": -2.5, "scrutiny": 0.0}  # the log-odds so far
_FOR_RHYTHM = (0.45, 0.85), (0, 5)  # from a flame's most to a beacon's least: the log-odds that it costs
_PROMISING = 1.5  # the log-odds of a look
_FAINT = 0.55  # the forest's score
_ROOTED = 0.2  # less travel than this is staying in one place
_LONGEST_STEP_S = 0.4  # one look never counts for longer, however late it comes
_LEAST_FRAMES = 4
_LOOKS_A_SECOND = 30  # the most, however busy the scene


def weights_name(monochrome: bool, without: Set[str]) -> str:
    return "_without_".join([PALETTES[monochrome], *sorted(without)])


@dataclass(slots=True)
class _Case:
    """What is known of one track."""

    opened: float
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
    history = changes.FRAMES

    def __init__(
        self,
        proposer: Proposer,
        models: Path,
        sensitivity: Callable[[Box], Sensitivity],
        without: str | None = None,
    ) -> None:
        self._proposer, self._looker, self._sensitivity = proposer, Looker(models), sensitivity
        self._weights = shared(load_arrays, models / FUSION_FILE)
        self._without = {without} if without else set()
        self._cases: dict[Track, _Case] = {}

    def judge(self, tracks: Sequence[Track], recent: Sequence[Frame]) -> list[Region]:
        now = recent[-1].t
        self._cases = {track: self._cases.get(track) or _Case(opened=now, due=now) for track in tracks}
        self._drop_scraps(now)
        fires = [track.sighting.box for track, case in self._cases.items() if case.verdict is Verdict.FIRE]
        if len(recent) >= _LEAST_FRAMES:
            for track in self._most_urgent(now, fires):
                line = self._line(track, recent)
                self._weigh(track, *self._look(track, recent), now, line)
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

    def _most_urgent(self, now: float, fires: Sequence[Box]) -> list[Track]:
        due = [
            (track.sighting.score + track.standing + (now - case.due) / 4, track.id, track)
            for track, case in self._cases.items()
            if now >= case.due
            and (track.held or track.seen == now)
            and (case.verdict or now - case.opened >= _least_age(track, fires))
        ]
        return [track for *_, track in sorted(due, reverse=True)[: round(_LOOKS_A_SECOND * SEARCH_S)]]

    def _look(self, track: Track, recent: Sequence[Frame]) -> tuple[Look, float]:
        """Asks the verifiers in turn, for as long as their answers lead towards an alarm."""
        case, unasked = self._cases[track], set(VERIFIERS)
        look, burning = outline(track, case.trail, recent[-1]), case.verdict is Verdict.FIRE
        for verifier in (name for name in VERIFIERS if name not in self._without):
            promising = self._log_odds(look, unasked) > _WORTH_ASKING[verifier]
            if not (promising or burning):
                break
            ask = partial(self._looker.ask, verifier, track, recent, self._proposer.monochrome)
            if verifier == "scrutiny" and recent[-1].t - case.scrutinised >= _stands(case, promising):
                case.scrutinised, case.scrutiny = recent[-1].t, ask()
            answer = case.scrutiny if verifier == "scrutiny" else ask()
            look = look._replace(**{verifier: answer})
            unasked.remove(verifier)
        log_odds = self._log_odds(look, unasked)
        if burning:  # a fire that has grown into one white glare stops flickering, and is no less a fire
            log_odds = max(log_odds, self._log_odds(look, {"motion", *unasked}))
        elif log_odds > 0:
            log_odds -= float(np.interp(self._proposer.rhythm.of(track.sighting.box), *_FOR_RHYTHM))
        return look, log_odds

    def _log_odds(self, look: Look, without: Set[str]) -> float:
        log_odds = weigh(self._weights[weights_name(self._proposer.monochrome, without)], look)
        return log_odds if "motion" in without else min(log_odds, _most_for_motion(look))

    def _line(self, track: Track, recent: Sequence[Frame]) -> float:
        step = (recent[-1].t - recent[0].t) / (len(recent) - 1)
        return (
            ALARM[self._sensitivity(track.sighting.box)]
            + _MORE_IN_MONOCHROME * self._proposer.monochrome
            + float(np.interp(step, *_MORE_WHEN_SLOW))
        )

    def _weigh(self, track: Track, look: Look, log_odds: float, now: float, line: float) -> None:
        case = self._cases[track]
        share = 1 - math.exp(-min(now - case.looked, _LONGEST_STEP_S) / MEMORY_S)
        case.evidence += share * (log_odds - case.evidence)
        case.mean = Look(
            *(old + share * (new - old) for old, new in zip(case.mean or look, look, strict=True))
        )
        margin = case.evidence - line
        if margin >= 0 or (case.verdict is Verdict.FIRE and margin > -_RELEASE_BELOW):
            case.verdict = Verdict.FIRE
        else:
            speck = look.size <= 0 and case.mean.travel < _ROOTED and now - track.born > _SPECK_S
            below = (_SPECK_SUSPECT_BELOW if speck else _SUSPECT_BELOW) + 0.5 * bool(case.verdict)
            case.verdict = Verdict.SUSPECT if margin > -below else None
        case.reasons = _reasons(case.mean, now - track.born) if case.verdict else ()
        case.looked, case.due = now, now + _pause(case, log_odds)
        track.standing = probability(margin)
        # What seems to be flame is looked at even when the forest loses it, as it may a calm or tiny one.
        track.held = case.verdict is not None or log_odds > _PROMISING


def _least_age(track: Track, fires: Sequence[Box]) -> float:
    """Most faint sightings, and most tongues of a known fire, are gone before they are worth a look."""
    if any(fire.padded(fire.width / 2, fire.height / 2).shared_area(track.sighting.box) for fire in fires):
        return 2.0
    return 0.3 if track.sighting.score < _FAINT else 0.1


def _most_for_motion(look: Look) -> float:
    """However like flame a poster or a lamp looks, it counts for little unless it also moves like flame.

    A few bright pixels look like anything, so they must flicker most. A large flame may barely stir if it is
    calm or one glare. But one that is plain to see and travels without flickering is a picture.
    """
    rooted, glare = max(0, 1 - look.travel / _ROOTED), float(np.interp(look.scrutiny, [2, 4], [1, 0]))
    return 1.3 * look.motion + 1.2 + 0.7 * rooted + 1.3 * min(look.size, look.size * max(rooted, glare))


def _stands(case: _Case, promising: bool) -> float:
    """For how many seconds the costly second opinion is not asked again."""
    if case.verdict is Verdict.FIRE:
        return 6.0 if promising else 0.9
    return 0.3 if case.evidence > 0.7 else 1.1


def _pause(case: _Case, log_odds: float) -> float:
    """Looks cost heat, so they go where the verdict is open."""
    if case.verdict is Verdict.FIRE:
        return 0.9 if log_odds > 0 else 0.3
    return float(np.interp(max(log_odds, case.evidence - 1), [-4, 0], [1.35, 0.1]))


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
