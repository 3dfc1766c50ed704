"""A monitoring room's webhook receiver on loopback, with the ways real ones fail."""

import base64
import hashlib
import hmac
import json
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Any, Literal, TypeAlias

from hw_sim.http_server import LoopbackServer

ReceiverFault: TypeAlias = (
    Literal["hang", "drop", "trickle"] | int | None
)  # "drop" takes it and never says so


@dataclass(frozen=True)
class Message:
    id: str
    type: str
    data: dict[str, Any]
    pictures: dict[str, bytes]
    arrived: float  # time.monotonic()


class Receiver(LoopbackServer):
    def __init__(self, on_message: Callable[[Message], None] | None = None) -> None:
        receiver = self

        class Handler(_Handler):
            room = receiver

        super().__init__(Handler)
        self._key = secrets.token_bytes(24)
        self.secret = "whsec_" + base64.b64encode(self._key).decode()
        self.fault: ReceiverFault | Callable[[Message], ReceiverFault] = None
        self.messages: list[Message] = []  # the first copy of each event
        self.repeats: list[Message] = []
        self.heartbeats: list[Message] = []
        self._on_message = on_message
        self._ids: set[str] = set()
        self._arrival = threading.Condition()
        self._links: set[socket.socket] = set()

    @property
    def url(self) -> str:
        return f"{self.origin}/hook"

    def stop(self) -> None:
        super().stop()
        for link in list(self._links):
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    def wait_for(self, type: str, timeout: float = 10, count: int = 1, picture: str | None = None) -> Message:
        """The `count`-th message of a type, among those with the named picture if one is named."""

        def matches() -> list[Message]:
            pool = self.heartbeats if type == "heartbeat" else self.messages
            return [each for each in pool if each.type == type and (not picture or picture in each.pictures)]

        with self._arrival:
            if not self._arrival.wait_for(lambda: len(matches()) >= count, timeout):
                raise TimeoutError(f"no {type} in {timeout} s; got {[each.type for each in self.messages]}")
            return matches()[count - 1]

    def _is_signed(self, id: str, sent: str, signatures: str, body: bytes) -> bool:
        expected = hmac.new(self._key, b".".join((id.encode(), sent.encode(), body)), hashlib.sha256).digest()
        fresh = sent.isdecimal() and abs(time.time() - int(sent)) < 300
        return fresh and f"v1,{base64.b64encode(expected).decode()}" in signatures.split()

    def _keep(self, message: Message) -> None:
        with self._arrival:
            if message.type == "heartbeat":
                self.heartbeats.append(message)
            elif message.id in self._ids:
                self.repeats.append(message)
            else:
                self._ids.add(message.id)
                self.messages.append(message)
                if self._on_message:
                    self._on_message(message)
            self._arrival.notify_all()


class _Handler(BaseHTTPRequestHandler):
    room: Receiver
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        self.room._links.add(self.connection)
        with suppress(OSError):  # the unit may die at any moment
            super().handle()
        self.room._links.discard(self.connection)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        id, sent, signatures = (
            self.headers.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature")
        )
        if not self.room._is_signed(id, sent, signatures, body):
            return self._answer(401)
        content = json.loads(body)
        pictures = {name: base64.b64decode(text) for name, text in content["data"].pop("pictures").items()}
        message = Message(id, content["type"], content["data"], pictures, time.monotonic())
        fault = self.room.fault(message) if callable(self.room.fault) else self.room.fault
        if fault in (None, "drop"):
            self.room._keep(message)
        if fault == "hang":
            self.rfile.read()  # until the unit gives up
        if fault == "trickle":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slowly: ")
            for _ in range(50_000):  # or until the unit hangs up
                self.wfile.write(b".")
                time.sleep(0.05)
        if isinstance(fault, str):
            self.close_connection = True
            return None
        return self._answer(fault or 204)

    def _answer(self, status: int) -> None:
        self.send_response(status)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass
