"""A small process that holds the relay lines, and drops all but the alarm when the service dies or hangs.

Letting go of a line does not de-energise it: a Raspberry Pi's kernel keeps driving a released GPIO output
(`persist_gpio_outputs`), and a serial server may keep its lines as they were. So something has to outlive
the service. Should both be killed at once, systemd runs this module without arguments to do the same.
It imports nothing of Flamewatch, to stay small.
"""

import json
import os
import select
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

SILENCE = 20.0  # seconds without a word from the service: four of the relay's heartbeats
_ANSWER_WITHIN = 15.0
_SERIAL_ATTRIBUTES = {"rts": "rts", "dtr": "dtr", "txd": "break_condition"}
_DONE = b"\n"


class Coils(NamedTuple):
    """Which are energised. The defaults are what a dead unit shows."""

    alarm: bool
    healthy: bool = False
    unpaused: bool = False


class RelayWiring(NamedTuple):
    """A GPIO chip with line offsets, or a serial port with the names of its lines."""

    device: str
    alarm: int | str | None
    trouble: int | str | None
    pause: int | str | None
    gpio: bool
    active_low: bool = False

    def by_line(self, coils: Coils) -> dict[int | str, bool]:
        pairs = zip((self.alarm, self.trouble, self.pause), coils, strict=True)
        return {line: energised for line, energised in pairs if line is not None}


class Contacts:
    """The service's end. `set` raises OSError, after which only `close` is of use."""

    def __init__(self, wiring: RelayWiring) -> None:
        command = [sys.executable, "-P", __file__, json.dumps(wiring), str(SILENCE)]
        # A session of its own, so that killing the service's process group spares it.
        self._process = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )

    def set(self, coils: Coils) -> None:
        orders, answers = self._process.stdin, self._process.stdout
        assert orders and answers
        with suppress(BrokenPipeError):
            orders.write(bytes(coils))
        if not select.select([answers], [], [], _ANSWER_WITHIN)[0]:
            raise OSError("it does not answer")
        if (answer := answers.readline()) != _DONE:
            raise OSError(answer.decode().strip() or "the process that holds its lines has ended")

    def close(self) -> None:
        with self._process as process:
            try:
                process.communicate(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()


class _SerialLines:
    def __init__(self, wiring: RelayWiring) -> None:
        import serial

        self._wiring = wiring
        self._port = serial.serial_for_url(wiring.device, do_not_open=True, exclusive=True)
        self._port.rts = self._port.dtr = False  # pyserial would leave both raised
        self._port.open()

    def set(self, coils: Coils) -> None:
        for line, energised in self._wiring.by_line(coils).items():
            setattr(self._port, _SERIAL_ATTRIBUTES[str(line)], energised)

    def close(self) -> None:
        self._port.close()


class _GpioLines:
    def __init__(self, wiring: RelayWiring, alarm: bool) -> None:
        import gpiod  # Linux only
        from gpiod.line import Bias, Direction, Value

        self._levels = {False: Value.INACTIVE, True: Value.ACTIVE}
        self._wiring = wiring
        # Other kernels turn a released line into an input, and then the bias decides.
        bias = Bias.PULL_UP if wiring.active_low else Bias.PULL_DOWN
        output = gpiod.LineSettings(direction=Direction.OUTPUT, bias=bias, active_low=wiring.active_low)
        levels = self._by_pin(Coils(alarm))
        self._request = gpiod.request_lines(
            wiring.device, {tuple(levels): output}, consumer="flamewatch", output_values=levels
        )

    def _by_pin(self, coils: Coils) -> dict[int | str, Any]:
        return {pin: self._levels[energised] for pin, energised in self._wiring.by_line(coils).items()}

    def set(self, coils: Coils) -> None:
        self._request.set_values(self._by_pin(coils))

    def close(self) -> None:
        self._request.release()


def _hold(wiring: RelayWiring, silence: float) -> None:
    """Follow the service's orders until it goes. An open alarm stays on."""
    lines: _GpioLines | _SerialLines | None = None
    alarm, note = False, _note_for(wiring)
    try:
        while True:
            if not select.select([0], [], [], silence)[0] and lines:
                lines.set(Coils(alarm))
                continue
            if not (order := os.read(0, len(Coils._fields))):  # a pipe never splits so short a write
                return
            coils = Coils(*map(bool, order))
            alarm = coils.alarm
            if lines is None:
                lines = _GpioLines(wiring, alarm) if wiring.gpio else _SerialLines(wiring)
                if note:
                    with suppress(OSError):
                        note.write_text(json.dumps(wiring._replace(alarm=None)))
            lines.set(coils)
            os.write(1, _DONE)
    finally:
        if lines:
            lines.set(Coils(alarm))
            if note:
                note.unlink(missing_ok=True)
            lines.close()


def _note_for(wiring: RelayWiring) -> Path | None:
    """Where pins are noted while they may be energised. Linux itself drops a serial port's lines."""
    folder = os.environ.get("RUNTIME_DIRECTORY")
    if not (folder and wiring.gpio and (wiring.trouble, wiring.pause) != (None, None)):
        return None
    return Path(folder, f"relay-{Path(wiring.device).name}-{wiring.alarm}.json")


def _drop_noted_pins() -> None:
    for note in Path(os.environ["RUNTIME_DIRECTORY"]).glob("relay-*.json"):
        try:
            _GpioLines(RelayWiring(*json.loads(note.read_text())), alarm=False).close()
        except (OSError, ValueError) as error:
            print(f"The relays of {note.name} could not be dropped: {error}", file=sys.stderr)


def _main(arguments: list[str]) -> None:
    if not arguments:
        _drop_noted_pins()
        return
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):  # systemd signals both processes
        signal.signal(number, signal.SIG_IGN)
    try:
        _hold(RelayWiring(*json.loads(arguments[0])), float(arguments[1]))
    except (OSError, ValueError, termios.error) as error:
        with suppress(BrokenPipeError):
            os.write(1, f"{getattr(error, 'strerror', None) or error}\n".encode())


if __name__ == "__main__":
    _main(sys.argv[1:])
