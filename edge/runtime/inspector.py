"""Judges the cameras and the analysis from outside their threads, which may be the ones that are stuck."""

import math
from collections import deque
from typing import NamedTuple

from edge.capture.health import ADVICE, Fault, Stillness
from edge.capture.live import Camera
from edge.detect.detector import SLOWEST_HZ
from edge.events import ReportTrouble
from edge.runtime.watcher import Watcher

LOST_S = 8.0
WINDOW_S = 15.0
KEEPING_UP = 0.6  # of the frames that the analysis clock asks for
OVERLOAD_MEMORY_S = 30.0
SLOW_FOR_S = 10.0


class _Counts(NamedTuple):
    t: float
    received: int
    analysed: int


class Inspector:
    def __init__(self, wide: Camera, watcher: Watcher, report: ReportTrouble) -> None:
        self.camera_fps = 0.0
        self.analysis_hz = 0.0
        self._wide = wide
        self._watcher = watcher
        self._report = report
        self._counts: deque[_Counts] = deque()
        self._zoom_stillness = Stillness()
        self._excused_until = -math.inf

    def inspect(self, zoom: Camera | None, t: float) -> None:
        self._report("wide.lost", _lost(self._wide, "The unit is blind: no video from the wide camera", t))
        for fault in Fault:
            raised = fault in self._watcher.health.faults
            self._report(f"wide.{fault}", f"The wide picture {ADVICE[fault]}" if raised else None)
        refusal = self._watcher.refusal
        self._report("wide.unusable", refusal and f"The unit is blind: {refusal}")
        self._inspect_pace(t)

        self._report("zoom.lost", _lost(zoom, "No video from the zoom camera", t) if zoom else None)
        frame = zoom.peek() if zoom else None
        frozen = frame is not None and self._zoom_stillness.frozen(frame)
        self._report("zoom.frozen", f"The zoom picture {ADVICE[Fault.FROZEN]}" if frozen else None)

    def _inspect_pace(self, t: float) -> None:
        self._counts.append(now := _Counts(t, self._wide.frames, self._watcher.frames))
        while len(self._counts) > 1 and t - self._counts[1].t >= WINDOW_S:
            self._counts.popleft()
        then = self._counts[0]
        span = max(t - then.t, 1.0)
        self.camera_fps = (now.received - then.received) / span
        self.analysis_hz = min((now.analysed - then.analysed) / span, self._watcher.rate)

        wanted = min(self.camera_fps, self._watcher.rate)
        settled = span >= WINDOW_S and not self._watcher.refusal
        behind = None
        if t - self._wide.overloaded_at < OVERLOAD_MEMORY_S:
            behind = "The board cannot decode the wide camera in time: lower its picture size or frame rate"
        elif settled and self.analysis_hz < KEEPING_UP * wanted:
            behind = f"Analysis is falling behind, at {self.analysis_hz:.1f} of {wanted:.0f} frames a second"
        self._report("analysis.behind", behind)

        # An outage lowers the average too, before and after it is reported by its own name.
        if self._wide.silence(t) > LOST_S or not now.received:
            self._excused_until = t + WINDOW_S
        elif not settled or self.camera_fps >= KEEPING_UP * SLOWEST_HZ:
            self._excused_until = max(self._excused_until, t + SLOW_FOR_S)
        slow = t > self._excused_until
        message = (
            f"The wide camera gives {self.camera_fps:.1f} frames a second; detection needs {SLOWEST_HZ:.0f}"
        )
        self._report("wide.slow", message if slow else None)


def _lost(camera: Camera, what: str, t: float) -> str | None:
    if camera.silence(t) < LOST_S:
        return None
    return f"{what} ({camera.fault})" if camera.fault else what
