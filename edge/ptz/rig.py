"""One head and two cameras, put together from the settings."""

from collections.abc import Callable
from pathlib import Path

from edge.errors import FlamewatchError
from edge.ptz.aiming import Aimer
from edge.ptz.calibration_file import Calibration, load_calibration
from edge.ptz.clock import Clock, InterruptibleClock
from edge.ptz.feed import Feed, FrameSource
from edge.ptz.geometry import Mapping
from edge.ptz.heads.connect import make_head
from edge.ptz.links import HeadLink, Trace
from edge.ptz.motion import Mover
from edge.ptz.settings import MountSettings, PtzSettings


class PtzRig:
    """Used by one thread at a time. Nothing is opened until `connect`."""

    def __init__(
        self,
        ptz: PtzSettings,
        mount: MountSettings,
        state_dir: Path,
        cameras: tuple[FrameSource, FrameSource | None],
        clock: Clock,
        link: HeadLink | None = None,
    ) -> None:
        self.settings, self.profile, self.state_dir = ptz, ptz.head_profile(), state_dir
        self.trace: Trace = lambda line: None
        self.while_waiting: Callable[[], None] = lambda: None  # may raise, to end what the rig is doing
        self.clock = InterruptibleClock(clock, lambda: self.while_waiting())
        # The driver gets the plain clock: nothing may come between it and a stop.
        self.head = make_head(ptz, self.profile, clock, lambda line: self.trace(line), link)
        self.mover = Mover(self.head, self.profile, self.clock)
        self.nominal = Mapping.nominal(ptz, mount, self.profile)
        wide, zoom = Feed(cameras[0], self.clock), Feed(cameras[1], self.clock) if cameras[1] else None
        self.aimer = Aimer(self.mover, wide, zoom, self.nominal, ptz.video_delay, self.clock)
        self.calibration: Calibration | None = None
        self.calibration_fault: str | None = None

    def load_calibration(self) -> None:
        if not self.profile.absolute_moves:
            return  # steering by pictures needs none
        try:
            self._adopt(load_calibration(self.state_dir))
        except FlamewatchError as error:
            self.calibration_fault = str(error)

    def keep(self, calibration: Calibration) -> None:
        calibration.save(self.state_dir)
        self._adopt(calibration)

    def connect(self) -> None:
        """The first command is always a stop: whoever had the head before may have died while driving it."""
        self.head.close()
        self.head.open()
        self.mover.halt()

    def _adopt(self, calibration: Calibration) -> None:
        self.calibration, self.calibration_fault, self.aimer.mapping = calibration, None, calibration.mapping
