"""Whatever keeps a camera from showing a fire, as troubles by their codes.

`check` is for a thread other than capture and analysis, which may be the ones that are stuck. It takes the
time as an argument, and touches neither clock nor disk.
"""

import math
from pathlib import Path

from edge.capture.cadence import WINDOW_S, Cadence, Pace
from edge.capture.health import SYMPTOMS, PictureHealth
from edge.capture.live import Camera
from edge.capture.tamper import ReferenceFile, TamperReference
from edge.detect.stages import ANALYSIS_HZ
from edge.frame import Frame

LOST_S = 8.0
_CHECK_S = 1.0  # between checks, at most; a gap must outlast LOST_S by this to be sure of being seen
KEEPING_UP = 0.6  # of the frames that the analysis clock asks for
MEMORY_S = 20.0  # of a fault that ended a connection: time enough for it to show on the next


class _Supervisor:
    _role: str
    _lost: str

    def __init__(self, camera: Camera, health: PictureHealth) -> None:
        self._camera = camera
        self._health = health
        self._began = math.inf

    @property
    def still(self) -> bool:
        return self._health.still

    def _faults(self, t: float) -> dict[str, str]:
        self._began = min(self._began, t)
        camera, role = self._camera, self._role
        faults = {f"{role}.{fault}": f"The {role} picture {SYMPTOMS[fault]}" for fault in self._health.faults}
        if min(camera.silence(t), t - self._began) >= LOST_S:
            faults[f"{role}.lost"] = f"{self._lost} ({camera.fault})" if camera.fault else self._lost
        if t - camera.damaged_at < MEMORY_S:
            faults[f"{role}.damaged"] = f"The {role} camera's video arrives damaged"
        return faults


class ZoomSupervisor(_Supervisor):
    _role, _lost = "zoom", "No video from the zoom camera"

    def __init__(self, camera: Camera) -> None:
        super().__init__(camera, PictureHealth(fixed=False))

    def check(self, t: float, steered: bool = False) -> dict[str, str]:
        """The faults that hold now."""
        frame = self._camera.peek(t)
        if frame and self._health.due(frame.t):
            self._health.observe(frame, colour_expected=False, steered=steered)
        return self._faults(t)


class VideoSupervisor(_Supervisor):
    """Of one wide camera and its analysis."""

    _role, _lost = "wide", "No video from the wide camera, so the unit is blind there"

    def __init__(self, camera: Camera, reference_file: Path | None = None) -> None:
        self._file = reference_file and ReferenceFile(reference_file)
        super().__init__(camera, PictureHealth(self._file.load() if self._file else None))
        self.camera_fps = 0.0
        self.analysis_hz = 0.0
        self._analysed = Cadence(outage_s=LOST_S + _CHECK_S)
        self._patchy = self._late = False

    @property
    def clear(self) -> bool:
        """False from the first doubtful picture, long before a fault is raised."""
        return self._health.clear

    @property
    def blind(self) -> bool:
        return self._health.blind

    @property
    def reference(self) -> TamperReference:
        return self._health.reference

    def observe(self, frame: Frame, colour_expected: bool = True, light_expected: bool = True) -> None:
        """Take each frame that the detector has been given, on the thread that gave it."""
        self._analysed.add(frame.t)
        if self._health.due(frame.t):
            self._health.observe(frame, colour_expected, light_expected)

    def keep_reference(self, t: float) -> None:
        """Every few seconds, on a thread that may wait for the disk. Raises OSError."""
        if not self._file:
            return
        if self._file.deleted():
            self._health.relearn()
        elif self._health.reference.learnt and self._health.clear:
            self._file.save(self._health.reference, t)

    def check(self, t: float, rate: float = ANALYSIS_HZ, refusal: str | None = None) -> dict[str, str]:
        """The faults that hold now, given the analysis rate asked for and any refusal by the detector."""
        faults = self._faults(t)
        received, analysed = self._camera.arrivals.pace(t), self._analysed.pace(t)
        self.camera_fps, self.analysis_hz = received.fps, min(analysed.fps, rate)
        if refusal:
            faults["wide.unusable"] = f"The unit is blind there: {refusal}"
        elif "wide.lost" not in faults:
            faults |= self._pace_faults(t, received, analysed, min(received.fps, rate))
        if t - self._camera.overloaded_at < MEMORY_S:
            faults["analysis.behind"] = "The board cannot decode the wide camera in time"
        if self._file and self._file.damaged:
            faults["wide.reference"] = (
                "The wide camera's stored view cannot be read, so a turn while the unit was off would go "
                "unnoticed"
            )
        return faults

    def _pace_faults(self, t: float, received: Pace, analysed: Pace, wanted: float) -> dict[str, str]:
        """What reaches the detector says whether there is a fault, and what arrives says whose it is."""
        self._patchy = not analysed.steady if self._patchy else analysed.patchy
        behind = t - self._began >= WINDOW_S / 2 and wanted >= 1 and analysed.fps < KEEPING_UP * wanted
        self._late = received.steady if analysed.patchy else self._late and self._patchy
        if self._late or (behind and not received.patchy):
            pace = f"{analysed.fps:.1f} of {wanted:.0f} frames a second"
            return {"analysis.behind": f"Analysis is falling behind, at {pace}"}
        if behind or self._patchy:
            gaps = f", with gaps of {received.longest_gap:.1f} s" if received.longest_gap >= 1 else ""
            return {
                "wide.slow": f"The wide camera gives {received.fps:.1f} frames a second{gaps}; detection "
                "needs a steady 5 or more"
            }
        return {}
