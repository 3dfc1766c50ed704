"""Two contacts for a fire panel, on a serial adapter's lines or on GPIO pins.

The alarm relay is energised from an alarm until its reset. The trouble relay is energised only while all is
well, so a dead unit or a cut wire reads as a trouble. Both follow the present state and replay no backlog.
"""

import time
from contextlib import suppress

from edge.model.event_type import EventType
from edge.model.events import Event
from edge.notify.channel import Channel, UnitAccess, Unreachable
from edge.notify.contacts import Contacts, RelayWiring
from edge.notify.settings import RelaySettings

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
        tested = "both relays were" if settings.test_closes_alarm else "only the trouble relay was"
        self.proof = f"{tested} switched for {TEST_SECONDS:g} s: check that the panel saw it"

    def wants(self, event: Event) -> bool:
        return False

    def send(self, event: Event, bare: bool) -> None:
        if event.type is EventType.TEST:
            # A contact cannot say "only a test", so the alarm relay moves only if the installer asks for it.
            end = time.monotonic() + TEST_SECONDS
            while time.monotonic() < end and not self._unit.state.fire:  # a real alarm cuts the test short
                self._set(self._settings.test_closes_alarm, healthy=not self._healthy())
                time.sleep(_TEST_STEP)
        self._set(self._unit.state.fire, self._healthy())

    def close(self) -> None:
        if self._contacts:
            with suppress(Unreachable):
                self._set(self._unit.state.fire, healthy=False)
        self._release()

    def _healthy(self) -> bool:
        state = self._unit.state
        return not (state.troubles or state.paused)

    def _set(self, alarm: bool, healthy: bool) -> None:
        try:
            self._contacts = self._contacts or Contacts(self._wiring)
            self._contacts.set(alarm, healthy)
        except OSError as error:
            self._release()  # at once, or a replugged adapter comes back under another name
            raise Unreachable(f"{self._wiring.device}: {error.strerror or error}") from None

    def _release(self) -> None:
        contacts, self._contacts = self._contacts, None
        if contacts:
            contacts.close()


def _wiring(settings: RelaySettings) -> RelayWiring:
    if settings.chip:
        return RelayWiring(settings.chip, settings.alarm_pin, settings.trouble_pin, True, settings.active_low)
    return RelayWiring(str(settings.port), settings.alarm_line, settings.trouble_line, False)
