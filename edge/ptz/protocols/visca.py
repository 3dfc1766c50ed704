"""VISCA, and the envelope that carries it over UDP."""

import re
import struct
from dataclasses import dataclass

PAN_TOP_SPEED, TILT_TOP_SPEED, ZOOM_TOP_SPEED = 0x18, 0x14, 7
SET_ADDRESSES, CLEAR_ALL = bytes.fromhex("88 30 01 FF"), bytes.fromhex("88 01 00 01 FF")
UDP_PORT = 52381

BUSY = 0x03
ERRORS = {0x01: "wrong length", 0x02: "syntax error", BUSY: "busy", 0x41: "not possible now"}


@dataclass(frozen=True, slots=True)
class Refusal:
    code: int


def from_nibbles(nibbles: bytes) -> int:
    """Two's complement."""
    value = sum(nibble << 4 * place for place, nibble in enumerate(reversed(nibbles)))
    return value - (1 << 4 * len(nibbles)) if nibbles[0] & 8 else value


def _nibbles(value: int, count: int = 4) -> list[int]:
    return [value >> 4 * place & 0xF for place in reversed(range(count))]


class Visca:
    """The messages for one camera."""

    def __init__(self, address: int, pan_nibbles: int = 4) -> None:
        self._address, self.pan_nibbles = address, pan_nibbles

    def absolute(self, pan: int, tilt: int) -> bytes:
        place = [*_nibbles(pan, self.pan_nibbles), *_nibbles(tilt)]
        return self._message(0x01, 0x06, 0x02, PAN_TOP_SPEED, TILT_TOP_SPEED, *place)

    def drive(self, pan: float, tilt: float) -> bytes:
        """Each from -1 to 1. Some cameras refuse speed 0, even in a stop."""
        speeds = max(round(abs(pan) * PAN_TOP_SPEED), 1), max(round(abs(tilt) * TILT_TOP_SPEED), 1)
        across = 3 if not pan else 2 if pan > 0 else 1
        up = 3 if not tilt else 1 if tilt > 0 else 2
        return self._message(0x01, 0x06, 0x01, *speeds, across, up)

    def zoom_to(self, position: int) -> bytes:
        return self._message(0x01, 0x04, 0x47, *_nibbles(position))

    def drive_zoom(self, zoom: float) -> bytes:
        sense = 0 if not zoom else 0x20 if zoom > 0 else 0x30
        return self._message(0x01, 0x04, 0x07, sense | round(abs(zoom) * ZOOM_TOP_SPEED))

    def preset(self, number: int, store: bool) -> bytes:
        return self._message(0x01, 0x04, 0x3F, 1 if store else 2, number)

    def cancel(self, socket: int) -> bytes:
        return self._message(0x20 | socket)

    def ask_pan_tilt(self) -> bytes:
        return self._message(0x09, 0x06, 0x12)

    def ask_zoom(self) -> bytes:
        return self._message(0x09, 0x04, 0x47)

    def reply(self, heard: bytes, nibbles: int = 0) -> bytes | Refusal | None:
        """An answer of that many nibbles or, with none expected, the acknowledgement; or else a refusal.

        Echoes, noise, and the completion or cancellation of earlier commands are passed over.
        """
        wanted = rb"\x50([\x00-\x0f]{%d})" % nibbles if nibbles else rb"[\x41\x42]()"
        refused = rb"[\x60-\x62]([%s])" % re.escape(bytes(ERRORS))
        found = re.search(rb"%c(?:%s|%s)\xff" % (0x80 + 16 * self._address, wanted, refused), heard)
        if found is None:
            return None
        return Refusal(found[2][0]) if found[2] else found[1]

    def _message(self, *body: int) -> bytes:
        return bytes([0x80 + self._address, *body, 0xFF])


class Envelope:
    """Numbers the datagrams of one controller."""

    def __init__(self) -> None:
        self._sequence = 0

    def reset(self) -> bytes:
        self._sequence = 0
        return self._seal(0x0200, b"\x01")

    def wrap(self, message: bytes) -> bytes:
        return self._seal(0x0110 if message[1] == 0x09 else 0x0100, message)

    @staticmethod
    def unwrap(datagram: bytes) -> bytes:
        """A reply's sequence number is not checked: some cameras always send the same one."""
        return datagram[8:] if datagram.startswith(b"\x01\x11") else b""

    @staticmethod
    def wants_reset(datagram: bytes) -> bool:
        return datagram.startswith(b"\x02") and datagram[8:] == b"\x0f\x01"

    def _seal(self, kind: int, payload: bytes) -> bytes:
        self._sequence = (self._sequence + 1) % 2**32
        return struct.pack(">HHI", kind, len(payload), self._sequence) + payload
