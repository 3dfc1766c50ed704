"""The worker that serves HTTP."""

import asyncio
import gc
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from ipaddress import IPv4Address, IPv6Address
from typing import TYPE_CHECKING

from edge.errors import FlamewatchError
from edge.model.trouble import ReportTrouble
from edge.web.accounts import Accounts
from edge.web.backend import Backend, Switchboard
from edge.web.sessions import Sessions
from edge.web.settings import WebSettings
from edge.web.tls import server_context

if TYPE_CHECKING:
    from fastapi import APIRouter

RETRY_S = 5.0
_LOOPBACK: dict[int, IPv4Address | IPv6Address] = {4: IPv4Address("127.0.0.1"), 6: IPv6Address("::1")}


class WebServer:
    """`run` returns when it must listen anew, so call it until it is stopped."""

    def __init__(
        self,
        settings: WebSettings,
        backend: Backend,
        routers: "Callable[[], Iterable[APIRouter]]",
        report: ReportTrouble,
        switchboard: Switchboard | None = None,
    ) -> None:
        self.beat = time.monotonic()
        self.accounts = Accounts(backend.store.state_dir)
        self._settings = settings
        self._backend = backend
        self._routers = routers
        self._report = report
        self._switchboard = switchboard or Switchboard()

    def run(self, stop: threading.Event) -> None:
        try:
            listener, tls = self.listen()
        except FlamewatchError as error:
            self._report("web.listen", f"The console is down: {error}")
            self.beat = time.monotonic()
            stop.wait(RETRY_S)
            return
        with listener:
            self._serve(listener, tls, stop)

    def listen(self) -> tuple[socket.socket, ssl.SSLContext | None]:
        self._load_accounts()
        host, port = self._host(), self._settings.port
        tls = server_context(self._settings, self._backend.store.state_dir) if self._settings.secure else None
        family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
        try:
            listener = socket.create_server((str(host), port), family=family)
        except OSError as error:
            raise FlamewatchError(f"cannot listen on port {port}: {error.strerror}") from None
        # Each connection inherits it. Without it, an answer's body waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        held = "The console is closed to the network until a password is set"
        self._report("web.listen", held if host != self._settings.host else None)
        return listener, tls

    def _host(self) -> IPv4Address | IPv6Address:
        host = self._settings.host
        return host if host.is_loopback or self.accounts.has_password else _LOOPBACK[host.version]

    def _load_accounts(self) -> None:
        try:
            self.accounts.load()
            self._report("web.accounts", None)
        except FlamewatchError as error:
            self._report("web.accounts", f"The console's users cannot be loaded: {error}")

    def _serve(self, listener: socket.socket, tls: ssl.SSLContext | None, stop: threading.Event) -> None:
        # Imported here, so that watching does not wait for them.
        import uvicorn

        from edge.web.app import build_app
        from edge.web.connection import Connection

        host, sessions = self._host(), Sessions(self._backend.store.state_dir, self.accounts)
        chores: asyncio.Future[None] | None = None

        def do_chores() -> None:
            self._load_accounts()
            sessions.save()

        async def check_in() -> None:
            nonlocal chores
            self.beat = time.monotonic()
            server.should_exit = stop.is_set() or self._host() != host
            if chores is None or chores.done():  # not awaited: a slow disk must not hold up the server
                chores = asyncio.get_running_loop().run_in_executor(None, do_chores)

        port = self._settings.port
        config = uvicorn.Config(
            build_app(self._backend, self._routers(), self._switchboard, self.accounts, sessions, port),
            http=Connection,
            ws="none",
            loop="asyncio",
            lifespan="off",
            ssl_context_factory=(lambda *_: tls) if tls else None,
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
            callback_notify=check_in,
            timeout_notify=-(2**31),  # every second, even if the wall clock is set back
        )
        server = uvicorn.Server(config)
        if not gc.get_freeze_count():
            # Requests bring on full collections, and one that walks every library holds the GIL for frames.
            gc.freeze()
        server.run([listener])
        sessions.save()
