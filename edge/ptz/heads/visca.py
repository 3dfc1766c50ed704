"""A VISCA camera, on a serial line or over IP."""

import contextlib

from edge.ptz.errors import MoveError, NoAnswer
from edge.ptz.geometry import Pose, wrap
from edge.ptz.heads.head import Reach, zoom_from_wire, zoom_to_wire
from edge.ptz.links import Line
from edge.ptz.profile import Profile
from edge.ptz.protocols import visca
from edge.ptz.protocols.visca import Refusal, Visca, from_nibbles


class ViscaHead:
    def __init__(self, line: Line, messages: Visca, profile: Profile, serial: bool) -> None:
        self.close = line.close
        self.reach = Reach.of(profile)
        self._line, self._messages, self._profile, self._serial = line, messages, profile, serial

    def open(self) -> None:
        self._line.open()
        if self._serial:
            self._line.send(visca.SET_ADDRESSES)
            self._line.send(visca.CLEAR_ALL)

    def move_to(self, pose: Pose) -> None:
        counts = self._profile.visca_counts_per_degree
        self._command(self._messages.zoom_to(round(zoom_to_wire(self._profile, pose.zoom))))
        self._command(self._messages.absolute(round(pose.pan * counts), round(pose.tilt * counts)))

    def drive(self, pan: float, tilt: float, zoom: float) -> None:
        self._command(self._messages.drive(pan, tilt))
        self._command(self._messages.drive_zoom(zoom))

    def stop(self) -> None:
        self._cancel()
        self.drive(0, 0, 0)

    def position(self) -> Pose:
        split, counts = self._messages.pan_nibbles, self._profile.visca_counts_per_degree
        place = self._exchange(self._messages.ask_pan_tilt(), split + 4)
        zoom = from_nibbles(self._exchange(self._messages.ask_zoom(), 4))
        pan, tilt = from_nibbles(place[:split]) / counts, from_nibbles(place[split:]) / counts
        return Pose(wrap(pan), tilt, zoom_from_wire(self._profile, zoom))

    def preset(self, number: int, store: bool) -> None:
        if number > 127:
            raise MoveError("VISCA presets end at 127")
        self._command(self._messages.preset(number, store))

    def _command(self, message: bytes) -> None:
        if not self._profile.reports_position:  # nothing comes back on this wiring
            self._line.send(message)
            return
        with contextlib.suppress(NoAnswer):  # it may have been heard; reading the position will tell
            self._exchange(message)

    def _exchange(self, message: bytes, nibbles: int = 0) -> bytes:
        def ask() -> bytes | Refusal:
            return self._line.ask(message, lambda heard: self._messages.reply(heard, nibbles))

        reply = ask()
        if reply == Refusal(visca.BUSY):
            self._cancel()
            reply = ask()
        if isinstance(reply, Refusal):
            raise MoveError(f"the head refused {message.hex(' ').upper()}: {visca.ERRORS[reply.code]}")
        return reply

    def _cancel(self) -> None:
        """A camera works on two commands at a time, and refuses a third, even a stop."""
        for socket in (1, 2):
            self._line.send(self._messages.cancel(socket))
