"""Chooses which tracked regions are looked at, and measures them. Looks cost heat, so most get few."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edge.detect.backbone import Backbone
from edge.detect.crops import CONTEXT, SMALLEST_WINDOW, Window
from edge.detect.evidence import TrackFeatures, Trail, likeness
from edge.detect.folder import ModelFiles
from edge.detect.history import Behaviour
from edge.detect.proposer import SEARCH_S, Proposer
from edge.detect.tracker import Track
from edge.detect.verifier import Verifier
from edge.frame import Floats, Frame
from edge.region import Box

FLAME_LIKE = -1.0  # a look's likeness; calm flame and glare fall this low
GONE_AFTER_S = 1.3  # without a flame-like look
LOOKS_A_SECOND = 30  # the most, however busy the scene
_LEAST_FRAMES = 4
_PAUSE_S = (-6, -3, -0.5), (1.7, 0.9, 0.1)  # before the next look, by the likeness of the last
_FIRE_PAUSE_S = 0.7  # a confirmed fire is only kept watch on
_PROMISING = 0.0  # two looks running above this earn a description by the backbone
_DESCRIPTION_S = 1.5  # for how long one stands
_FAINT = 0.55  # the forest's score
_FAINT_WAIT_S, _WAIT_S, _TONGUE_WAIT_S = 0.3, 0.1, 2.0  # before a first look


class Observation(NamedTuple):
    track: Track
    window: Window
    features: TrackFeatures
    embedding: Floats
    description: Floats | None  # the backbone's, if this look asked for a new one


@dataclass(slots=True)
class _Schedule:
    due: float
    flame_seen: float = -math.inf
    promising: bool = False
    described: float = -math.inf
    trail: Trail = field(default_factory=Trail)


class Examiner:
    """Until there is a fire its choices owe nothing to the decision, so that can be fitted on what it saw."""

    def __init__(self, proposer: Proposer, files: ModelFiles) -> None:
        self._proposer, self._verifier = proposer, Verifier(files.verifier)
        self._backbone = Backbone(files.backbone)
        self._schedules: dict[Track, _Schedule] = {}

    def examine(
        self, frame: Frame, tracks: Sequence[Track], fires: Sequence[Track] = ()
    ) -> list[Observation]:
        recent, now = self._proposer.recent, frame.t
        self._schedules = {track: self._schedules.get(track) or _Schedule(now) for track in tracks}
        for track, schedule in self._schedules.items():
            # What seems to be flame is looked at even when the forest loses it, as it may a calm or tiny one.
            track.held = now - schedule.flame_seen < GONE_AFTER_S
        if len(recent) < _LEAST_FRAMES or not (chosen := self._most_urgent(now, fires)):
            return []
        windows = [Window.on(track.proposal, frame) for track in chosen]
        answers = self._verifier.verify(recent, self._proposer.cast, windows)
        observations, spare = [], True  # one description a search
        for track, window, (flame, appearance, embedding) in zip(chosen, windows, answers, strict=True):
            schedule, box = self._schedules[track], track.proposal.box
            like = likeness(flame, appearance)
            watched = track in fires and like > _PROMISING
            schedule.due = now + (_FIRE_PAUSE_S if watched else float(np.interp(like, *_PAUSE_S)))
            if like > FLAME_LIKE:
                schedule.flame_seen, track.held = now, True
            longest = max(box.width * frame.width, box.height * frame.height)
            features = TrackFeatures(
                flame,
                appearance,
                track.proposal.score if track.seen == now else 0.5,
                schedule.trail.travel(now, window),
                min(max(math.log2(min(window.side, CONTEXT * longest) / SMALLEST_WINDOW), -1.0), 2.0),
                *(self._proposer.history.of(box) if like > FLAME_LIKE else Behaviour()),
            )
            description, stale = None, now - schedule.described >= _DESCRIPTION_S and track not in fires
            if spare and stale and schedule.promising and like > _PROMISING:
                description, schedule.described, spare = (
                    self._backbone.describe_region(frame, window),
                    now,
                    False,
                )
            schedule.promising = like > _PROMISING
            observations.append(Observation(track, window, features, embedding, description))
        return observations

    def _most_urgent(self, now: float, fires: Sequence[Track]) -> list[Track]:
        burning = [fire.proposal.box for fire in fires]
        due = [
            (track.proposal.score + track.held + (track in fires) + (now - schedule.due) / 4, track.id, track)
            for track, schedule in self._schedules.items()
            if now >= schedule.due
            and (track.held or track.seen == now)
            and (track in fires or now - track.born >= _wait(track, burning))
        ]
        return [track for *_, track in sorted(due, reverse=True)[: round(LOOKS_A_SECOND * SEARCH_S)]]


def _wait(track: Track, fires: Sequence[Box]) -> float:
    """Most faint proposals, and most tongues of a known fire, are gone before they are worth a look."""
    if any(fire.padded(fire.width / 2, fire.height / 2).shared_area(track.proposal.box) for fire in fires):
        return _TONGUE_WAIT_S
    return _FAINT_WAIT_S if track.proposal.score < _FAINT else _WAIT_S
