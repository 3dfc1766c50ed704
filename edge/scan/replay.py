"""One recording, watched as its camera would watch it: with its zones, masks, schedules and site memory."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from edge.capture.health import SAMPLE_S, grey_levels
from edge.capture.tamper import TamperReference, edges
from edge.choices import Sensitivity
from edge.config import Config
from edge.detect.detector import Detector
from edge.detect.fusion import ALARM
from edge.frame import Frame
from edge.incident import Incidents, Notice
from edge.incident.manager import Areas
from edge.model.event_type import EventType
from edge.model.trouble import refuse
from edge.model.wire import new_id
from edge.pictures import jpeg
from edge.region import Box, Region, Verdict
from edge.scan.recordings import began
from edge.scan.reports import PicturedNotice, Replayed
from edge.unit.areas import AreaBook
from edge.unit.camera_folders import find_folders
from edge.unit.memory_request import stored_memory
from edge.unit.privacy import hidden_in
from edge.unit.site_memory_file import packed

MOST_PICTURED = 500  # alarms, and as many suspects; the rest are counted and mapped
MAP = (48, 27)  # cells
_THUMBNAIL_WIDTH, _MAP_WIDTH = 400, 1000


class Replay:
    """It changes nothing in the state folder."""

    def __init__(self, config: Config, camera: str, detector: Detector, source: str) -> None:
        self.rotate = config.cameras[camera].rotate
        self._result = Replayed(began(source))
        self._name = Path(source).name[-80:]
        self._detector, self._hidden = detector, hidden_in(config, camera)
        self._incidents = Incidents(suspect_after=0)
        self._others = {each: _OtherSensitivity(each) for each in Sensitivity}
        self._t, self._sampled = 0.0, -math.inf
        self._reference = TamperReference()
        self._open: dict[int, tuple[str, PicturedNotice]] = {}  # by incident
        self._site = stored_memory(config, camera)
        self._areas = AreaBook(camera, find_folders(config)[0][camera], self._enforce, self._local, refuse)
        self._areas.configure(config)
        detector.sensitivity_at, detector.memory = self._areas.sensitivity_at, self._site.memory

    def observe(self, frame: Frame) -> tuple[Sequence[Region], list[Notice]]:
        elapsed, self._t = frame.t - self._t, frame.t
        if frame.t - self._sampled >= SAMPLE_S:
            self._sample(frame)
        found = self._detector.observe(frame)
        regions = self._site.sift(found, frame.t)
        notices = self._incidents.observe(regions, frame.t)
        self._result.held_s += elapsed * bool(self._incidents.held)
        for notice in notices:
            self._note(notice, frame)
        for sensitivity, other in self._others.items():
            self._result.alarms_at[sensitivity] += other.alarms(found, frame.t)
        return regions, notices

    def result(self) -> Replayed:
        for number in list(self._open):
            self._close(number)
        self._result.seconds = self._t
        self._result.view = packed(self._reference.memory[0], self._hidden) if self._result.backdrop else None
        self._result.another_view = self._site.shows_another_view
        return self._result

    def _local(self) -> datetime | None:
        start = self._result.began
        return start and (start + timedelta(seconds=self._t)).astimezone()

    def _enforce(self, areas: Areas) -> None:
        for incidents in (self._incidents, *(other.incidents for other in self._others.values())):
            incidents.zones, incidents.masks = areas

    def _sample(self, frame: Frame) -> None:
        self._sampled = frame.t
        self._result.backdrop = self._result.backdrop or jpeg(frame, _MAP_WIDTH, hidden=self._hidden)
        self._areas.follow_schedules()
        self._reference.learn(edges(grey_levels(frame)))
        self._site.follow_view(self._reference)

    def _note(self, notice: Notice, frame: Frame) -> None:
        fire, alarm = notice.fire, notice.type is EventType.ALARM
        if alarm or notice.type is EventType.GONE:
            self._close(fire.number)
        if not (alarm or notice.type is EventType.SUSPECT):
            return
        if self._result.count(alarm) < MOST_PICTURED:
            picture = jpeg(frame, _THUMBNAIL_WIDTH, fire.box, self._hidden)
            self._result.findings.append(
                finding := PicturedNotice(alarm, frame.t, fire.confidence, fire.zone, picture)
            )
            if alarm:
                self._open[fire.number] = (key := new_id()), finding
                self._site.alarmed(key, f"Replay of {self._name} at {frame.t:.0f} s", fire.box)
        self._result.cells[alarm, *_cell(fire.box)] += 1

    def _close(self, number: int) -> None:
        if number in self._open:
            key, finding = self._open.pop(number)
            finding.lesson = self._site.ended(key)


class _OtherSensitivity:
    """The alarms that the same confidences would have raised."""

    def __init__(self, sensitivity: Sensitivity) -> None:
        self.incidents = Incidents()
        self._line = ALARM[sensitivity]
        self._burning: set[int] = set()

    def alarms(self, regions: Sequence[Region], t: float) -> int:
        fires = [each for each in regions if each.confidence >= self._line or each.id in self._burning]
        self._burning = {each.id for each in fires}
        if not (fires or self.incidents.tracks):
            return 0
        notices = self.incidents.observe([replace(each, verdict=Verdict.FIRE) for each in fires], t)
        return sum(notice.type is EventType.ALARM for notice in notices)


def _cell(box: Box) -> tuple[int, int]:
    column, row = (min(int(at * cells), cells - 1) for at, cells in zip(box.centre, MAP, strict=True))
    return column, row
