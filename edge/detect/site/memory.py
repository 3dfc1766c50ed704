"""One camera's nuisances and busy places, and what its alarms have looked like."""

import math
from collections import deque
from collections.abc import Sequence

from edge.detect.network import log_odds
from edge.detect.site.busy import BusyPlaces
from edge.detect.site.nuisance import Nuisance, Sighting
from edge.region import Box, Region

# The log-odds that a region like a nuisance needs: so many more than that ever had, or than others need.
_MARGIN = 1.0
_PLAIN_FIRE = 4.6  # it never needs more, whatever a person has called false
LONGEST_DOUBT_S = 20.0  # for which doubt can hold back what would otherwise have alarmed all that time
_FADING_S = 2.0
_LEAD_UP_S = 10.0


class SiteMemory:
    """The detector only reads it. Its owner passes the detector's regions through `sift`."""

    def __init__(self) -> None:
        self.nuisances: tuple[Nuisance, ...] = ()  # only a person adds one
        self.busy = BusyPlaces()
        self.alarms: dict[str, Nuisance] = {}  # each open one, as it would be learnt were it called false
        self._recent: deque[tuple[float, Sighting]] = deque()
        self._regions: Sequence[Region] = ()

    def doubt(self, seen: Sighting, alarm_line: float) -> float:
        """The log-odds to take from a region's evidence, where a confidence of `alarm_line` alarms."""

        def wanted(nuisance: Nuisance) -> float:
            return min(log_odds(max(nuisance.peak, alarm_line)) + _MARGIN, _PLAIN_FIRE) - log_odds(alarm_line)

        return max((each.likeness(seen) * wanted(each) for each in self.nuisances), default=0.0)

    def sift(self, regions: Sequence[Region], t: float) -> list[Region]:
        for region in regions if regions is not self._regions else ():
            if region.embedding and region not in self._regions:
                self._note(Sighting(region.box, region.embedding, region.confidence), t)
        self._regions = regions
        while self._recent and not 0 <= t - self._recent[0][0] < _LEAD_UP_S:
            self._recent.popleft()
        for alarm in self.alarms.values() if regions else ():
            self.busy.alarmed(alarm.box)
        return self.busy.sift(regions, t)

    def alarmed(self, key: str, box: Box) -> None:
        """Gather what is seen there, from a little before now until `key` is taken out of `alarms`."""
        self.busy.alarmed(box)
        for _, seen in reversed(self._recent):
            if seen.box.shared_area(box):
                known = self.alarms.get(key)
                self.alarms[key] = known.seen_as(seen) if known else Nuisance([seen])

    def _note(self, seen: Sighting, t: float) -> None:
        self._recent.append((t, seen))
        for key, alarm in self.alarms.items():
            if alarm.is_near(seen.box):
                self.alarms[key] = alarm.seen_as(seen)


class Doubt:
    """How much the site memory holds against one track. Single looks differ too much to go by one."""

    def __init__(self) -> None:
        self._log_odds = 0.0
        self._looked = -math.inf
        self._unconvincing = math.inf  # when its evidence was last too weak to alarm

    def follow(self, memory: SiteMemory, seen: Sighting, alarm_line: float, t: float) -> float:
        if seen.confidence < alarm_line or self._unconvincing > t:
            self._unconvincing = t
        fading, self._looked = math.exp((self._looked - t) / _FADING_S), t
        self._log_odds = max(memory.doubt(seen, alarm_line), fading * self._log_odds)
        return self._log_odds if t - self._unconvincing < LONGEST_DOUBT_S else 0.0
