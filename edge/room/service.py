"""The running room: its parts, and the threads that carry them."""

import threading
import time

from fastapi import APIRouter

from edge.files import lock_folder
from edge.room.backend import RoomBackend
from edge.room.session import BrokerSession
from edge.room.settings import RoomConfig
from edge.unit.supervisor import Supervisor
from edge.web.backend import Switchboard
from edge.web.guard import User
from edge.web.server import WebServer

TICK_S = 1.0
_CONFIRM_S = 0.1
_FLUSH_S = 10.0
_STOP_S = 10.0


class Room:
    def __init__(self, config: RoomConfig, switchboard: Switchboard | None = None) -> None:
        self._lock = lock_folder(config.room.state_dir, "room")
        self.backend = RoomBackend(config, lambda topic, payload: self._session.publish(topic, payload))
        self._session: BrokerSession = BrokerSession(
            config.broker,
            self.backend.roster.client_id,
            self.backend.on_message,
            self.backend.on_broker_problem,
            self.backend.report,
        )
        self.server = WebServer(config.web, self.backend, self._routers, self.backend.report, switchboard)
        self.server.listen()[0].close()  # a room that nobody could see must not start

    def run(self, stop: threading.Event) -> None:
        supervisor = Supervisor(self.backend.report)
        supervisor.start({"store": self.backend.store})
        self.backend.store.tried.wait(_STOP_S)
        supervisor.start({"broker": self._session, "web": self.server})
        ticked = time.monotonic()
        try:
            while not stop.wait(_CONFIRM_S):
                self._confirm()
                if time.monotonic() - ticked >= TICK_S:
                    self.backend.tick(ticked := time.monotonic())
                    supervisor.inspect(ticked)
        finally:
            self._confirm()
            supervisor.stop(["broker", "web"], _STOP_S)
            self.backend.tick(time.monotonic())
            supervisor.stop(["store"], _STOP_S)
            self._lock.close()

    def _confirm(self) -> None:
        store = self.backend.store
        self._session.confirm(
            lambda: store.flush(0 if store.failing else _FLUSH_S) and not store.failing, store.failing
        )

    def _routers(self) -> list[APIRouter]:
        router = APIRouter(prefix="/api")

        @router.delete("/units", status_code=204)
        def retire(name: str, user: User) -> None:
            self.backend.retire(name, user.name)

        return [router]
