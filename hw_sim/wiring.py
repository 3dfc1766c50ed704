"""The cable to a simulated head: a pty, a UDP socket or an HTTP server on loopback, each with its faults."""

import contextlib
import os
import random
import select
import socket
import threading
import time
import tty
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from hw_sim.head import SimHead
from hw_sim.onvif import OnvifCamera
from hw_sim.pelco import PelcoReceiver
from hw_sim.visca import ViscaCamera, ViscaOverIp

PROTOCOLS = ("pelco-d", "pelco-p", "visca", "visca-ip", "onvif")
_PAUSE = 0.02  # seconds between looks at the faults, and at moves that have ended


@dataclass(slots=True)
class LinkFaults:
    """Each may be switched at any time, from any thread."""

    unplugged: bool = False
    silent: bool = False  # the head has no power, or has hung
    garbage: bool = False  # as with a wrong baud rate: nothing is understood, and noise comes back
    echo: bool = False  # two-wire RS-485

    def answer(self, data: bytes, device: Callable[[bytes], bytes]) -> bytes:
        """What comes back along a serial line."""
        echo = data if self.echo else b""
        if self.garbage:
            return echo + random.Random(data).randbytes(3 * len(data))
        return echo if self.silent else echo + device(data)


@dataclass(frozen=True, slots=True)
class Wired:
    settings: dict[str, str]  # for the [ptz] table
    faults: LinkFaults
    device: PelcoReceiver | ViscaCamera | ViscaOverIp | OnvifCamera


def serial_device(head: SimHead, protocol: str) -> PelcoReceiver | ViscaCamera:
    return ViscaCamera(head) if protocol == "visca" else PelcoReceiver(head, protocol)


@contextlib.contextmanager
def wire(head: SimHead, protocol: str, folder: Path) -> Iterator[Wired]:
    """The head runs on `time.monotonic()`."""
    if protocol not in PROTOCOLS:
        raise ValueError(f"no simulated head speaks {protocol}")
    faults, stop = LinkFaults(), threading.Event()
    with contextlib.ExitStack() as stack:
        if protocol == "onvif":
            camera = OnvifCamera(head)
            server = stack.enter_context(_http_server(camera, faults, stop))
            stack.callback(server.shutdown)
            login = {"username": camera.username, "password": camera.password}
            wired = Wired(
                {"protocol": "onvif", "port": f"http://127.0.0.1:{server.server_port}"} | login,
                faults,
                camera,
            )
            threading.Thread(target=server.serve_forever, args=(5 * _PAUSE,), daemon=True).start()
        else:
            if protocol == "visca-ip":
                udp = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
                udp.bind(("127.0.0.1", 0))
                over_ip = ViscaOverIp(head)
                wired = Wired(
                    {"protocol": "visca", "port": f"udp://127.0.0.1:{udp.getsockname()[1]}"}, faults, over_ip
                )
                thread = threading.Thread(target=_serve_udp, args=(udp, over_ip, faults, stop), daemon=True)
            else:
                line, device = _Pty(folder / "ttyHEAD"), serial_device(head, protocol)
                stack.callback(line.unplug)
                wired = Wired({"protocol": protocol, "port": str(line.path)}, faults, device)
                thread = threading.Thread(target=line.serve, args=(device, faults, stop), daemon=True)
            thread.start()
            stack.callback(thread.join)
        stack.callback(stop.set)
        yield wired


class _Pty:
    """A USB adapter reached through a symlink. Each time it is plugged in, it is a new device."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ends: tuple[int, int] | None = None
        self._plug()

    def serve(self, device: PelcoReceiver | ViscaCamera, faults: LinkFaults, stop: threading.Event) -> None:
        while not stop.is_set():
            if faults.unplugged:
                self.unplug()
                stop.wait(_PAUSE)
                continue
            ours, _ = self._ends or self._plug()
            data = os.read(ours, 4096) if select.select([ours], [], [], _PAUSE)[0] else b""
            answer = faults.answer(data, lambda heard: device.hear(heard, time.monotonic()))
            for start in range(0, len(answer), 3):  # in pieces, at about 9600 baud
                time.sleep(0.003)
                with contextlib.suppress(BlockingIOError):  # nobody is listening
                    os.write(ours, answer[start : start + 3])

    def unplug(self) -> None:
        self.path.unlink(missing_ok=True)
        for end in self._ends or ():
            os.close(end)
        self._ends = None

    def _plug(self) -> tuple[int, int]:
        ours, theirs = self._ends = os.openpty()
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(os.ttyname(theirs))
        return ours, theirs


def _serve_udp(udp: socket.socket, camera: ViscaOverIp, faults: LinkFaults, stop: threading.Event) -> None:
    peer = None
    while not stop.is_set():
        datagram = b""
        if select.select([udp], [], [], _PAUSE)[0]:
            datagram, peer = udp.recvfrom(2048)
        if faults.unplugged:
            camera.reboot()
        elif peer and not faults.silent:
            noise = [b"\x01\x11" + random.Random(datagram).randbytes(14)] if datagram else []
            for answer in noise if faults.garbage else camera.hear(datagram, time.monotonic()):
                udp.sendto(answer, peer)


def _http_server(camera: OnvifCamera, faults: LinkFaults, stop: threading.Event) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if faults.unplugged or faults.silent:
                while faults.silent and not stop.wait(_PAUSE):
                    pass
                self.close_connection = True
                return
            if faults.garbage:
                status, headers, body = (
                    200,
                    {"Content-Type": "text/xml"},
                    random.Random(request).randbytes(300),
                )
            else:
                authorization = self.headers.get("Authorization", "")
                status, headers, body = camera.answer(self.path, authorization, request, time.monotonic())
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for name, value in (headers | {"Content-Length": str(len(body))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)
            if camera.quirks.hangs_up:
                time.sleep(_PAUSE)  # so the next call is already on its way
                self.close_connection = True

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    camera.advertised_host = f"127.0.0.1:{server.server_port}"
    return server
