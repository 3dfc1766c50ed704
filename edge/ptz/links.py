"""Carrying bytes to a head and back: serial ports, serial servers and UDP."""

import contextlib
import errno
import os
import socket
import termios
from collections.abc import Callable, Iterator
from typing import Protocol, TypeAlias, TypeVar
from urllib.parse import urlsplit

import serial

from edge.ptz.clock import TICK, Clock
from edge.ptz.errors import LinkError, NoAnswer
from edge.ptz.profile import Profile
from edge.ptz.protocols.visca import UDP_PORT, Envelope

Trace: TypeAlias = Callable[[str], None]
T = TypeVar("T")

_TRIES = 2
_KEPT = 256  # bytes; far more than any answer with its echo
_BABBLE = 0.004  # seconds counted for a read that brings something, so that endless noise ends a wait too
_REASONS = {
    errno.EAGAIN: "another program has it open",
    errno.EACCES: "permission denied; is this user in the dialout group?",
}


class HeadLink(Protocol):
    """Every method but `close` raises LinkError when the link is gone."""

    def open(self) -> None: ...

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Whatever has come, after waiting a moment if nothing has."""

    def close(self) -> None: ...


@contextlib.contextmanager
def _explained(port: str) -> Iterator[None]:
    try:
        yield
    except (OSError, termios.error, ValueError) as error:  # termios.error is no OSError
        code = getattr(error, "errno", None) or getattr(error.__context__, "errno", None) or 0
        reason = _REASONS.get(code) or (os.strerror(code) if code > 0 else str(error))
        raise LinkError(f"the head's port {port} cannot be used: {reason}") from None


class SerialLink:
    def __init__(self, port: str, baud: int) -> None:
        self._port, self._baud = port, baud
        self._serial = serial.Serial()  # closed

    def open(self) -> None:
        write_timeout = None if self._port.startswith("rfc2217:") else 1.0  # which refuses one
        with _explained(self._port):
            self._serial = serial.serial_for_url(
                self._port, self._baud, timeout=TICK, write_timeout=write_timeout, exclusive=True
            )

    def write(self, data: bytes) -> None:
        with _explained(self._port):
            self._serial.write(data)

    def read(self) -> bytes:
        with _explained(self._port):
            return self._serial.read(max(self._serial.in_waiting, 1))

    def close(self) -> None:
        with contextlib.suppress(OSError, termios.error):
            self._serial.close()


class UdpLink:
    """VISCA over IP."""

    def __init__(self, url: str, profile: Profile, trace: Trace) -> None:
        self._url, self._local_port, self._trace = url, profile.visca_local_port, trace
        self._envelope = Envelope() if profile.visca_envelope else None
        self._socket: socket.socket | None = None

    def open(self) -> None:
        url = urlsplit(self._url)
        with _explained(self._url):
            family, kind, _, _, peer = socket.getaddrinfo(
                url.hostname, url.port or UDP_PORT, 0, socket.SOCK_DGRAM
            )[0]
            self._socket = socket.socket(family, kind)
            self._socket.settimeout(TICK)
            if self._local_port:
                self._socket.bind(("", self._local_port))
            self._socket.connect(peer)
        self._reset()

    def write(self, data: bytes) -> None:
        self._send(self._envelope.wrap(data) if self._envelope else data)

    def read(self) -> bytes:
        datagram = b""
        with _explained(self._url), contextlib.suppress(TimeoutError):
            datagram = self._opened().recv(_KEPT)
        if self._envelope is None:
            return datagram
        if self._envelope.wants_reset(datagram):
            self._reset()
        return self._envelope.unwrap(datagram)

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _reset(self) -> None:
        if self._envelope:
            reset = self._envelope.reset()
            self._trace(f"> {reset.hex(' ').upper()}")
            self._send(reset)

    def _send(self, datagram: bytes) -> None:
        with _explained(self._url):
            self._opened().send(datagram)

    def _opened(self) -> socket.socket:
        if self._socket is None:
            raise OSError("it is not open")
        return self._socket


class Line:
    """A link with the manners that heads need: a gap between frames, and one question at a time."""

    def __init__(self, link: HeadLink, profile: Profile, clock: Clock, trace: Trace) -> None:
        self.open, self.close = link.open, link.close
        self._link, self._profile, self._clock, self._trace = link, profile, clock, trace
        self._free_at = 0.0

    def send(self, frame: bytes) -> None:
        self._clock.sleep(self._free_at - self._clock.now())
        self._trace(f"> {frame.hex(' ').upper()}")
        self._link.write(frame)
        self._free_at = self._clock.now() + self._profile.frame_gap

    def ask(self, frame: bytes, understand: Callable[[bytes], T | None]) -> T:
        """Send the frame until `understand` makes something of what comes back."""
        heard = b""
        for _ in range(_TRIES):
            self.send(frame)
            answer, heard = self._listen(understand)
            self._trace(f"< {heard[-_KEPT:].hex(' ').upper() or 'nothing'}")
            if answer is not None:
                return answer
        if heard and not heard.endswith(frame):
            raise NoAnswer(
                "the head's answers make no sense: check the baud rate, the protocol and the profile"
            )
        raise NoAnswer(
            f"the head does not answer{' (the adapter hears only its own echo)' if heard else ''}: "
            "check its power, the wiring, the protocol, the address and the baud rate"
        )

    def _listen(self, understand: Callable[[bytes], T | None]) -> tuple[T | None, bytes]:
        # Waiting is counted in reads that came back empty, not by the clock: on an overloaded board this
        # thread may not run for longer than the timeout, and the answer is there all the same.
        heard, patience = b"", self._profile.reply_timeout
        while patience > 0:
            data = self._link.read()
            patience -= _BABBLE if data else TICK
            heard = heard[-_KEPT:] + data
            if (answer := understand(heard)) is not None:
                return answer, heard
        return None, heard
