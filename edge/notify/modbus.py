"""A read-only Modbus TCP server. Each read is answered from the unit's state at that moment."""

import asyncio
import logging
import math
import socket
import threading
import time
from concurrent.futures import Future

from pymodbus.constants import ExcCodes
from pymodbus.pdu import ModbusPdu, PDUexception
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from edge.model.event_type import EventType
from edge.model.events import Event
from edge.notify import modbus_map
from edge.notify.channel import Channel, UnitAccess, Unreachable
from edge.notify.settings import ModbusSettings

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # a port scan would fill the journal

TEST_SECONDS = 3.0
TEST_PATIENCE_S = 15.0
_IDLE_CLIENT_S = 600.0  # a controller that lost power never hangs up, and the connections are few
_READS_BITS, _READS_REGISTERS = (1, 2), (3, 4)
_WORD = 16


class Modbus(Channel):
    heartbeat = 2  # to start the server again, and to notice that nobody reads it
    proof = f"a client read while the test flag was set, for at least {TEST_SECONDS:g} s"

    def __init__(self, settings: ModbusSettings, unit: UnitAccess) -> None:
        self._settings = settings
        self._unit = unit
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()
        self._opened_at = self._read_at = -math.inf
        self._testing = False

    def wants(self, event: Event) -> bool:
        return False

    def send(self, event: Event, bare: bool) -> None:
        if not (self._thread and self._thread.is_alive()):
            self._listen()
        if event.type is EventType.TEST:
            return self._test()
        settings = self._settings
        if 0 < settings.timeout < time.monotonic() - max(self._opened_at, self._read_at):
            raise Unreachable(f"no client has read {self._place} for {settings.timeout:g} s")
        known = {zone for camera in self._unit.cameras for zone in camera.zones}
        if missing := [zone for zone in settings.zones if zone not in known]:
            raise Unreachable(f"it numbers the zone {missing[0]!r}, which no camera has")
        return None

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(self.heartbeat)

    @property
    def _place(self) -> str:
        return f"port {self._settings.port} of {self._settings.host}"

    def _test(self) -> None:
        self._testing, began = True, time.monotonic()
        try:
            for seconds in self.waits(TEST_PATIENCE_S):
                time.sleep(seconds)
                if self._read_at > began and time.monotonic() > began + TEST_SECONDS:
                    return
        finally:
            self._testing = False
        raise Unreachable(f"no client read {self._place} in {TEST_PATIENCE_S:g} s")

    def _listen(self) -> None:
        host, port = self._settings.host, self._settings.port
        family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
        try:
            socket.create_server((str(host), port), family=family).close()  # pymodbus would not say why
        except OSError as error:
            why = str(error.strerror).partition(" (")[0]
            raise Unreachable(f"cannot listen on {self._place}: {why}") from None
        listening: Future[None] = Future()

        def run() -> None:
            try:
                asyncio.run(self._serve(listening, stop))
            except Exception as error:
                if listening.done():
                    raise
                listening.set_exception(error)

        stop = self._stop = threading.Event()
        self._thread = threading.Thread(target=run, name="modbus", daemon=True)
        self._thread.start()
        listening.result()
        self._opened_at = time.monotonic()

    async def _serve(self, listening: Future[None], stop: threading.Event) -> None:
        registers = SimData(0, count=modbus_map.SIZE, values=0, datatype=DataType.REGISTERS, readonly=True)
        # Id 0 answers to every unit identifier.
        device = SimDevice(id=0, simdata=registers, use_bit_addressing=True, action=self._fill)
        address = str(self._settings.host), self._settings.port
        server = ModbusTcpServer(device, address=address, trace_pdu=_only_reads, max_silence=_IDLE_CLIENT_S)
        await server.serve_forever(background=True)
        listening.set_result(None)
        while not stop.is_set():
            await asyncio.sleep(0.25)
        await server.shutdown()

    async def _fill(
        self, function: int, start: int, address: int, count: int, registers: list[int], written: object
    ) -> ExcCodes | None:
        """pymodbus calls this before it answers from `registers`. For bits, `count` is of their words."""
        value = modbus_map.values_now(self._settings, self._unit, self._testing)
        if function in _READS_BITS:
            for word in range(address // _WORD, address // _WORD + count):
                registers[word] = sum((value(word * _WORD + bit) & 1) << bit for bit in range(_WORD))
        else:
            registers[address : address + count] = map(value, range(address, address + count))
        self._read_at = time.monotonic()
        return None


def _only_reads(sending: bool, pdu: ModbusPdu) -> ModbusPdu:
    """Besides writes, this refuses the diagnostics, one of which tells a server to fall silent."""
    if sending or pdu.function_code in (*_READS_BITS, *_READS_REGISTERS):
        return pdu
    return PDUexception(
        pdu.dev_id, pdu.function_code, ExcCodes.ILLEGAL_FUNCTION, transaction_id=pdu.transaction_id
    )
