"""Which target the zoom camera looks at next, and which places it has dismissed. No I/O and no clock."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from edge.region import Box

FIRE_DWELL = 6.0  # seconds on one fire before another gets its turn
SUSPECT_AGE = 0.5  # a glint that is gone sooner is not worth a move
PICTURE_INTERVAL = 30.0  # between the pictures of one fire; it doubles each time
RETRY_INTERVAL = 8.0  # after a look that settled nothing; it doubles each time
LONGEST_INTERVAL = 300.0
_MOST_DISMISSALS = 200


@dataclass(slots=True)
class _Entry:
    target: Target
    due: float
    visited: float = -math.inf
    framed: Box | None = None
    looks: int = 0
    failures: int = 0
    told: ZoomOutcome | None = None
    picture_due: float = -math.inf


@dataclass(frozen=True, slots=True)
class _Dismissal:
    camera: str
    place: Box
    until: float


def _fits(box: Box, earlier: Box, slack: float) -> bool:
    """Whether a box lies where an earlier one did, give or take a share of its size."""
    room = earlier.padded(slack * earlier.width, slack * earlier.height)
    return room.x0 <= box.x0 and room.y0 <= box.y0 and box.x1 <= room.x1 and box.y1 <= room.y1


def _doubled(seconds: float, times: int) -> float:
    return min(seconds * 2.0 ** min(times, 10), LONGEST_INTERVAL)


class Scheduler:
    def __init__(self, dismiss_for: float, look_closer: bool = True) -> None:
        self._dismiss_for, self._look_closer = dismiss_for, look_closer
        self._entries: dict[tuple[Hashable, bool], _Entry] = {}
        self._dismissals: list[_Dismissal] = []
        self._facing: _Entry | None = None

    @property
    def burning(self) -> bool:
        return any(fire for _, fire in self._entries)

    @property
    def new_fire(self) -> bool:
        """Whether a fire has not been visited yet, which nothing else may delay."""
        return any(entry.target.fire and entry.framed is None for entry in self._entries.values())

    def update(self, targets: Iterable[Target], now: float) -> list[ZoomResult]:
        """Take the current targets. Returns the dismissals that can be given, or must end, without a look."""
        known, self._entries = self._entries, {}
        self._dismissals = [d for d in self._dismissals[-_MOST_DISMISSALS:] if d.until > now]
        results = []
        for target in targets:
            if not (target.fire or self._look_closer):
                continue
            key = (target.key, target.fire)
            entry = self._entries[key] = known.get(key) or _Entry(
                target, now + SUSPECT_AGE * (not target.fire)
            )
            entry.target = target
            if target.fire:
                continue
            dismissed = any(
                d.camera == target.camera and _fits(target.box, d.place, 0.3) for d in self._dismissals
            )
            if dismissed and entry.told is not ZoomOutcome.DISMISSED:
                entry.told = ZoomOutcome.DISMISSED
                results.append(
                    ZoomResult(target.key, target.box, entry.told, note="this place was dismissed before")
                )
            elif not dismissed and entry.told is ZoomOutcome.DISMISSED:
                entry.told, entry.due = ZoomOutcome.UNRESOLVED, now
                results.append(
                    ZoomResult(
                        target.key, target.box, entry.told, note="it changed, or its dismissal expired"
                    )
                )
        return results

    def choose(self, now: float) -> Target | None:
        """None means that the camera should stay where it is."""
        fires = sorted((e for e in self._entries.values() if e.target.fire), key=lambda e: e.visited)
        if fires and fires[0].framed is None:
            return fires[0].target
        facing = next((entry for entry in fires if entry is self._facing), None)
        if facing and now < facing.visited + FIRE_DWELL:
            return None
        waiting = [e for e in fires if now >= e.due and (e is not facing or self._needs_another(e, now))]
        suspects = [
            entry
            for entry in self._entries.values()
            if not entry.target.fire and entry.told is not ZoomOutcome.DISMISSED and now >= entry.due
        ]
        # Fires and suspects take turns, so that a crowd of either starves neither.
        if suspects and (not waiting or (self._facing and self._facing.target.fire)):
            return min(suspects, key=lambda entry: (entry.looks, entry.due)).target
        return waiting[0].target if waiting else None

    def record(self, target: Target, result: ZoomResult, now: float, final: bool = True) -> bool:
        """Note a visit, or a stopgap picture on the way. Returns whether the unit should hear of it."""
        entry = self._entries.get((target.key, target.fire)) or _Entry(target, now)
        if result.outcome is ZoomOutcome.DISMISSED:
            self._dismissals.append(_Dismissal(target.camera, target.box, now + self._dismiss_for))
        if final:
            self._facing, entry.visited, entry.framed = entry, now, target.box
            failed = result.outcome in (ZoomOutcome.UNVERIFIED, ZoomOutcome.UNRESOLVED, ZoomOutcome.PROMOTED)
            entry.due = now + (_doubled(RETRY_INTERVAL, entry.failures) if failed else 0)
            entry.failures = entry.failures + 1 if failed else 0
        if not target.fire:
            entry.told, entry.looks = result.outcome, entry.looks + 1
            return True
        if result.picture is None:
            news, entry.told = entry.told is None, entry.told or result.outcome
            return news
        better = result.outcome is ZoomOutcome.PICTURED and entry.told is not ZoomOutcome.PICTURED
        if not better and now < entry.picture_due:
            return False
        entry.told, entry.picture_due = result.outcome, now + _doubled(PICTURE_INTERVAL, entry.looks)
        entry.looks += 1
        return True

    def defer_fires(self, note: str) -> list[ZoomResult]:
        """Tell each new fire, once, why it gets no picture for now."""
        untold = [entry for entry in self._entries.values() if entry.target.fire and entry.told is None]
        for entry in untold:
            entry.told = ZoomOutcome.UNVERIFIED
        return [
            ZoomResult(entry.target.key, entry.target.box, ZoomOutcome.UNVERIFIED, note=note)
            for entry in untold
        ]

    def look_away(self) -> None:
        """The camera has been turned to something that is no target."""
        self._facing = None

    def retry(self, now: float) -> None:
        """The head works again, so there is no reason to wait."""
        for entry in self._entries.values():
            entry.due, entry.failures = min(entry.due, now), 0

    @staticmethod
    def _needs_another(fire: _Entry, now: float) -> bool:
        outgrown = fire.framed is None or not _fits(fire.target.box, fire.framed, 0.6)
        return outgrown or fire.failures > 0 or now >= fire.picture_due
