import socket
import threading
from types import SimpleNamespace

import pytest
import serial
import serial.rfc2217

from edge.notify.settings import RelaySettings
from tests.service.waiting import until


@pytest.fixture
def panel(cleanup):
    """A serial device server, as pyserial implements one. Its port's lines are the relay coils."""
    port = serial.serial_for_url("loop://")
    port.rts = port.dtr = False
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))

    def serve():
        link, _ = listener.accept()
        with link:
            manager = serial.rfc2217.PortManager(port, SimpleNamespace(write=link.sendall))
            while data := link.recv(1024):
                list(manager.filter(data))

    threading.Thread(target=serve, daemon=True).start()
    return f"rfc2217://127.0.0.1:{listener.getsockname()[1]}", port


@pytest.fixture
def pins(monkeypatch):
    """Stands in for the kernel's GPIO lines, and records each pair of levels."""
    gpiod = pytest.importorskip("gpiod")
    state = SimpleNamespace(levels=[], present=True)

    def set_values(values):
        if not state.present:
            raise OSError(19, "No such device")
        state.levels.append(tuple(values[pin] is gpiod.line.Value.ACTIVE for pin in (17, 27)))

    def request_lines(path, config, consumer, output_values):
        assert config[17, 27].direction is gpiod.line.Direction.OUTPUT
        set_values(output_values)
        return SimpleNamespace(set_values=set_values, release=lambda: None)

    monkeypatch.setattr(gpiod, "request_lines", request_lines)
    return state


def gpio(**settings):
    return RelaySettings(chip="/dev/gpiochip0", alarm_pin=17, trouble_pin=27, **settings)


@pytest.mark.parametrize(("line", "attribute"), [("rts", "rts"), ("txd", "break_condition")])
def test_serial_lines_follow_the_alarm_and_fail_safe(unit, panel, line, attribute):
    url, port = panel

    def shows(alarm, healthy):
        until(lambda: (getattr(port, attribute), port.dtr) == (alarm, healthy))

    rig = unit(RelaySettings(port=url, alarm_line=line))
    shows(False, True)
    rig.alarm()
    shows(True, True)
    rig.publish("fire.acknowledged", 1)
    rig.publish("fire.gone", 1)
    rig.trouble("camera", "It is dark")
    shows(True, False)
    rig.publish("fire.reset", 1)
    rig.trouble("camera", None)
    shows(False, True)
    rig.notifier.stop(30)
    shows(False, False)


def test_a_suspect_closes_nothing_and_a_restart_does_not_drop_the_alarm(unit, pins):
    rig = unit(gpio())
    rig.publish("fire.suspect", 1)
    rig.notifier.stop(30)
    assert pins.levels and not any(alarm for alarm, _ in pins.levels)
    rig = unit(gpio())
    rig.alarm(1)
    until(lambda: pins.levels[-1] == (True, True))
    pins.levels.clear()
    rig.notifier.stop(30)
    unit(gpio())
    until(lambda: pins.levels[-1] == (True, True))
    assert all(alarm for alarm, _ in pins.levels)


def test_a_missing_device_is_a_trouble_and_an_old_alarm_is_not_replayed(unit, pins, impatient):
    pins.present = False
    rig = unit(gpio())
    rig.alarm()
    rig.publish("fire.reset", 1)
    assert "/dev/gpiochip0: No such device" in until(lambda: rig.troubles.get("notify.relay"))
    pins.present = True
    until(lambda: pins.levels[-1:] == [(False, True)])
    assert not any(alarm for alarm, _ in pins.levels)


@pytest.mark.parametrize("closes", [False, True])
def test_a_test_alarm_moves_the_alarm_relay_only_if_asked(unit, pins, monkeypatch, closes):
    monkeypatch.setattr("edge.notify.relay.TEST_SECONDS", 0.2)
    rig = unit(gpio(test_closes_alarm=closes))
    until(lambda: (False, True) in pins.levels)
    pins.levels.clear()
    assert rig.notifier.test()[0].arrived
    assert set(pins.levels) == {(closes, False), (False, True)} and pins.levels[-1] == (False, True)
