"""Contacts for a fire panel, on a serial adapter's lines or on GPIO pins.

The alarm relay is energised from an alarm until its reset. The trouble relay is energised only while all is
well, and the pause relay only while nothing is paused, so a dead unit or a cut wire never reads as watching.
All follow the present state and replay no backlog.
"""

import time
from contextlib import suppress

from edge.model.event_type import EventType
from edge.model.events import DrillEvent, Event
from edge.notify.channel import Channel, UnitAccess, Unreachable
from edge.notify.contacts import Coils, Contacts, RelayWiring
from edge.notify.settings import RelaySettings
from edge.notify.status import status_of

TEST_SECONDS = 3.0
_TEST_STEP = 0.02


class Relay(Channel):
    heartbeat = 5  # setting the lines again shows that the service lives, and finds an unplugged adapter
    shows_state = True

    def __init__(self, settings: RelaySettings, unit: UnitAccess) -> None:
        self._settings = settings
        self._unit = unit
        self._wiring = _wiring(settings)
        self._contacts: Contacts | None = None

    def wants(self, event: Event) -> bool:
        return False

    def send(self, event: Event, bare: bool) -> None:
        if event.type is EventType.TEST:
            # A contact cannot say "only a test", so the alarm relay moves only if the installer asks for it.
            closes = event.relay if isinstance(event, DrillEvent) else self._settings.test_closes_alarm
            tested = "every relay was" if closes else "every relay but the alarm's was"
            self.proof = f"{tested} switched for {TEST_SECONDS:g} s: check that the panel saw it"
            end = time.monotonic() + TEST_SECONDS
            while time.monotonic() < end and not (now := self._coils()).alarm:  # a real alarm cuts it short
                self._set(Coils(closes, not now.healthy, not now.unpaused))
                time.sleep(_TEST_STEP)
        self._set(self._coils())

    def close(self) -> None:
        if self._contacts:
            with suppress(Unreachable):
                self._set(Coils(self._coils().alarm))
        self._release()

    def _coils(self) -> Coils:
        status = status_of(self._unit.state).limited_to(self._settings.events)
        pause_is_trouble = status.pause and self._wiring.pause is None
        return Coils(status.alarm, not (status.trouble or pause_is_trouble), not status.pause)

    def _set(self, coils: Coils) -> None:
        try:
            self._contacts = self._contacts or Contacts(self._wiring)
            self._contacts.set(coils)
        except OSError as error:
            self._release()  # at once, or a replugged adapter comes back under another name
            raise Unreachable(f"{self._wiring.device}: {error.strerror or error}") from None

    def _release(self) -> None:
        contacts, self._contacts = self._contacts, None
        if contacts:
            contacts.close()


def _wiring(settings: RelaySettings) -> RelayWiring:
    if settings.chip:
        pins = settings.alarm_pin, settings.trouble_pin, settings.pause_pin
        return RelayWiring(settings.chip, *pins, True, settings.active_low)
    lines = settings.alarm_line, settings.trouble_line, settings.pause_line
    return RelayWiring(str(settings.port), *lines, False)
