"""What every channel does, and what it may ask of the unit."""

import ssl
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Protocol

from edge.events import Command, Event, timestamp
from edge.store.incident import Incident

_SLOW_LINK = 32_000  # bytes a second


class Unreachable(Exception):
    """The event did not arrive, and may well later. The text is for operators, and holds no secret."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(Exception):
    """The receiver works, and will never take the event in this form."""


class Unit(Protocol):
    name: str

    def open_incidents(self) -> list[Incident]: ...
    def open_troubles(self) -> dict[str, str]: ...
    def command(self, command: Command, incident_id: str | None = None) -> None: ...


class Channel(ABC):
    """Driven by one thread. Building one touches no device and no network."""

    heartbeat: float = 0  # seconds between heartbeats, or 0 for none
    carries_alarms = True
    shows_state = False  # whether each change of state calls for a heartbeat at once
    repeat: float = 0  # seconds between repeats of an unacknowledged alarm, or 0 for none
    proof = "the receiver accepted it"  # what a successful test has shown

    def wants(self, event: Event) -> bool:
        return True

    @abstractmethod
    def send(self, event: Event, bare: bool) -> None:
        """Return once the receiver has the event, without its extras if `bare`. Every wait has a limit."""

    def close(self) -> None:  # noqa: B027 (most channels hold nothing open)
        pass


def envelope(event: Event, **extras: Any) -> dict[str, Any]:
    """An event as JSON, for the webhook and MQTT alike."""
    data = {**event.data, "id": event.id, "unit": event.unit, "incident": event.incident, **extras}
    return {"type": event.type.value, "timestamp": timestamp(event.time), "data": data}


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
