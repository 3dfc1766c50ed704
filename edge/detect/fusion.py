"""The default judge: fitted weights add up each tracked region's looks into a probability of fire."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from edge.choices import Sensitivity
from edge.detect.backbone import weigh
from edge.detect.evidence import TrackEvidence, TrackFeatures
from edge.detect.examiner import FLAME_LIKE, GONE_AFTER_S, Examiner, Observation
from edge.detect.folder import ModelFiles
from edge.detect.network import probability
from edge.detect.proposer import Proposer
from edge.detect.site.memory import Doubt, SiteMemory
from edge.detect.site.nuisance import Sighting
from edge.detect.store import load_arrays, shared
from edge.detect.tracker import Track
from edge.frame import Frame
from edge.region import Box, Region, Verdict

ALARM = {Sensitivity.LOW: 0.95, Sensitivity.NORMAL: 0.8, Sensitivity.HIGH: 0.7}
SUSPECT = {Sensitivity.LOW: 0.6, Sensitivity.NORMAL: 0.5, Sensitivity.HIGH: 0.4}
_SMALL_TARGET_SHARE = 0.6  # of that: a few pixels can never show much, and a suspect gets a zoomed look
_STAYS_SHARE = 0.5  # likewise, for a region to stay a suspect
_ROOTED = 0.2  # less travel than this is staying in one place
_SCRAP_SHARE = 0.8


@dataclass(slots=True)
class _Case:
    """What is known of one track since it began to look like flame."""

    since: float
    flame_seen: float = -math.inf
    doubt: Doubt = field(default_factory=Doubt)
    opinion: float = 0.0
    evidence: TrackEvidence = field(default_factory=TrackEvidence)
    region: Region | None = None


class Fusion:
    history = 1

    def __init__(
        self,
        proposer: Proposer,
        models: Path,
        sensitivity: Callable[[Box], Sensitivity],
        memory: Callable[[], SiteMemory],
    ) -> None:
        files = ModelFiles.of(models)
        self._examiner, self._sensitivity, self._memory = Examiner(proposer, files), sensitivity, memory
        self._decision = shared(load_arrays, files.decision)
        self._cases: dict[Track, _Case] = {}

    def judge(self, tracks: Sequence[Track], recent: Sequence[Frame]) -> list[Region]:
        now, tracks = recent[-1].t, self._without_scraps(tracks, recent[-1].t)
        self._cases = {track: self._cases.get(track) or _Case(now) for track in tracks}
        for observation in self._examiner.examine(
            recent[-1], tracks, self._fires(tracks), self._memory().busy
        ):
            self._weigh(observation, now)
        for track, case in self._cases.items():
            if case.region and now - case.flame_seen >= GONE_AFTER_S:  # flame there again must prove itself
                self._cases[track], track.confidence = _Case(now), 0.0
        return [case.region for case in self._cases.values() if case.region]

    def _fires(self, tracks: Sequence[Track]) -> list[Track]:
        return [t for t in tracks if (case := self._cases.get(t)) and case.region and case.region.fire]

    def _without_scraps(self, tracks: Sequence[Track], now: float) -> list[Track]:
        """A track inside a fire that is in plain sight is a piece of it, and not worth a look of its own."""
        kept = list(tracks)
        for fire in self._fires(tracks):
            if fire.seen == now and fire in kept:
                box = fire.proposal.box
                for scrap in [
                    t for t in kept if t is not fire and t.proposal.box.share_inside(box) > _SCRAP_SHARE
                ]:
                    scrap.held, scrap.confidence = False, 0.0
                    kept.remove(scrap)
        return kept

    def _weigh(self, observation: Observation, now: float) -> None:
        track, _, features, embedding, description, fire = observation
        case, box = self._cases[track], track.proposal.box
        if description is not None:
            case.opinion = weigh(self._decision["reader"], description)
        elif fire and not case.opinion:
            case.opinion = self._cases[fire].opinion
        case.evidence.add(now, features := features._replace(opinion=case.opinion))
        log_odds, sensitivity = case.evidence.log_odds(self._decision["weights"]), self._sensitivity(box)
        seen = Sighting(box, tuple(embedding.tolist()), probability(log_odds))
        doubt = case.doubt.follow(self._memory(), seen, ALARM[sensitivity], now)
        track.confidence = confidence = probability(log_odds - doubt * (track is not fire))
        if features.likeness <= FLAME_LIKE:  # the region stays where flame was last seen
            case.region = case.region and replace(case.region, confidence=confidence)
            return
        case.since, case.flame_seen = case.since if now - case.flame_seen < GONE_AFTER_S else now, now
        if verdict := _verdict(confidence, features, sensitivity, case.region):
            reasons = _reasons(features, now - case.since)
            case.region = Region(track.id, box, verdict, confidence, reasons, seen.embedding)
        else:
            case.region = None


def _verdict(
    confidence: float, features: TrackFeatures, sensitivity: Sensitivity, before: Region | None
) -> Verdict | None:
    if confidence >= ALARM[sensitivity] or (before and before.fire):
        return Verdict.FIRE
    small = features.size <= 0 and features.travel < _ROOTED
    share = (_SMALL_TARGET_SHARE if small else 1) * (_STAYS_SHARE if before else 1)
    return Verdict.SUSPECT if confidence >= share * SUSPECT[sensitivity] else None


def _reasons(features: TrackFeatures, seconds: float) -> tuple[str, ...]:
    def grade(log_odds: float, *words: str) -> str:
        return f"{words[(log_odds < 1.5) + (log_odds < -0.5)]} ({probability(log_odds):.0%})"

    place = "has stayed in one place" if features.travel < _ROOTED else "has been moving or spreading"
    return (
        grade(
            features.opinion or features.appearance,
            "looks like flame",
            "looks somewhat like flame",
            "is hard to make out",
        ),
        grade(
            features.flame, "flickers and changes shape like flame", "flickers somewhat", "flickers little"
        ),
        f"{place} for {seconds:.1f} s",
    )
