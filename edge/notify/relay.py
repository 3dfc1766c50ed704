"""Two contacts for a fire panel, on a serial adapter's lines or on GPIO pins.

The alarm relay is energised from an alarm until its reset. The trouble relay is energised only while all is
well, so a dead unit or a cut wire reads as a trouble. Both follow the present state and replay no backlog.
"""

import termios
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

import serial

from edge.events import Event, EventType
from edge.notify.channel import Channel, Unit, Unreachable
from edge.notify.settings import RelaySettings

if TYPE_CHECKING:
    from gpiod.line import Value

TEST_SECONDS = 3.0
_TEST_STEP = 0.02
_SERIAL_ATTRIBUTES = {"rts": "rts", "dtr": "dtr", "txd": "break_condition"}


class _Contacts(Protocol):
    def set(self, alarm: bool, healthy: bool) -> None: ...
    def close(self) -> None: ...


class _SerialContacts:
    def __init__(self, settings: RelaySettings) -> None:
        self._lines = _SERIAL_ATTRIBUTES[settings.alarm_line], _SERIAL_ATTRIBUTES[settings.trouble_line]
        self._port = serial.serial_for_url(settings.port, do_not_open=True, exclusive=True)
        self._port.rts = self._port.dtr = False  # pyserial would leave both raised
        self._port.open()

    def set(self, alarm: bool, healthy: bool) -> None:
        for line, level in zip(self._lines, (alarm, healthy), strict=True):
            setattr(self._port, line, level)

    def close(self) -> None:
        self._port.close()


class _GpioContacts:
    def __init__(self, settings: RelaySettings, alarm: bool) -> None:
        import gpiod  # Linux only
        from gpiod.line import Direction, Value

        self._levels = {False: Value.INACTIVE, True: Value.ACTIVE}
        self._pins = settings.alarm_pin, settings.trouble_pin
        output = gpiod.LineSettings(direction=Direction.OUTPUT, active_low=settings.active_low)
        levels = self._by_pin(alarm, False)
        self._request = gpiod.request_lines(
            str(settings.chip), {tuple(levels): output}, consumer="flamewatch", output_values=levels
        )

    def _by_pin(self, alarm: bool, healthy: bool) -> "dict[int | str, Value]":
        pairs = zip(self._pins, (alarm, healthy), strict=True)
        return {pin: self._levels[level] for pin, level in pairs if pin is not None}

    def set(self, alarm: bool, healthy: bool) -> None:
        self._request.set_values(self._by_pin(alarm, healthy))

    def close(self) -> None:
        self._request.release()


class Relay(Channel):
    heartbeat = 5  # setting the lines again is how an unplugged adapter is noticed
    shows_state = True

    def __init__(self, settings: RelaySettings, unit: Unit) -> None:
        self._settings = settings
        self._unit = unit
        self._contacts: _Contacts | None = None
        tested = "both relays were" if settings.test_closes_alarm else "only the trouble relay was"
        self.proof = f"{tested} switched for {TEST_SECONDS:g} s: check that the panel saw it"

    def wants(self, event: Event) -> bool:
        return False

    def send(self, event: Event, bare: bool) -> None:
        if event.type is EventType.TEST:
            # A contact cannot say "only a test", so the alarm relay moves only if the installer asks for it.
            end = time.monotonic() + TEST_SECONDS
            while time.monotonic() < end and not self._fire():  # a real alarm cuts the test short
                self._set(self._settings.test_closes_alarm, healthy=bool(self._unit.open_troubles()))
                time.sleep(_TEST_STEP)
        self._set(self._fire(), healthy=not self._unit.open_troubles())

    def close(self) -> None:
        if self._contacts:
            with suppress(Unreachable):
                self._set(self._fire(), healthy=False)
        self._release()

    def _fire(self) -> bool:
        return any(incident.in_alarm for incident in self._unit.open_incidents())

    def _set(self, alarm: bool, healthy: bool) -> None:
        settings = self._settings
        try:
            if self._contacts is None:
                self._contacts = (
                    _GpioContacts(settings, alarm) if settings.chip else _SerialContacts(settings)
                )
            self._contacts.set(alarm, healthy)
        except (OSError, ValueError, termios.error) as error:
            self._release()  # at once, or a replugged adapter comes back under another name
            raise Unreachable(
                f"{settings.chip or settings.port}: {getattr(error, 'strerror', None) or error}"
            ) from None

    def _release(self) -> None:
        contacts, self._contacts = self._contacts, None
        if contacts:
            with suppress(OSError, termios.error):
                contacts.close()
