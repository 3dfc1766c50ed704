"""A VISCA camera at address 1, bare as on a serial line or inside Sony's UDP envelope."""

import struct

from hw_sim.head import Axis, SimHead

COUNTS_PER_DEGREE = 14.4
_ZOOM_END = 0x4000
_SYNTAX_ERROR, _BUSY = b"\x90\x60\x02\xff", b"\x90\x60\x03\xff"


def _number(nibbles: list[int]) -> int:
    return int.from_bytes(bytes.fromhex("".join(f"{nibble & 15:x}" for nibble in nibbles)), signed=True)


def _nibbles(value: float) -> bytes:
    return bytes(int(digit, 16) for digit in f"{round(value) & 0xFFFF:04x}")


class ViscaCamera:
    def __init__(self, head: SimHead) -> None:
        self._head = head
        self._heard = b""
        self._sockets: dict[int, tuple[Axis, ...]] = {}  # commands under way, and the axes they wait for

    def hear(self, data: bytes, t: float) -> bytes:
        """Call it with no data too: a move's completion is announced when the move ends."""
        *messages, self._heard = (self._heard[-16:] + data).split(b"\xff")
        answer = self._completions(t)
        for message in messages:
            answer += self._answer(message, t) + self._completions(t)
        return answer

    def _completions(self, t: float) -> bytes:
        done = [socket for socket, axes in self._sockets.items() if all(a.rests_at <= t for a in axes)]
        for socket in done:
            del self._sockets[socket]
        return b"".join(bytes([0x90, 0x50 + socket, 0xFF]) for socket in done)

    def _answer(self, message: bytes, t: float) -> bytes:
        head = self._head
        match list(message):
            case [0x88, 0x30, 0x01]:
                return b"\x88\x30\x02\xff"
            case [0x88 | 0x81 as to, 0x01, 0x00, 0x01]:
                self._sockets.clear()
                return message + b"\xff" if to == 0x88 else b"\x90\x50\xff"
            case [0x81, 0x21 | 0x22 as cancel]:
                axes = self._sockets.pop(cancel & 3, None)
                for axis in axes or ():
                    axis.run(0, t)
                return bytes([0x90, 0x60 + (cancel & 3), 5 if axes is None else 4, 0xFF])
            case [0x81, 0x09, 0x06, 0x12]:
                angles = (head.pan.reading(t) + 180) % 360 - 180, head.tilt.reading(t)
                return b"\x90\x50" + b"".join(_nibbles(a * COUNTS_PER_DEGREE) for a in angles) + b"\xff"
            case [0x81, 0x09, 0x04, 0x47]:
                return b"\x90\x50" + _nibbles(head.zoom.reading(t) * _ZOOM_END) + b"\xff"
            case [0x81, 0x01, *command]:
                socket = next((socket for socket in (1, 2) if socket not in self._sockets), None)
                if socket is None:
                    return _BUSY
                axes = self._obey(command, t)
                if axes is None:
                    return _SYNTAX_ERROR
                self._sockets[socket] = axes
                return bytes([0x90, 0x40 + socket, 0xFF])
            case [0x81, *_]:
                return _SYNTAX_ERROR
        return b""

    def _obey(self, command: list[int], t: float) -> tuple[Axis, ...] | None:
        """The axes that must rest before the command is complete, or None if it is no command."""
        head = self._head
        match command:
            case [0x06, 0x01, pan, tilt, across, up] if 1 <= pan <= 0x18 and 1 <= tilt <= 0x14:
                head.pan.run({1: -1, 2: 1}.get(across, 0) * pan / 0x18, t)
                head.tilt.run({1: 1, 2: -1}.get(up, 0) * tilt / 0x14, t)
                return ()
            case [0x06, 0x02, pan, tilt, *place] if (
                len(place) == 8 and 1 <= pan <= 0x18 and 1 <= tilt <= 0x14
            ):
                head.pan.go(_number(place[:4]) / COUNTS_PER_DEGREE, t)
                head.tilt.go(_number(place[4:]) / COUNTS_PER_DEGREE, t)
                return head.pan, head.tilt
            case [0x04, 0x47, *place] if len(place) == 4:
                head.zoom.go(_number(place) / _ZOOM_END, t)
                return (head.zoom,)
            case [0x04, 0x07, how]:
                head.zoom.run({2: 1, 3: -1}.get(how >> 4, 0) * ((how & 7) + 1) / 8, t)
                return ()
            case [0x04, 0x3F, 0x01, preset]:
                head.store(preset, t)
                return ()
            case [0x04, 0x3F, 0x02, preset]:
                head.recall(preset, t)
                return head.axes
        return None


class ViscaOverIp:
    def __init__(self, head: SimHead) -> None:
        self._camera = ViscaCamera(head)
        self._sequence: int | None = None

    def reboot(self) -> None:
        """It then refuses everything until the controller resets the sequence number."""
        self._sequence = None

    def hear(self, datagram: bytes, t: float) -> list[bytes]:
        if not datagram:
            return self._wrap(self._camera.hear(b"", t))
        if len(datagram) < 9:
            return []
        kind, length, sequence = struct.unpack(">HHI", datagram[:8])
        payload = datagram[8:]
        if kind == 0x0200 and payload == b"\x01":
            self._sequence = 0
            return [struct.pack(">HHIB", 0x0201, 1, sequence, 1)]
        if self._sequence is None or sequence < self._sequence:
            return [struct.pack(">HHIBB", 0x0200, 2, sequence, 0x0F, 1)]
        if length != len(payload) or kind not in (0x0100, 0x0110):
            return [struct.pack(">HHIBB", 0x0200, 2, sequence, 0x0F, 2)]
        self._sequence = sequence
        return self._wrap(self._camera.hear(payload, t))

    def _wrap(self, answers: bytes) -> list[bytes]:
        return [
            struct.pack(">HHI", 0x0111, len(answer) + 1, self._sequence or 0) + answer + b"\xff"
            for answer in answers.split(b"\xff")[:-1]
        ]
