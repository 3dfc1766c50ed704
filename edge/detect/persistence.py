"""The judge for a method used alone: flame that lasts is fire."""

from collections.abc import Sequence

from edge.choices import Sensitivity
from edge.detect.tracker import Track
from edge.frame import Frame
from edge.region import Region, Verdict

HOLD_S = {Sensitivity.LOW: 2.0, Sensitivity.NORMAL: 1.0, Sensitivity.HIGH: 0.5}


class Persistence:
    history = 2

    def __init__(self, hold: float) -> None:
        self._hold = hold
        self._held: dict[int, float] = {}  # seconds with flame less seconds without, for each track
        self._burning: set[int] = set()

    def judge(self, tracks: Sequence[Track], recent: Sequence[Frame]) -> list[Region]:
        now = recent[-1].t
        step = now - recent[-2].t if len(recent) > 1 else 0.0
        held, burning, regions = {}, set(), []
        for track in tracks:
            flame = track.seen == now and track.proposal.score >= 0.5
            total = self._held[track.id] + (step if flame else -step) if track.id in self._held else 0.0
            held[track.id] = total = min(max(total, 0.0), 2 * self._hold + step)
            track.confidence = total / (total + self._hold) if total else 0.0
            if (flame and total >= self._hold) or (total and track.id in self._burning):
                burning.add(track.id)
                reason = f"looks like flame, and has for {now - track.born:.1f} s"
                regions.append(
                    Region(track.id, track.proposal.box, Verdict.FIRE, track.proposal.score, (reason,))
                )
        self._held, self._burning = held, burning
        return regions
