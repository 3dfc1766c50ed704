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
from edge.detect.proposer import CALM_SEARCH_S, SEARCH_S, Proposer
from edge.detect.site.busy import BusyPlaces
from edge.detect.stages import Proposal
from edge.detect.tracker import Track
from edge.detect.verifier import Verifier
from edge.frame import Floats, Frame
from edge.region import Box

FLAME_LIKE = -1.0  # a look's likeness; calm flame and glare fall this low
GONE_AFTER_S = 1.3  # without a flame-like look
LOOKS_A_SECOND = 30  # the most, however busy the scene
_ROUTINE_A_SECOND = 10  # of those, at what has shown nothing like flame
_ROUTINE_SAVED = 20.0  # for when much appears at once
_LEAST_FRAMES = 4
_PAUSE_S = (-6, -3, -0.5), (2.9, 1.5, 0.1)  # before the next look, by the likeness of the last
_CHANGED_PAUSE_S = 0.5  # at most, once the forest's score has risen or the region has grown by these
_RISEN, _GROWN = 0.12, 3.0
_NEWS = 0.25  # added to the score of what has changed, in choosing what to look at
# A confirmed fire is only kept watch on, and so are its tongues. Even slow searches then look in time.
_FIRE_PAUSE_S = GONE_AFTER_S / 2
_PROMISING = 0.0  # two looks running above this earn a description by the backbone
_DESCRIPTION_S = 1.5, 4.5  # for how long one stands: if the likeness has risen by one, and if not
_WAIT_S = (0.55, 0.8), (0.9, 0.0)  # before a first look, by the forest's score
_BUSY_WAIT_S, _TONGUE_WAIT_S = 1.0, 2.0


class Observation(NamedTuple):
    track: Track
    window: Window
    features: TrackFeatures
    embedding: Floats
    description: Floats | None  # the backbone's, if this look asked for a new one
    fire: Track | None  # of which it is a tongue, or itself


@dataclass(slots=True)
class _Schedule:
    due: float
    looked: float = -math.inf
    looked_at: Proposal | None = None
    flame_seen: float = -math.inf
    promising: bool = False
    watched: bool = False  # as a fire or its tongue
    described: float = -math.inf
    described_likeness: float = -math.inf
    trail: Trail = field(default_factory=Trail)

    def urgency(self, now: float, proposal: Proposal) -> float | None:
        """None until a look is due. What is new or has changed comes before what was dismissed as it is."""
        last = self.looked_at
        changed = (
            not last or proposal.score > last.score + _RISEN or proposal.box.area > _GROWN * last.box.area
        )
        if changed and now - self.looked >= _CHANGED_PAUSE_S:
            return proposal.score + _NEWS + max(now - self.due, 0) / 4
        return proposal.score + (now - self.due) / 8 if now >= self.due else None

    def wants_description(self, now: float, like: float) -> bool:
        stands = _DESCRIPTION_S[like < self.described_likeness + 1]
        return self.promising and like > _PROMISING and now - self.described >= stands


class Examiner:
    """Until there is a fire its choices owe nothing to the decision, so that can be fitted on what it saw."""

    def __init__(self, proposer: Proposer, files: ModelFiles) -> None:
        self._proposer, self._verifier = proposer, Verifier(files.verifier)
        self._backbone = Backbone(files.backbone)
        self._schedules: dict[Track, _Schedule] = {}
        self._routine = _ROUTINE_SAVED  # looks that may still be taken
        self._chose = -math.inf

    def examine(
        self,
        frame: Frame,
        tracks: Sequence[Track],
        fires: Sequence[Track] = (),
        busy: BusyPlaces | None = None,
    ) -> list[Observation]:
        recent, now = self._proposer.recent, frame.t
        self._schedules = {track: self._schedules.get(track) or _Schedule(now) for track in tracks}
        for track, schedule in self._schedules.items():
            # What seems to be flame is looked at even when the forest loses it, as it may a calm or tiny one.
            track.held = now - schedule.flame_seen < GONE_AFTER_S
        if len(recent) < _LEAST_FRAMES:
            return []
        chosen = self._most_urgent(now, fires, busy)
        observations = self._look(frame, chosen, fires) if chosen else []
        self._proposer.calm = not any(
            track.held and not each.watched for track, each in self._schedules.items()
        )
        return observations

    def _look(self, frame: Frame, chosen: Sequence[Track], fires: Sequence[Track]) -> list[Observation]:
        recent, now = self._proposer.recent, frame.t
        windows = [Window.on(track.proposal, frame) for track in chosen]
        answers = self._verifier.verify(recent, self._proposer.cast, windows)
        observations, spare = [], True  # one description a search
        for track, window, (flame, appearance, embedding) in zip(chosen, windows, answers, strict=True):
            schedule, box = self._schedules[track], track.proposal.box
            like = likeness(flame, appearance)
            fire = track if track in fires else _fire_beside(box, fires)
            pause = float(np.interp(like, *_PAUSE_S))
            schedule.watched = fire is not None and (like > _PROMISING or fire is not track)
            if schedule.watched:
                pause = max(pause, _FIRE_PAUSE_S)
            schedule.due, schedule.looked, schedule.looked_at = now + pause, now, track.proposal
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
            description = None
            if spare and not fire and schedule.wants_description(now, like):
                description, spare = self._backbone.describe_region(frame, window), False
                schedule.described, schedule.described_likeness = now, like
            schedule.promising = like > _PROMISING
            observations.append(Observation(track, window, features, embedding, description, fire))
        return observations

    def _most_urgent(self, now: float, fires: Sequence[Track], busy: BusyPlaces | None) -> list[Track]:
        due = [
            (urgency + (track in fires), track.id, track)
            for track, schedule in self._schedules.items()
            if (track.held or track.seen == now)
            and (urgency := schedule.urgency(now, track.proposal)) is not None
            and (schedule.looked_at or _has_waited(now, track, fires, busy))
        ]
        ranked = [track for *_, track in sorted(due, reverse=True)]
        elapsed = min(now - self._chose, CALM_SEARCH_S)
        most, self._chose = round(LOOKS_A_SECOND * max(elapsed, SEARCH_S)), now
        held = [track for track in ranked if track.held][:most]
        self._routine = min(self._routine + _ROUTINE_A_SECOND * elapsed, _ROUTINE_SAVED)
        routine = [track for track in ranked if not track.held][: min(int(self._routine), most - len(held))]
        self._routine -= len(routine)
        return held + routine


def _has_waited(now: float, track: Track, fires: Sequence[Track], busy: BusyPlaces | None) -> bool:
    """Most faint proposals, and most tongues of a known fire, are gone before they are worth a look."""
    age, box = now - track.born, track.proposal.box
    return (
        age >= float(np.interp(track.proposal.score, *_WAIT_S))
        and (age >= _BUSY_WAIT_S or not (busy and busy.around(box)))
        and (age >= _TONGUE_WAIT_S or not _fire_beside(box, fires))
    )


def _fire_beside(box: Box, fires: Sequence[Track]) -> Track | None:
    for fire in fires:
        burning = fire.proposal.box
        if burning.padded(burning.width / 2, burning.height / 2).shared_area(box):
            return fire
    return None
