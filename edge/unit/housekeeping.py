"""The slow chores that touch sensors and the disk: heat, load, the clock, the view and freed memory."""

import logging
import math
import threading
from collections.abc import Callable, Collection

from edge.clock import Now
from edge.config import Config
from edge.model.trouble import ReportTrouble
from edge.thermal import log as thermal_log
from edge.thermal.governor import Governor
from edge.thermal.sensors import Reading, read_board
from edge.unit import heap
from edge.unit.overload import LoadShedder
from edge.unit.pipeline import Pipeline
from edge.unit.wall_clock import WallClock

READ_S = 2.0
LOG_S = 30.0
JOURNAL_S = 3600.0

log = logging.getLogger(__name__)


class Housekeeping:
    def __init__(
        self,
        config: Config,
        pipelines: Callable[[], Collection[Pipeline]],
        clock: WallClock,
        report: ReportTrouble,
        now: Now,
    ) -> None:
        self.settings = config.thermal
        self.reading = Reading()
        self.beat = now().t
        self._pipelines = pipelines
        self._clock = clock
        self._now = now
        self._shedder = LoadShedder()
        self._report = report
        self._governor = Governor()
        self._had_sensor = False
        self._log_folder = config.unit.state_dir / thermal_log.FOLDER
        self._done: dict[str, float] = {}

    def run(self, stop: threading.Event) -> None:
        self.reading = read_board(self.settings.sensor)  # load is measured from one reading to the next
        while not stop.wait(READ_S):
            self.step()
            heap.return_freed()
            self.beat = self._now().t

    def slowest_pace(self) -> tuple[float, float]:
        """Frames a second, from a camera and analysed."""
        videos = [pipeline.video for pipeline in self._pipelines()]
        return min(each.camera_fps for each in videos), min(each.analysis_hz for each in videos)

    def step(self) -> None:
        t, now = self._now()
        self.reading = read_board(self.settings.sensor)
        before = self._rate
        self._govern_heat(t)
        self._shed_load(t)
        if self._rate != before:
            log.info("Analysing %g frames a second. %s", self._rate, self.reading)
        for pipeline in self._pipelines():
            pipeline.rate = self._rate
        self._check_clock()
        if self._due("journal", JOURNAL_S, t):
            log.info("%s", self.reading)
        try:
            for pipeline in self._pipelines():
                pipeline.keep(t)
            if self._due("log", LOG_S, t):
                row = thermal_log.Row(now, *self.reading, *self.slowest_pace())
                thermal_log.append(self._log_folder, row, self.settings.keep_days)
                self._report("thermal.log", None)
        except OSError as error:
            self._report("thermal.log", f"Cannot write to {self._log_folder.parent}: {error.strerror}")

    def _due(self, chore: str, interval: float, t: float) -> bool:
        due = t - self._done.get(chore, -math.inf) >= interval
        if due:
            self._done[chore] = t
        return due

    def _check_clock(self) -> None:
        if scheduled := any(pipeline.scheduled for pipeline in self._pipelines()):
            self._clock.check(self._now())
        message = "The clock is not synchronised, so no schedule lowers the watch"
        self._report("clock", message if scheduled and not self._clock.local(self._now()) else None)

    def _shed_load(self, t: float) -> None:
        behind = ["analysis.behind" in pipeline.faults for pipeline in self._pipelines()]
        self._shedder.update(sum(behind), len(behind), self.reading.load, t)
        message = (
            f"The board is overloaded, so every camera is analysed {self._shedder.rate:g} times a second"
        )
        self._report("analysis.overload", message if self._shedder.step else None)

    @property
    def _rate(self) -> float:
        return min(self._governor.rate, self._shedder.rate)

    def _govern_heat(self, t: float) -> None:
        temperature = self.reading.temperature
        self._governor.update(temperature, self.settings.hot, t)
        rate = self._governor.rate
        hot = None
        if self._governor.step:
            hot = f"The board is at {temperature:.0f} °C, so analysis is slowed to {rate:g} frames a second"
        self._report("thermal.hot", hot)
        self._had_sensor |= temperature is not None
        failed = temperature is None and (self._had_sensor or self.settings.sensor)
        self._report("thermal.sensor", "The temperature sensor gives no reading" if failed else None)
