"""How accuracy is counted. Pure: what a detector said goes in, figures come out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edge.detect.fusion import ALARM
from edge.incident import Notice
from edge.learn.corpus import Clip
from edge.model.event_type import EventType
from edge.region import Box, Region

SHARE_IN_FIRE_BOX = 0.25
SETTLING_S = 2.0  # left out of frame accuracy


class Share(NamedTuple):
    hits: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[bool]) -> "Share":
        counts = Counter(outcomes)
        return cls(counts[True], counts.total())

    @property
    def rate(self) -> float | None:
        return self.hits / self.of if self.of else None


@dataclass(slots=True)
class Score:
    """One detector on one clip. With a `decoy` pasted in, only alarms on that count as false."""

    clip: Clip
    decoy: Box | None = None
    delay: float | None = None  # None unless the fire was found
    noticed: bool = False  # a suspect or fire region lay on the flame
    false_alarms: int = 0
    false_suspects: int = 0
    first_false_alarm: tuple[float, Box] | None = None
    peak: float = 0.0  # the highest confidence in any region, reported or not
    flame_peak: float = 0.0  # that of a region on the flame
    seconds: float = 0.0  # of original footage
    verdicts: Counter[tuple[bool, bool]] = field(default_factory=Counter)  # by (burning, said fire)
    monochrome: bool = False
    frames: int = 0
    cpu_s: float = 0.0

    @property
    def found(self) -> bool:
        return self.delay is not None

    @property
    def tempts(self) -> bool:
        """Whether a false alarm is possible."""
        return self.decoy is not None or not self.clip.fire

    @property
    def settled(self) -> bool:
        """Whether playing on could change nothing but its frames' verdicts, at any sensitivity."""
        return self.found and not self.tempts and self.flame_peak >= max(ALARM.values())

    @property
    def right(self) -> bool:
        return self.found == self.clip.fire and not self.false_alarms

    def add(
        self, t: float, regions: Sequence[Region], notices: Sequence[Notice], replayed: bool = False
    ) -> None:
        """Take one frame's results. `t` is its time in the clip, also when the clip is being replayed."""
        self.frames += 1
        self.seconds = max(self.seconds, t)
        sure = not self.clip.unsure(t)
        if sure and t >= SETTLING_S and not replayed:
            self.verdicts[self.clip.burning(t), any(region.fire for region in regions)] += 1
        for region in regions:
            if self._on_flame(region.box, t):
                self.noticed, self.flame_peak = True, max(self.flame_peak, region.confidence)
        for notice in notices:
            box, alarm = notice.fire.box, notice.type is EventType.ALARM
            if self._on_flame(box, t):
                if alarm and not self.found:
                    self.delay = t - min(start for start, _ in self.clip.fire_intervals)
            elif sure and (self.decoy.shared_area(box) if self.decoy else not self.clip.fire):
                self.false_suspects += notice.type is EventType.SUSPECT
                if alarm:
                    self.false_alarms += 1
                    self.first_false_alarm = self.first_false_alarm or (t, box)

    def _on_flame(self, box: Box, t: float) -> bool:
        envelope = self.clip.fire_box
        return self.clip.burning(t) and (envelope is None or box.share_inside(envelope) >= SHARE_IN_FIRE_BOX)


class Accuracy(NamedTuple):
    found: Share
    noticed: Share
    noticed_in_colour: Share
    delay_median_s: float | None
    delay_90th_s: float | None
    false_alarm_clips: Share
    alarms_an_hour: float | None
    suspects_an_hour: float | None
    frame_accuracy: float | None
    ms_a_frame: float


def measure(scores: Sequence[Score], ignitions: Sequence[Score] = ()) -> Accuracy:
    """Composited `ignitions` count towards the delay and nothing else."""
    fires = [score for score in scores if score.clip.fire]
    quiet = [score for score in scores if score.tempts]
    delays = [score.delay for score in (*fires, *ignitions) if score.delay is not None]
    hours = sum(score.seconds for score in quiet) / 3600
    return Accuracy(
        Share.among(score.found for score in fires),
        Share.among(score.noticed for score in fires),
        Share.among(score.noticed for score in fires if not score.monochrome),
        float(np.median(delays)) if delays else None,
        float(np.percentile(delays, 90)) if delays else None,
        Share.among(score.false_alarms > 0 for score in quiet),
        sum(score.false_alarms for score in quiet) / hours if hours else None,
        sum(score.false_suspects for score in quiet) / hours if hours else None,
        _frame_accuracy(sum((score.verdicts for score in scores), Counter())),
        1000 * sum(score.cpu_s for score in scores) / sum(score.frames for score in scores),
    )


def _frame_accuracy(verdicts: Counter[tuple[bool, bool]]) -> float | None:
    positive, negative = (
        Share(verdicts[truth, truth], verdicts[truth, True] + verdicts[truth, False]).rate
        for truth in (True, False)
    )
    return None if positive is None or negative is None else (positive + negative) / 2
