"""A real Mosquitto on loopback, for the demo and the tests."""

import os
import resource
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Self

from edge.errors import FlamewatchError
from hw_sim.rtsp import free_port

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin:/usr/local/sbin")


def allow_connections(count: int) -> None:
    """For this process and the ones that it starts. The usual limit is 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 512), hard))
    except ValueError:
        raise FlamewatchError(f"{count} connections need a higher `ulimit -Hn` than {hard}") from None


class Mosquitto:
    """`lines` replace "allow_anonymous true" in its settings. It restarts on the same port."""

    def __init__(self, folder: Path, *lines: str) -> None:
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / f"mosquitto-{self.port}.conf"
        common = [f"listener {self.port} 127.0.0.1", "persistence true", f"persistence_location {folder}/"]
        common += ["max_queued_messages 100000", "set_tcp_nodelay true", "log_dest none"]
        common += ["user root"] * (os.geteuid() == 0)
        self._config.write_text("\n".join([*common, *(lines or ["allow_anonymous true"]), ""]))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        if not MOSQUITTO:
            raise FlamewatchError("a room needs a broker: install Mosquitto, as with `apt install mosquitto`")
        self.process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.DEVNULL)
        while not self._listens():
            if self.process.poll() is not None:
                raise FlamewatchError(f"Mosquitto did not start with {self._config}")
            time.sleep(0.02)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
