"""A few seconds of one camera's video, judged by the measures that the running unit uses."""

import time
from collections import Counter
from datetime import datetime
from pathlib import Path

from edge.capture.cadence import BREAK_S
from edge.capture.health import SYMPTOMS, Fault, PictureMeasures, Stillness, grey_levels
from edge.capture.live import Camera
from edge.capture.settings import WideSettings
from edge.capture.source import is_url
from edge.capture.supervision import LOST_S, MEMORY_S
from edge.capture.tamper import REFERENCE_FILE, ReferenceFile, TamperReference, edges
from edge.detect.colour import colourless
from edge.detect.detector import SLOWEST_HZ, Detector
from edge.detect.stages import ANALYSIS_HZ
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.schedule import in_hours
from edge.unit.checklist.findings import Finding, Grade, failed, noted, passed

WATCH_S = 3.0
_SAMPLE_S = 0.5
_SLACK = 0.85  # for a rate counted over so short a time


class VideoSample:
    """Pure: frames in, faults out."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []  # the last few of those judged
        self.seconds = self.fps = 0.0
        self.frozen = False
        self._stillness = Stillness()
        self._first: tuple[float, int] | None = None

    def add(self, frame: Frame, count: int) -> bool:
        """Whether it has seen enough. A still picture is watched until the unit would call it frozen."""
        began, before = self._first = self._first or (frame.t, count)
        self.seconds = frame.t - began
        self.fps = (count - before) / self.seconds if self.seconds else 0.0
        if self.frames and frame.t - self.frames[-1].t < _SAMPLE_S:
            return False
        self.frames = [*self.frames[-4:], frame]
        self.frozen = self._stillness.frozen(frame)
        return self.frozen or (self.seconds >= WATCH_S and not self._stillness.still_s)

    def fault(self, reference: TamperReference | None = None) -> Fault | None:
        """What most of its pictures show, so that a passing lorry neither fails it nor lets it pass."""

        def of(frame: Frame) -> Fault | None:
            grey = grey_levels(frame)
            fault = PictureMeasures.of(grey).fault(margin=1.0)
            return fault or (Fault.TURNED if reference and reference.differs(edges(grey)) else None)

        faults = [fault for frame in self.frames if (fault := of(frame))]
        if 2 * len(faults) > len(self.frames):
            return Counter(faults).most_common(1)[0][0]
        return Fault.FROZEN if self.frozen else None


def watch(
    role: str, name: str, camera: Camera, detector: Detector | None
) -> tuple[Finding, VideoSample | None]:
    settings, sample = camera.settings, VideoSample()
    began = time.monotonic()  # an idle camera's last frame is too old to count from
    grace = LOST_S if is_url(settings.address()) else 0.0  # as the unit gives one that refuses a connection
    while not (frame := camera.wait(began, 0.1)):
        if (t := time.monotonic()) > began + grace and not camera.may_be_late(t):
            return failed(f"{role}.lost", name, camera.fault or f"{settings.shown()}: no picture"), None
    while not sample.add(frame, camera.frames):
        if not (frame := camera.wait(frame.t, BREAK_S)):
            return failed(
                f"{role}.lost", name, f"the video started, and then stopped for {BREAK_S:g} s"
            ), None
        try:
            if detector:
                detector.observe(frame)
        except FlamewatchError as error:
            return failed("wide.unusable", name, str(error)), None
    text = f"{frame.width}×{frame.height} at {sample.fps:.0f} fps"
    if time.monotonic() - camera.damaged_at < MEMORY_S:
        return failed(f"{role}.damaged", name, f"{text}, but it arrives damaged"), sample
    if sample.fps < _SLACK * SLOWEST_HZ:
        return failed("wide.slow", name, f"{text} is too slow to follow a flame"), sample
    if Path(settings.address()).is_file():
        return failed("check.source", name, f"{text}, but it is a recording, played in a loop"), sample
    if sample.fps < _SLACK * ANALYSIS_HZ:
        return noted("wide.slow", name, f"{text}, so a small or distant flame needs longer to alarm"), sample
    return passed(name, text), sample


def wide_picture(
    name: str, sample: VideoSample, settings: WideSettings, folder: Path, now: datetime
) -> Finding:
    stored = ReferenceFile(folder / REFERENCE_FILE)
    fault = sample.fault(stored.load())
    if fault is Fault.DARK and in_hours(settings.dark_hours, now):
        if not sample.frozen:
            return Finding(
                name, Grade.NOTE, "it is dark, as dark_hours expects. Check again with the lights on"
            )
        fault = Fault.FROZEN
    if not fault and colourless(sample.frames[-1]) and not in_hours(settings.monochrome_hours, now):
        fault = Fault.MONOCHROME
    if fault:
        return failed(f"wide.{fault}", name, f"it {SYMPTOMS[fault]}")
    if stored.damaged:
        return failed("wide.reference", name, "its stored view cannot be read")
    return passed(name, "live, lit, uncovered and in focus")


def zoom_picture(sample: VideoSample) -> Finding:
    fault, name = sample.fault(), "zoom picture"
    if fault is Fault.DEFOCUSED and not sample.frozen:  # it may still be focusing after a move
        return noted("wide.defocused", name, f"it {SYMPTOMS[fault]}")
    if fault := Fault.FROZEN if fault is Fault.DEFOCUSED else fault:
        return failed(f"zoom.{fault}", name, f"it {SYMPTOMS[fault]}")
    return passed(name, "live, lit, uncovered and in focus")
