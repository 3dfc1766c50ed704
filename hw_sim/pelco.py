"""A Pelco-D or Pelco-P receiver. Like a real one, it ignores in silence whatever it does not like."""

from hw_sim.head import LONGEST_ZOOM, SimHead, magnification, travel_for


class PelcoReceiver:
    def __init__(self, head: SimHead, protocol: str = "pelco-d", address: int = 1) -> None:
        self.absolute_moves = True
        self._head, self._address, self._is_p = head, address, protocol == "pelco-p"
        self._window = b""

    def hear(self, data: bytes, t: float) -> bytes:
        answer = b""
        for byte in data:
            self._window = (self._window + bytes([byte]))[-8 if self._is_p else -7 :]
            if len(self._window) >= 7 and self._window == self._frame(*self._window[2:6]):
                command, first, second = self._window[3:6]
                answer += self._obey(command, first, second, t) or self._acknowledgement()
                self._window = b""
        return answer

    def _frame(self, a: int, b: int, c: int, d: int) -> bytes:
        if self._is_p:
            unit = self._address - 1
            return bytes([0xA0, unit, a, b, c, d, 0xAF, 0x0F ^ unit ^ a ^ b ^ c ^ d])
        return bytes([0xFF, self._address, a, b, c, d, (self._address + a + b + c + d) & 0xFF])

    def _acknowledgement(self) -> bytes:
        return b"\xa2" if self._is_p else bytes([0xFF, self._address, 0, self._window[-1]])

    def _obey(self, command: int, high: int, low: int, t: float) -> bytes:
        head, value = self._head, high * 256 + low
        if command % 2 == 0:
            for axis, forward, back, speed in (
                (head.pan, 0x02, 0x04, high),
                (head.tilt, 0x08, 0x10, low),
                (head.zoom, 0x20, 0x40, 63),
            ):
                sense = bool(command & forward) - bool(command & back)
                axis.run(sense * min(speed + 0.5, 63) / 63, t)  # speed 0 creeps
        elif command == 0x03:
            head.store(low, t)
        elif command == 0x07:
            head.recall(low, t)
        elif self.absolute_moves:
            return self._position_command(command, value, t)
        return b""

    def _position_command(self, command: int, value: int, t: float) -> bytes:
        head = self._head
        signed = (value if value < 18000 else value - 36000) / 100
        if command == 0x4B and value < 36000:
            head.pan.go(signed, t)
        elif command == 0x4D and value < 36000:
            head.tilt.go(-signed, t)
        elif command in (0x4F, 0x5F):
            head.zoom.go(travel_for(value / 100 if command == 0x5F else value / 65535 * LONGEST_ZOOM), t)
        power = magnification(head.zoom.reading(t))
        answers = {
            0x51: (0x59, round(head.pan.reading(t) * 100) % 36000),
            0x53: (0x5B, round(head.tilt.reading(t) * -100) % 36000),
            0x55: (0x5D, round(power / LONGEST_ZOOM * 65535)),
            0x61: (0x63, round(power * 100)),
        }
        if command not in answers:
            return b""
        opcode, reading = answers[command]
        return self._frame(0, opcode, reading >> 8, reading & 0xFF)
