"""SIA DC-09 to an alarm receiving centre, as SIA-DCS or Contact ID."""

import socket
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.model.trouble import DEFAULT_CAMERA, camera_of
from edge.notify import dc09_wire as wire
from edge.notify.channel import Channel, Refused, UnitAccess, Unreachable
from edge.notify.settings import LAST_DC09_ZONE, RESTORES, Dc09Settings

_CODES = {  # SIA, Contact ID
    EventType.ALARM: ("FA", "1110"),
    EventType.RESET: ("FH", "3110"),
    EventType.TROUBLE_RAISED: ("FT", "1373"),
    EventType.TROUBLE_CLEARED: ("FJ", "3373"),
    EventType.PAUSE_STARTED: ("FB", "1571"),
    EventType.PAUSE_ENDED: ("FU", "3571"),
    EventType.TEST: ("FX", "1604"),
}


class Dc09(Channel):
    def __init__(self, settings: Dc09Settings, unit: UnitAccess) -> None:
        self.heartbeat = settings.heartbeat
        self._settings = settings
        self._unit = unit
        self._account = settings.account.upper()
        self._receiver = f"{settings.url.rpartition('@')[2]} {self._account}"
        self._clock_offset = timedelta()
        # Receivers drop a repeated number as a retry, so a restart must not begin where the last run began.
        self._last_sequence = int(time.time() * 10) % 9999
        self._unconfirmed: dict[tuple[str, int], int] = {}  # sequence numbers by event and zone, for retries
        self._numbers: dict[str | None, int] = {}  # by camera; a removed one may still have events waiting

    def wants(self, event: Event) -> bool:
        no_alarm = isinstance(event, FireEvent) and (event.alarmed is False or event.amends)
        return event.type in _CODES and not no_alarm

    def owes(self, event: Event) -> bool:
        return event.type in RESTORES and bool(self._signalled(event.subject))

    def send(self, event: Event, bare: bool) -> None:
        self._numbers |= {camera.name: camera.number for camera in self._unit.cameras}
        if event.type in RESTORES:
            self._restore(event, bare)
            return
        self._signal(event, zone := self._zone(event.camera), bare)
        if event.type in RESTORES.values():
            self._unit.signalled.note(self._key(event.subject), self._signalled(event.subject) | {zone})

    def _signal(self, event: Event, zone: int, bare: bool) -> None:
        sequence = self._sequence(event, zone)
        reply = self._exchange(self._frame(event, zone, sequence, bare))
        if reply.kind == "NAK" and reply.time:
            self._clock_offset = reply.time - datetime.now(UTC)
            reply = self._exchange(self._frame(event, zone, sequence, bare))
        if reply.kind == "NAK":
            raise Unreachable("the receiver answers NAK: check the account and the key")
        if reply.sequence != sequence or (reply.account or self._account).upper() != self._account:
            raise Unreachable("the receiver answered another message")
        if reply.kind == "ACK" and self._settings.key and not reply.encrypted:
            raise Unreachable("the receiver's ACK is not encrypted")
        self._unconfirmed.pop((event.id, zone), None)
        if reply.kind == "DUH":
            raise Refused("the receiver answers DUH (not supported)")

    def _zone(self, camera: str | None) -> int:
        """What concerns no one camera has the first zone."""
        return min(self._settings.zone + self._numbers.get(camera, 1) - 1, LAST_DC09_ZONE)

    def _key(self, subject: str) -> str:
        return f"{self._receiver} {subject}"

    def _signalled(self, subject: str) -> set[int]:
        return self._unit.signalled.of(self._key(subject))

    def _zones_of(self, subject: str, camera: str | None) -> set[int]:
        return self._signalled(subject) or {self._zone(camera)}

    def _restore(self, event: Event, bare: bool) -> None:
        """Only the last of its kind to end in a zone restores that zone."""
        state = self._unit.state
        cameras: dict[EventType, dict[str, str | None]] = {
            EventType.RESET: {
                each.id: each.data.camera or DEFAULT_CAMERA for each in state.incidents if each.in_alarm
            },
            EventType.TROUBLE_CLEARED: {key: camera_of(key) for key in state.troubles},
            EventType.PAUSE_ENDED: {each.subject: each.camera for each in state.paused},
        }
        standing = cameras[event.type]
        if event.subject in standing:  # it has begun again
            return
        if not self._settings.lists(event.type):  # the others will never be signalled, or restored
            standing = {key: camera for key, camera in standing.items() if self._signalled(key)}
        held = {zone for each in standing.items() for zone in self._zones_of(*each)}
        for zone in sorted(self._zones_of(event.subject, event.camera) - held):
            self._signal(event, zone, bare)
        self._unit.signalled.note(self._key(event.subject), set())

    def _sequence(self, event: Event, zone: int) -> int:
        if event.type is EventType.HEARTBEAT:
            return 0
        if (event.id, zone) not in self._unconfirmed:
            self._last_sequence = self._unconfirmed[event.id, zone] = self._last_sequence % 9999 + 1
        return self._unconfirmed[event.id, zone]

    def _frame(self, event: Event, zone: int, sequence: int, bare: bool) -> bytes:
        settings = self._settings
        token, data, extras = "NULL", "", ""
        if event.type is not EventType.HEARTBEAT:
            sia, contact_id = _CODES[event.type]
            happened = f"{event.time + self._clock_offset:{wire.TIME}}"
            words = f"{event.id} {event.summary}"
            if settings.format == "sia":
                token, data = "SIA-DCS", f"#{self._account}|Nri{settings.area}/{sia}{zone:03}"
                extras = f"[H{happened}]{wire.text_block(words)}"
            else:  # some receivers parse only one block after Contact ID
                token, data = (
                    "ADM-CID",
                    f"#{self._account}|{contact_id} {settings.area:02} {zone:03}",
                )
                extras = wire.text_block(f"{happened} {words}")
        address = f"R{settings.receiver}L{settings.line}#{self._account}".upper()
        now = datetime.now(UTC) + self._clock_offset
        return wire.encode(token, sequence, address, data, "" if bare else extras, now, settings.key)

    def _exchange(self, frame: bytes) -> wire.Dc09Reply:
        timeout, answer = self._settings.timeout, b""
        late = Unreachable(f"no answer in {timeout:g} s: check the link, the account and the key")
        try:
            link = self._connect()
        except TimeoutError:
            raise late from None
        with link:
            link.sendall(frame)
            for seconds in self.waits(timeout):
                link.settimeout(seconds)
                with suppress(TimeoutError):
                    if not (chunk := link.recv(wire.MAX_FRAME)):
                        raise Unreachable("the receiver closed the connection: check the account and the key")
                    answer += chunk
                if b"\r" in answer or len(answer) >= wire.MAX_FRAME:
                    break
            else:
                raise late
        try:
            return wire.decode(answer[: answer.find(b"\r") + 1], self._settings.key)
        except ValueError as error:
            raise Unreachable(
                f"the receiver's answer is unusable, as {error}: check the account and the key"
            ) from None

    def _connect(self) -> socket.socket:
        address = urlsplit(self._settings.url)
        self.due = time.monotonic() + self._settings.timeout
        if address.scheme == "tcp":
            return socket.create_connection((address.hostname, address.port or 0), self._settings.timeout)
        family, kind, _, _, peer = socket.getaddrinfo(address.hostname, address.port, type=socket.SOCK_DGRAM)[
            0
        ]
        link = socket.socket(family, kind)
        link.connect(peer)
        return link
