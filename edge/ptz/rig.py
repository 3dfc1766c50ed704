"""One head, its zoom camera and the wide ones, put together from the settings."""

import os
from collections.abc import Callable
from pathlib import Path

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.pictures import Hidden, jpeg
from edge.ptz.aiming import AimedFrame, Aimer
from edge.ptz.calibration_file import FILE_NAME, Calibration, load_calibration
from edge.ptz.clock import Clock, InterruptibleClock
from edge.ptz.feed import Feed, FrameSource
from edge.ptz.geometry import Mapping
from edge.ptz.heads.connect import make_head
from edge.ptz.links import HeadLink, Trace
from edge.ptz.motion import Mover
from edge.ptz.privacy import hidden_in_zoom
from edge.ptz.settings import MountSettings, PtzSettings


class WideView:
    """One wide camera, as the head knows it."""

    def __init__(self, aimer: Aimer, folder: Path, hidden: Hidden | None) -> None:
        self.aimer, self.folder, self.hidden = aimer, folder, hidden
        self.nominal = aimer.mapping
        self.calibration: Calibration | None = None
        self.calibration_fault: str | None = None
        self.damaged = False  # its calibration file, as against having none

    def adopt(self, calibration: Calibration) -> None:
        self.calibration, self.calibration_fault, self.aimer.mapping = calibration, None, calibration.mapping


class PtzRig:
    """Used by one thread at a time. Nothing is opened until `connect`. Add a wide camera before use."""

    def __init__(
        self, ptz: PtzSettings, zoom: FrameSource | None, clock: Clock, link: HeadLink | None = None
    ) -> None:
        self.settings, self.profile = ptz, ptz.head_profile()
        self.trace: Trace = lambda line: None
        self.while_waiting: Callable[[], None] = lambda: None  # may raise, to end what the rig is doing
        self.clock = InterruptibleClock(clock, lambda: self.while_waiting())
        # The driver gets the plain clock: nothing may come between it and a stop.
        self.head = make_head(ptz, self.profile, clock, lambda line: self.trace(line), link)
        self.mover = Mover(self.head, self.profile, self.clock)
        self.views: dict[str, WideView] = {}
        self.camera = ""  # the one whose picture places refer to
        self._zoom = Feed(zoom, self.clock) if zoom else None

    def add_camera(
        self, name: str, source: FrameSource, mount: MountSettings, folder: Path, hidden: Hidden | None = None
    ) -> None:
        nominal, wide = Mapping.nominal(self.settings, mount, self.profile), Feed(source, self.clock)
        aimer = Aimer(self.mover, wide, self._zoom, nominal, self.settings.video_delay, self.clock)
        self.views[name] = WideView(aimer, folder, hidden)
        self.camera = self.camera or name

    @property
    def aimer(self) -> Aimer:
        return self.views[self.camera].aimer

    @property
    def nominal(self) -> Mapping:
        return self.views[self.camera].nominal

    @property
    def calibration(self) -> Calibration | None:
        return self.views[self.camera].calibration

    @property
    def served(self) -> list[str]:
        """The cameras that it is calibrated against. Until there is one, the first by nominal geometry."""
        return [name for name, view in self.views.items() if view.calibration] or list(self.views)[:1]

    def calibration_fault(self, camera: str) -> str | None:
        view = self.views[camera]
        return view.calibration_fault if camera in self.served or view.damaged else None

    def use(self, camera: str) -> None:
        if camera != self.camera:
            self.aimer.facing, self.aimer.confirmed, self.camera = None, AimedFrame(None), camera

    def load_calibration(self) -> None:
        for view in self.views.values() if self.profile.absolute_moves else ():  # steering needs none
            try:
                view.adopt(load_calibration(view.folder))
            except FlamewatchError as error:
                view.calibration_fault, view.damaged = str(error), os.path.lexists(view.folder / FILE_NAME)
        self.use(self.served[0])

    def keep(self, calibration: Calibration) -> None:
        calibration.save(self.views[self.camera].folder)
        self.views[self.camera].adopt(calibration)

    def hidden(self, frame: Frame) -> Hidden | None:
        """What privacy hides of a zoom frame. Any thread may ask."""
        if all(view.hidden is None for view in self.views.values()):
            return None
        views = (self.views[name] for name in self.served)
        private = [(view.aimer, view.hidden) for view in views if view.hidden is not None]
        return hidden_in_zoom(private, self.aimer.pose_of(frame))

    def jpeg(self, frame: Frame) -> bytes:
        return jpeg(frame, hidden=self.hidden(frame))

    def connect(self) -> None:
        """The first command is always a stop: whoever had the head before may have died while driving it."""
        self.head.close()
        self.head.open()
        self.mover.halt()
