"""A Pelco-D or Pelco-P head."""

from edge.ptz.errors import MoveError
from edge.ptz.geometry import Pose, wrap
from edge.ptz.heads.head import Reach, zoom_from_wire, zoom_to_wire
from edge.ptz.links import Line
from edge.ptz.profile import Profile
from edge.ptz.protocols.pelco import Opcode, Pelco, hundredths

_SPECIAL_PRESETS = frozenset([33, 34, *range(65, 100)])  # flip, zero, menus and endless scans


class PelcoHead:
    def __init__(self, line: Line, frames: Pelco, profile: Profile) -> None:
        self.open, self.close = line.open, line.close
        self.reach = Reach.of(profile)
        self._line, self._frames, self._profile = line, frames, profile
        by_position = profile.pelco_zoom == "position"
        self._set_zoom = Opcode.SET_ZOOM if by_position else Opcode.SET_MAGNIFICATION
        self._query_zoom = Opcode.QUERY_ZOOM if by_position else Opcode.QUERY_MAGNIFICATION
        self._last_goal: Pose | None = None

    def move_to(self, pose: Pose) -> None:
        # Zoom is slowest, so it starts first.
        commands = [
            (self._set_zoom, round(zoom_to_wire(self._profile, pose.zoom))),
            (Opcode.SET_PAN, hundredths(pose.pan)),
            (Opcode.SET_TILT, hundredths(-pose.tilt)),
        ]
        # On some heads a tilt command aborts the pan, so a repeated move sends the pan last.
        for opcode, value in reversed(commands) if pose == self._last_goal else commands:
            self._line.send(self._frames.command(opcode, value))
        self._last_goal = pose

    def drive(self, pan: float, tilt: float, zoom: float) -> None:
        self._line.send(self._frames.drive(pan, tilt, zoom))

    def stop(self) -> None:
        # Twice, because nothing tells us that a frame was lost, and some heads then turn for ever.
        self.drive(0, 0, 0)
        self.drive(0, 0, 0)

    def position(self) -> Pose:
        pan, tilt, zoom = (self._query(q) for q in (Opcode.QUERY_PAN, Opcode.QUERY_TILT, self._query_zoom))
        return Pose(wrap(pan / 100), wrap(-tilt / 100), zoom_from_wire(self._profile, zoom))

    def preset(self, number: int, store: bool) -> None:
        if number in _SPECIAL_PRESETS and not self._profile.special_presets:
            raise MoveError(
                f"on many heads preset {number} is a function; the profile's special_presets allows it"
            )
        self._line.send(self._frames.command(Opcode.SET_PRESET if store else Opcode.GO_TO_PRESET, number))

    def _query(self, query: Opcode) -> int:
        return self._line.ask(self._frames.command(query), lambda heard: self._frames.answer(query, heard))
