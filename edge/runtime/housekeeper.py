"""The slow chores that touch sensors and the disk: heat, its log, the view and freed memory."""

import logging
import math
import threading
import time
from datetime import UTC, datetime

from edge.capture.tamper import REFERENCE_FILE, TamperReference
from edge.config import Config
from edge.errors import FlamewatchError
from edge.events import ReportTrouble
from edge.runtime import memory
from edge.runtime.inspector import Inspector
from edge.runtime.watcher import Watcher
from edge.thermal import log as thermal_log
from edge.thermal.governor import Governor
from edge.thermal.sensors import Reading, read_board

READ_S = 2.0
LOG_S = 30.0
JOURNAL_S = 3600.0
SAVE_VIEW_S = 600.0

log = logging.getLogger(__name__)


class Housekeeper:
    def __init__(self, config: Config, watcher: Watcher, inspector: Inspector, report: ReportTrouble) -> None:
        self.settings = config.thermal
        self.reading = Reading()
        self.beat = time.monotonic()
        self._watcher = watcher
        self._inspector = inspector
        self._report = report
        self._governor = Governor()
        self._had_sensor = False
        self._log_folder = config.unit.state_dir / thermal_log.FOLDER
        self._view_file = config.unit.state_dir / REFERENCE_FILE
        self._view_on_disk = False
        self._done: dict[str, float] = {}
        self._load_view()

    def run(self, stop: threading.Event) -> None:
        self.reading = read_board(self.settings.sensor)  # load is measured from one reading to the next
        while not stop.wait(READ_S):
            self.step(time.monotonic(), datetime.now(UTC))
            memory.return_freed()
            self.beat = time.monotonic()

    def step(self, t: float, now: datetime) -> None:
        self.reading = read_board(self.settings.sensor)
        self._govern(t)
        if self._due("journal", JOURNAL_S, t):
            log.info("%s", self.reading)
        try:
            self._keep_view(t)
            if self._due("log", LOG_S, t):
                pace = self._inspector.camera_fps, self._inspector.analysis_hz
                row = thermal_log.Row(now, *self.reading, *pace)
                thermal_log.append(self._log_folder, row, self.settings.keep_days)
                self._report("thermal.log", None)
        except OSError as error:
            self._report("thermal.log", f"Cannot write to {self._log_folder.parent}: {error.strerror}")

    def _due(self, chore: str, interval: float, t: float) -> bool:
        due = t - self._done.get(chore, -math.inf) >= interval
        if due:
            self._done[chore] = t
        return due

    def _govern(self, t: float) -> None:
        temperature = self.reading.temperature
        self._governor.update(temperature, self.settings.hot, t)
        rate = self._governor.rate
        if rate != self._watcher.rate:
            log.info("Analysing %g frames a second. %s", rate, self.reading)
            self._watcher.rate = rate
        hot = None
        if self._governor.step:
            hot = (
                f"The board is at {temperature:.0f} °C, so analysis is slowed to {rate:g} "
                "frames a second: shade or cool the housing"
            )
        self._report("thermal.hot", hot)
        self._had_sensor |= temperature is not None
        failed = temperature is None and (self._had_sensor or self.settings.sensor)
        self._report("thermal.sensor", "The temperature sensor gives no reading" if failed else None)

    def _load_view(self) -> None:
        try:
            if self._view_file.exists():
                self._watcher.health.reference, self._view_on_disk = (
                    TamperReference.load(self._view_file),
                    True,
                )
        except (OSError, FlamewatchError):
            log.warning("Cannot read %s, so the view is learnt afresh", self._view_file)

    def _keep_view(self, t: float) -> None:
        """Kept on disk so that a restart does not bless a turned camera. Deleting the file does."""
        health = self._watcher.health
        if self._view_on_disk and not self._view_file.exists():
            log.info("Learning the wide camera's view afresh")
            health.reference, self._view_on_disk = TamperReference(), False
            self._done.pop("view", None)
        elif health.reference.learnt and health.clear and self._due("view", SAVE_VIEW_S, t):
            health.reference.save(self._view_file)
            self._view_on_disk = True
