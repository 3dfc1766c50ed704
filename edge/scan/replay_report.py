"""The report of a replay: how often the camera would have alarmed, where, and at what."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from scipy.special import gammaincinv

from edge.choices import Sensitivity
from edge.config import load_config
from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.files import write_whole
from edge.model.trouble import refuse
from edge.page import render_page
from edge.scan.lessons import ReplayLessons
from edge.scan.replay import MAP, MOST_PICTURED, Replay
from edge.scan.reports import Replayed
from edge.unit.areas import AreaKind
from edge.unit.camera_view import camera_view
from edge.unit.memory_request import stored_memory
from edge.version import version

_DAY_S = 86400


def upper_bound(count: int, seconds: float) -> float:
    """A day, with 95% confidence, for events that come independently."""
    return float(gammaincinv(count + 1, 0.95)) * _DAY_S / seconds if seconds else math.inf


class ReplayReport:
    """However many recordings it is given, it keeps only so many pictures."""

    def __init__(self, settings: Path, camera: str | None, names: Sequence[str], path: Path) -> None:
        self.path, self._names = path, names
        self._config = config = load_config(settings)
        self._camera = config.camera(camera).name
        self._view = camera_view(config, self._camera, None)
        self._learnt = stored_memory(config, self._camera).describe()
        refuse("areas.file", self._view.areas_fault)
        # Now, rather than after hours of video.
        if path.suffix.lower() not in (".html", ".htm") or not os.access(path.parent, os.W_OK):
            raise FlamewatchError(f"--report {path}: name an .html file in a folder that can be written to")
        self._recordings: dict[int, Replayed] = {}
        self._pictured: Counter[bool] = Counter()
        self._backdrop = b""

    def detector(self) -> Detector:
        return Detector(
            sensitivity=self._config.sensitivity_of(self._camera), models=self._config.detect.models
        )

    def replay(self, detector: Detector, source: str) -> Replay:
        return Replay(self._config, self._camera, detector, source)

    def add(self, index: int, replayed: Replayed) -> None:
        kept = []
        for finding in replayed.findings:
            self._pictured[finding.alarm] += 1
            kept += [finding] * (self._pictured[finding.alarm] <= MOST_PICTURED)
        self._backdrop = self._backdrop or replayed.backdrop
        replayed.findings, replayed.backdrop = kept, b""
        replayed.view = replayed.view if any(each.alarm for each in kept) else None
        self._recordings[index] = replayed

    def write(self, failures: Sequence[str], stopped: bool) -> None:
        recordings = [(self._names[index], each) for index, each in sorted(self._recordings.items())]
        replays = [each for _, each in recordings]
        found = [
            (name, each.began and (each.began + timedelta(seconds=finding.t)).astimezone(), finding)
            for name, each in recordings
            for finding in each.findings
        ]
        alarming = [each for each in replays if each.view]
        lessons = ReplayLessons(
            camera=self._camera,
            views=tuple(each.view for each in alarming),
            alarms=tuple(
                (f.lesson, at) for at, each in enumerate(alarming) for f in each.findings if f.alarm
            ),
        )
        seconds = sum(each.seconds for each in replays)
        page = render_page(
            "scan/replay.html",
            unit=self._config.unit.name,
            camera=self._camera,
            version=version(),
            sensitivity=self._config.sensitivity_of(self._camera),
            stopped=stopped,
            failures=failures,
            recordings=recordings,
            seconds=seconds,
            undated_s=sum(each.seconds for each in replays if not each.began),
            a_day=lambda count: (count * _DAY_S / seconds if seconds else 0, upper_bound(count, seconds)),
            counts={alarm: sum(each.count(alarm) for each in replays) for alarm in (True, False)},
            alarms_at={level: sum(each.alarms_at[level] for each in replays) for level in Sensitivity},
            held_s=sum(each.held_s for each in replays),
            found={alarm: [each for each in found if each[2].alarm == alarm] for alarm in (True, False)},
            backdrop=self._backdrop,
            grid=MAP,
            cells=sorted(sum((each.cells for each in replays), Counter()).items()),
            areas={AreaKind.ZONE: self._view.zones, AreaKind.MASK: self._view.masks},
            learnt=sum(not each["set_aside"] for each in self._learnt),
            lessons=lessons.embedded(),
        )
        write_whole(self.path, page.encode(errors="replace"), private=False)
