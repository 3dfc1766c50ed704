import os
import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import serial
import serial.rfc2217

from edge.notify.settings import RelaySettings
from tests.notify.rig import hook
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


class Pins:
    """The chip of gpio_kernel/sitecustomize.py: a file with a line for each setting of the three pins."""

    def __init__(self, chip):
        self.chip = chip
        self.clear()

    def clear(self):
        self.chip.write_text("")

    @property
    def levels(self):
        return [(line[0] == "1", line[1] == "1") for line in self.chip.read_text().split()]

    def show(self, alarm, healthy, unpaused):
        until(lambda: self.chip.read_text().split()[-1:] == [f"{alarm:d}{healthy:d}{unpaused:d}"])

    def relay(self, **settings):
        return RelaySettings(chip=str(self.chip), alarm_pin=17, trouble_pin=27, **settings)


@pytest.fixture
def pins(monkeypatch, tmp_path):
    pytest.importorskip("gpiod")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("gpio_kernel")), prepend=os.pathsep)
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    return Pins(tmp_path / "gpiochip0")


SERVICE = """
import sys, time, types
from edge.model.incident import Incident
from edge.model.state import UnitState
from edge.notify import contacts
from edge.notify.relay import Relay
from edge.notify.settings import RelaySettings
contacts.SILENCE = float(sys.argv[2])
fire = Incident(id="a", unit="north", number=1, opened="2027-01-01T00:00Z", alarmed="2027-01-01T00:00Z")
unit = types.SimpleNamespace(state=UnitState(incidents=[fire], troubles={}))
relay = Relay(RelaySettings.model_validate_json(sys.argv[1]), unit)
while True:
    relay.send(types.SimpleNamespace(type=None), False)
    time.sleep(0.1)
"""


@pytest.fixture
def service(cleanup):
    """A process with an open alarm and no trouble, to be killed."""

    def start(settings, silence=60):
        command = [sys.executable, "-c", SERVICE, settings.model_dump_json(), str(silence)]
        process = cleanup.enter_context(subprocess.Popen(command, start_new_session=True))
        cleanup.callback(process.kill)
        return process

    return start


@pytest.mark.parametrize(("line", "attribute"), [("rts", "rts"), ("txd", "break_condition")])
def test_serial_lines_follow_the_alarm_and_fail_safe(unit, panel, line, attribute):
    url, port = panel

    def shows(alarm, healthy):
        until(lambda: (getattr(port, attribute), port.dtr) == (alarm, healthy))

    rig = unit(RelaySettings(port=url, alarm_line=line))
    shows(False, True)
    rig.alarm()
    shows(True, True)
    rig.acknowledge(1)
    rig.go_out()
    rig.trouble("camera", "It is dark")
    shows(True, False)
    rig.reset(1)
    rig.trouble("camera", None)
    shows(False, True)
    rig.stop()
    shows(False, False)


def test_the_trouble_relay_carries_a_pause(unit, pins):
    rig = unit(pins.relay(), zones=["Bay"])
    rig.pause("Bay", 5)
    until(lambda: pins.levels[-1:] == [(False, False)])
    rig.pause("Bay", 0)
    until(lambda: pins.levels[-1:] == [(False, True)])


def test_a_pause_relay_takes_the_pause_from_the_trouble_relay(unit, pins):
    rig = unit(pins.relay(pause_pin=22), zones=["Bay"])
    pins.show(False, True, True)
    rig.pause("Bay", 5)
    pins.show(False, True, False)
    rig.trouble("camera", "It is dark")
    pins.show(False, False, False)
    rig.pause("Bay", 0)
    pins.show(False, False, True)
    rig.stop()
    pins.show(False, False, False)


def test_a_serial_adapters_third_line_can_be_the_pause_relay(unit, panel):
    url, port = panel
    rig = unit(RelaySettings(port=url, alarm_line="txd", pause_line="rts"), zones=["Bay"])
    until(lambda: port.rts and port.dtr)
    rig.pause("Bay", 5)
    until(lambda: not port.rts)
    assert port.dtr and not port.break_condition


def test_a_relay_for_troubles_alone_closes_no_alarm_and_is_no_channel(unit, pins, room):
    rig = unit(pins.relay(events=["trouble.raised"]), hook(room), zones=["Yard", "Bay"])
    pins.show(False, True, False)
    pins.clear()
    rig.alarm()
    rig.pause("Bay", 5)
    rig.reload(pins.relay(events=["trouble.raised"]))
    until(lambda: "notify.none" in rig.troubles and pins.levels[-1:] == [(False, False)])
    assert not any(alarm for alarm, _ in pins.levels)


def test_a_suspect_closes_nothing_and_a_restart_does_not_drop_the_alarm(unit, pins):
    rig = unit(pins.relay())
    rig.suspect()
    rig.stop()
    assert pins.levels and not any(alarm for alarm, _ in pins.levels)
    rig = unit(pins.relay())
    rig.alarm()
    until(lambda: pins.levels[-1:] == [(True, True)])
    pins.clear()
    rig.stop()
    unit(pins.relay())
    until(lambda: pins.levels[-1] == (True, True))
    assert all(alarm for alarm, _ in pins.levels)


def test_a_missing_device_is_a_trouble_and_an_old_alarm_is_not_replayed(unit, pins, impatient):
    pins.chip.unlink()
    rig = unit(pins.relay())
    rig.alarm()
    rig.reset(1)
    assert "gpiochip0: No such file" in until(lambda: rig.troubles.get("notify.relay"))
    pins.clear()
    until(lambda: pins.levels[-1:] == [(False, True)])
    assert not any(alarm for alarm, _ in pins.levels)


@pytest.mark.parametrize("closes", [False, True])
def test_a_test_alarm_moves_the_alarm_relay_only_if_asked(unit, pins, monkeypatch, closes):
    monkeypatch.setattr("edge.notify.relay.TEST_SECONDS", 0.2)
    rig = unit(pins.relay(test_closes_alarm=closes))
    until(lambda: (False, True) in pins.levels)
    pins.clear()
    assert rig.test()[0].arrived
    assert set(pins.levels) == {(closes, False), (False, True)} and pins.levels[-1] == (False, True)


def test_killing_the_service_drops_the_trouble_relay_and_keeps_the_alarm(service, pins):
    process = service(pins.relay(pause_pin=22))
    pins.show(True, True, True)
    os.killpg(process.pid, signal.SIGKILL)
    pins.show(True, False, False)


def test_killing_the_service_drops_a_serial_servers_trouble_line(service, panel):
    url, port = panel
    process = service(RelaySettings(port=url))
    until(lambda: port.dtr)
    process.kill()
    until(lambda: not port.dtr)


def test_a_hung_service_is_a_trouble_until_it_goes_on(service, pins):
    process = service(pins.relay(pause_pin=22), silence=0.5)
    pins.show(True, True, True)
    process.send_signal(signal.SIGSTOP)
    pins.show(True, False, False)
    process.send_signal(signal.SIGCONT)
    pins.show(True, True, True)


def test_systemd_drops_the_trouble_relay_when_both_processes_are_killed(service, pins):
    process = service(pins.relay(pause_pin=22))
    pins.show(True, True, True)
    both = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for each in both:
            each.send_signal(number)
    process.wait()
    assert pins.levels[-1] == (True, True)
    service_file = (Path(__file__).parents[2] / "systemd/flamewatch.service").read_text()
    arguments = re.search(r"^ExecStopPost=\S+/python (.*)", service_file, re.MULTILINE)[1].split()
    subprocess.run([sys.executable, *arguments], check=True)
    pins.show(True, False, False)
