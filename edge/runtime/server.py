"""The worker that serves HTTP."""

import socket
import threading
import time

from edge.events import ReportTrouble
from edge.runtime.face import Face
from edge.runtime.settings import WebSettings

RETRY_S = 5.0
MAX_CONNECTIONS = 100


class WebServer:
    def __init__(self, settings: WebSettings, face: Face, report: ReportTrouble) -> None:
        self.beat = time.monotonic()
        self._settings = settings
        self._face = face
        self._report = report

    def run(self, stop: threading.Event) -> None:
        host, port = self._settings.host, self._settings.port
        family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
        try:
            listener = socket.create_server((str(host), port), family=family)
        except OSError as error:
            self._report("web.listen", f"Cannot listen on port {port}: {error.strerror}")
            self.beat = time.monotonic()
            stop.wait(RETRY_S)
            return
        self._report("web.listen", None)
        with listener:
            self._serve(listener, stop)

    def _serve(self, listener: socket.socket, stop: threading.Event) -> None:
        # Imported here, so that watching does not wait for them.
        import uvicorn

        from edge.runtime.endpoints import build_app

        async def check_in() -> None:
            self.beat = time.monotonic()
            server.should_exit = stop.is_set()

        config = uvicorn.Config(
            build_app(self._face),
            log_config=None,
            log_level="error",
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=1,
            callback_notify=check_in,
            timeout_notify=-(2**31),  # every second, even if the wall clock is set back
        )
        server = uvicorn.Server(config)
        server.run([listener])
