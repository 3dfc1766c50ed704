"""A real Mosquitto on loopback, for the demo and the tests."""

import os
import re
import resource
import shutil
import socket
import subprocess
import time
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Self

from edge.errors import FlamewatchError
from hw_sim.rtsp import free_port

SHIPPED = files("firmware_config")
MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin:/usr/local/sbin")


def allow_connections(count: int) -> None:
    """For this process and the ones that it starts. The usual limit is 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 512), hard))
    except ValueError:
        raise FlamewatchError(f"{count} connections need a higher `ulimit -Hn` than {hard}") from None


class Mosquitto:
    """It runs the shipped configuration, on a port and in a folder of its own, and restarts on the same port.

    With `passwords` by user, the shipped access rules hold too. Otherwise `lines` say who may connect.
    """

    def __init__(self, folder: Path, *lines: str, passwords: Mapping[str, str] | None = None) -> None:
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / f"mosquitto-{self.port}.conf"
        text = (
            (SHIPPED / "mosquitto.conf")
            .read_text()
            .replace("listener 1883", f"listener {self.port} 127.0.0.1")
        )
        text = re.sub(
            "(?m)^log_dest .*", "log_dest none", re.sub("/(etc|var/lib)/mosquitto", str(folder), text)
        )
        if passwords:
            (folder / "flamewatch.acl").write_text((SHIPPED / "mosquitto.acl").read_text())
            (file := folder / "flamewatch.passwd").write_text(
                "".join(f"{a}:{b}\n" for a, b in passwords.items())
            )
            subprocess.run(["mosquitto_passwd", "-U", file], check=True)
        else:
            text = re.sub("(?m)^(allow_anonymous|password_file|acl_file) .*", "", text)
            lines = lines or ("allow_anonymous true",)
        self._config.write_text("\n".join([text, *lines, "user root" * (os.geteuid() == 0), ""]))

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

    def crash(self) -> None:
        self.process.kill()
        self.process.wait()

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
