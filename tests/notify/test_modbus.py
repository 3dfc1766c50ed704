"""Against mbpoll, which is built on libmodbus."""

import re
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge.incident.settings import ZoneSettings
from edge.notify.settings import ModbusSettings
from edge.unit.areas import AreaKind
from tests.notify.rig import hook
from tests.service.waiting import until

COILS, INPUTS, INPUT_REGISTERS, HOLDING_REGISTERS = 0, 1, 3, 4
LIFE, TEST = 5, 6
QUIET, UNWATCHED = [0, 0, 0, 0, 1], [0, 1, 0, 0, 0]


class Controller:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def settings(self, **more):
        return ModbusSettings(port=self.port, **more)

    def run(self, address, table, *more):
        command = ["mbpoll", "-1", "-0", "-o", 10, "-p", self.port, "-t", table, "-r", address, *more]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True)

    def read(self, address, count=5, table=INPUT_REGISTERS, unit=1):
        said = self.run(address, table, "-a", unit, "-c", count, "127.0.0.1").stdout
        return [int(value) for value in re.findall(r"(?m)^\[\d+]:\s+(\d+)", said)]


@pytest.fixture
def plc():
    if not shutil.which("mbpoll"):
        pytest.skip("needs mbpoll")
    return Controller()


def test_each_camera_and_zone_has_its_alarm_trouble_and_pause_in_every_table(unit, plc):
    settings = plc.settings(zones={"Yard": 1, "Bay": 99})
    rig = unit(settings, cameras={"Hall": 1, "Tunnel": 32}, zones=["Yard", "Bay"])
    until(lambda: plc.read(0) == QUIET)
    rig.suspect(1, camera="Tunnel")
    assert plc.read(32990) == QUIET
    rig.alarm(camera="Hall")
    rig.pause("Bay", 5, camera="Hall")
    rig.trouble("wide.dark@Tunnel", "It is dark")
    expected = {
        0: [1, 1, 1, 1, 1],
        1000: [1, 0, 1, 1, 1],
        1010: [1, 0, 0, 1, 1],
        1990: [0, 0, 1, 0, 1],
        32000: [0, 1, 0, 0, 1],
        32990: [0, 1, 0, 0, 1],
        1020: UNWATCHED,
        2000: UNWATCHED,
    }
    for table in (COILS, INPUTS, INPUT_REGISTERS, HOLDING_REGISTERS):
        assert {address: plc.read(address, table=table) for address in expected} == expected
    assert plc.read(1003, 120, INPUTS, unit=255) == plc.read(1003, 120)
    rig.acknowledge(2)
    assert plc.read(1010) == [1, 0, 0, 0, 1]
    rig.reset(2)
    assert plc.read(1010) == QUIET
    assert "Illegal data address" in plc.run(33000, INPUT_REGISTERS, "127.0.0.1").stderr


def test_no_address_moves_when_zones_are_drawn_or_removed_or_the_unit_restarts(unit, plc, impatient):
    settings = plc.settings(zones={"Dock": 1, "Bay": 2})
    rig = unit(settings, zones=["Yard", "Bay"])
    rig.pause("Bay", 5)
    assert "'Dock'" in until(lambda: rig.troubles.get("notify.modbus"))
    paused = [0, 0, 1, 0, 1]
    assert (plc.read(1010), plc.read(1020)) == (UNWATCHED, paused)
    areas = rig.service.api.pipeline().areas
    areas.add(AreaKind.ZONE, ZoneSettings(name="Dock", box=(0.8, 0.8, 0.9, 0.9)), "Ada")
    assert (plc.read(1010), plc.read(1020)) == (QUIET, paused)
    until(lambda: not rig.troubles)
    areas.remove(AreaKind.ZONE, "Dock", "Ada")
    rig.stop()
    assert plc.read(0) == []
    unit(settings, zones=["Bay"])
    until(lambda: (plc.read(1010), plc.read(1020)) == (UNWATCHED, paused))


def test_nothing_can_be_written_and_no_request_silences_it(unit, plc):
    unit(plc.settings()).alarm()
    until(lambda: plc.read(0))
    for table in (COILS, HOLDING_REGISTERS):
        for values in ([0], [0, 0]):
            assert "Illegal function" in plc.run(0, table, "127.0.0.1", *values).stderr
    with socket.create_connection(("127.0.0.1", plc.port), 10) as link:
        link.sendall(bytes.fromhex("0007 0000 0006 01 08 0004 0000"))  # force listen-only mode
        assert link.recv(99) == bytes.fromhex("0007 0000 0003 01 88 01")
        link.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert plc.read(0, 1) == [1]


def test_the_counter_stops_with_the_units_work(unit, plc, monkeypatch):
    rig = unit(plc.settings())

    def counting():
        before = until(lambda: plc.read(LIFE, 1))
        time.sleep(0.3)
        return plc.read(LIFE, 1) != before

    until(counting)
    with rig.service.dispatcher.manager():  # as a deadlock would hold it
        until(lambda: not counting())
    until(counting)
    monkeypatch.setattr("edge.unit.supervisor._WorkerThread.stalled", lambda self, t: self.name == "analysis")
    until(lambda: not counting() and plc.read(1, 1) == [1])
    assert not counting()


def test_a_taken_port_and_a_silent_controller_are_troubles(unit, plc, room, impatient):
    with socket.create_server(("127.0.0.1", plc.port)):
        rig = unit(plc.settings(timeout=0.5), hook(room))
        assert "already in use" in room.wait_for("trouble.raised", 30).data["message"]
    until(lambda: plc.read(0) and not rig.troubles)
    assert "no client has read" in until(lambda: rig.troubles.get("notify.modbus"))


def test_a_test_alarm_sets_only_the_test_flag_and_arrives_only_if_it_is_read(unit, plc, cleanup, monkeypatch):
    monkeypatch.setattr("edge.notify.modbus.TEST_SECONDS", 0.2)
    rig = unit(plc.settings())
    until(lambda: plc.read(TEST, 1) == [0])
    testing = cleanup.enter_context(ThreadPoolExecutor()).submit(rig.test)
    until(lambda: (read := plc.read(0, 7))[TEST] and read[:5] == QUIET)
    assert testing.result()[0].arrived
    monkeypatch.setattr("edge.notify.modbus.TEST_PATIENCE_S", 0.3)
    assert "no client read" in rig.test()[0].detail
