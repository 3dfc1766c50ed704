"""What every channel does, and what it may ask of the unit."""

import logging
import math
import ssl
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Protocol

from edge.model.commands import Command
from edge.model.events import Event
from edge.model.incident import Incident
from edge.model.state import CameraStatus, Heartbeat, UnitState
from edge.notify.signalled import SignalledZones

STOPPED = "stopped"  # the trouble of a unit that is not running, while its channels are tried
GIVE_WAY_S = 0.5  # how long an alarm lets another send go on
_SLOW_LINK = 32_000  # bytes a second
_SLICE_S = 0.1

log = logging.getLogger(__name__)


class Unreachable(Exception):
    """The event did not arrive, and may well later. The text is for operators, and holds no secret."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(Exception):
    """The receiver answered, and will not take the event as things stand."""


class UnitAccess(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def board(self) -> str:
        """It tells units of one name apart."""

    @property
    def state(self) -> UnitState: ...
    @property
    def cameras(self) -> tuple[CameraStatus, ...]: ...
    @property
    def life(self) -> int:
        """It rises for as long as the unit does its work."""

    @property
    def signalled(self) -> SignalledZones: ...

    def heartbeat(self) -> Heartbeat: ...
    def command(self, command: Command) -> None: ...
    def incidents_since(self, time: datetime) -> Iterator[tuple[Incident, list[Event]]]:
        """Each that has had an event since then, with all its events. It reads the disk."""


class Channel(ABC):
    """Driven by one thread. Building one touches no device and no network."""

    heartbeat: float = 0  # seconds between heartbeats, or 0 for none
    shows_state = False  # whether each change of state calls for a heartbeat at once
    repeat: float = 0  # seconds between repeats of an unacknowledged alarm, or 0 for none
    proof = "the receiver accepted it"  # what a successful test has shown
    due = -math.inf  # when the send under way will have ended, on the monotonic clock
    _cut_off = math.inf

    def wants(self, event: Event) -> bool:
        """Whether its kind carries the event. Its table's `events` may narrow that."""
        return True

    def owes(self, event: Event) -> bool:
        """Whether it ends something that the receiver still shows, and so goes whatever `events` now says."""
        return False

    @abstractmethod
    def send(self, event: Event, bare: bool) -> None:
        """Return once the receiver has the event, without its extras if `bare`. It has a total deadline."""

    def close(self) -> None:  # noqa: B027 (most channels hold nothing open)
        pass

    def begin(self, give_way: bool) -> None:
        self._cut_off = math.inf
        if give_way:
            self.give_way()

    def give_way(self) -> None:
        """An alarm is waiting, so cut short the send under way. Any thread may call this."""
        self._cut_off = min(self._cut_off, time.monotonic() + GIVE_WAY_S)

    def waits(self, seconds: float) -> Iterator[float]:
        """Short waits, until the time is up or the send must give way."""
        self.due = time.monotonic() + seconds
        while (left := min(self.due, self._cut_off) - time.monotonic()) > 0:
            yield min(left, _SLICE_S)


def attempt(channel: Channel, event: Event, bare: bool = False) -> Unreachable | Refused | None:
    """Send, and return what went wrong. Even a bug in the channel only means another try."""
    try:
        channel.send(event, bare)
    except (Unreachable, Refused) as error:
        return error
    except OSError as error:
        return Unreachable(error.strerror or str(error) or type(error).__name__)
    except Exception as error:  # the text of an unforeseen error might quote a secret
        log.error("%s in %s", type(error).__name__, type(channel).__name__)
        return Unreachable(f"unexpected {type(error).__name__}")
    return None


def trusted(
    ca_file: Path | None, cert_file: Path | None = None, key_file: Path | None = None
) -> ssl.SSLContext:
    """TLS that trusts the given authority, or else the system's."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
        # Python 3.13 added this, which refuses the certificates of Mosquitto's own recipe for their form.
        # Signatures, dates and names are checked all the same.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if cert_file:
            context.load_cert_chain(cert_file, key_file, password="")  # never prompt for one
    except OSError as error:
        files = ", ".join(str(file) for file in (ca_file, cert_file, key_file) if file)
        raise Unreachable(f"cannot use {files}: {error.strerror}") from None
    return context


def patience(timeout: float, size: int) -> float:
    """Seconds to wait for an answer to so many bytes, which may be crossing a poor mobile link."""
    return timeout + size / _SLOW_LINK


def pictures_of(event: Event) -> dict[str, bytes]:
    return {name: picture for name, picture in event.pictures.items() if picture}
