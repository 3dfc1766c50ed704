"""The running room: its parts, and the threads that carry them."""

import threading
import time

from fastapi import APIRouter

from edge.runtime.crew import Crew
from edge.store.files import lock_folder
from edge.web.guard import User
from edge.web.post import Switchboard
from edge.web.room.link import Link
from edge.web.room.post import RoomPost
from edge.web.room.settings import RoomConfig
from edge.web.server import WebServer

TICK_S = 1.0
_CONFIRM_S = 0.1
_STOP_S = 10.0


class Room:
    def __init__(self, config: RoomConfig, switchboard: Switchboard | None = None) -> None:
        self._lock = lock_folder(config.room.state_dir, "room")
        self.post = RoomPost(config, lambda topic, payload: self._link.publish(topic, payload))
        self._link: Link = Link(
            config.broker, self.post.roster.client_id, self.post.on_message, self.post.on_broker_problem
        )
        self.server = WebServer(config.web, self.post, self._routers, self.post.report, switchboard)
        self.server.listen()[0].close()  # a room that nobody could see must not start

    def run(self, stop: threading.Event) -> None:
        crew = Crew(self.post.report)
        self.post.keeper.start()
        crew.start("broker", self._link)
        crew.start("web", self.server)
        ticked = time.monotonic()
        try:
            while not stop.wait(_CONFIRM_S):
                self._confirm()
                if time.monotonic() - ticked >= TICK_S:
                    self.post.tick(ticked := time.monotonic())
                    crew.inspect(ticked)
        finally:
            self._confirm()
            crew.stop(crew.names, _STOP_S)
            self.post.tick(time.monotonic())
            self.post.keeper.stop(_STOP_S)
            self._lock.close()

    def _confirm(self) -> None:
        # If the disk fails they wait in memory and are confirmed regardless, or the broker would stop.
        self._link.confirm(lambda: self.post.keeper.flush(2))

    def _routers(self) -> list[APIRouter]:
        router = APIRouter(prefix="/api")

        @router.delete("/units", status_code=204)
        def retire(name: str, user: User) -> None:
            self.post.retire(name, user.name)

        return [router]
