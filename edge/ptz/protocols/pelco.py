"""Pelco-D and Pelco-P. They carry the same four bytes of command in different frames."""

import functools
import operator
from enum import IntEnum

TOP_SPEED = 0x3F


class Opcode(IntEnum):
    SET_PRESET = 0x03
    GO_TO_PRESET = 0x07
    SET_PAN = 0x4B
    SET_TILT = 0x4D
    SET_ZOOM = 0x4F
    SET_MAGNIFICATION = 0x5F
    QUERY_PAN = 0x51
    QUERY_TILT = 0x53
    QUERY_ZOOM = 0x55
    QUERY_MAGNIFICATION = 0x61


ANSWERS = {
    Opcode.QUERY_PAN: 0x59,
    Opcode.QUERY_TILT: 0x5B,
    Opcode.QUERY_ZOOM: 0x5D,
    Opcode.QUERY_MAGNIFICATION: 0x63,
}


def hundredths(degrees: float) -> int:
    """An angle as the wire has it. Tilt counts downwards there."""
    return round(degrees * 100) % 36000


class Pelco:
    """The frames for one head."""

    def __init__(self, address: int, variant_p: bool = False) -> None:
        self._address, self._variant_p = address, variant_p

    def command(self, opcode: int, value: int = 0) -> bytes:
        payload = bytes([0, opcode]) + value.to_bytes(2)
        if self._variant_p:
            body = bytes([0xA0, self._address - 1, *payload, 0xAF])
            return body + bytes([functools.reduce(operator.xor, body)])
        return bytes([0xFF, self._address, *payload, (self._address + sum(payload)) % 256])

    def drive(self, pan: float, tilt: float, zoom: float) -> bytes:
        """Each from -1 to 1. Speed 0 still creeps, so only clearing a direction's bit stops an axis."""
        bits = sum(
            forward if speed > 0 else back
            for speed, forward, back in ((pan, 0x02, 0x04), (tilt, 0x08, 0x10), (zoom, 0x20, 0x40))
            if speed
        )
        return self.command(bits, round(abs(pan) * TOP_SPEED) << 8 | round(abs(tilt) * TOP_SPEED))

    def answer(self, query: Opcode, heard: bytes) -> int | None:
        """The value in the last answer to `query` among the bytes, whatever echo and noise surround it."""
        start = self.command(ANSWERS[query])[:4]
        end = len(heard)
        while (at := heard.rfind(start, 0, end)) >= 0:
            value = int.from_bytes(heard[at + 4 : at + 6])
            if heard.startswith(self.command(ANSWERS[query], value), at):
                return value
            end = at + 3
        return None
