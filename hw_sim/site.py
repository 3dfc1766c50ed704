"""A whole simulated site on real ptys, sockets and streams, with the unit.toml that reaches it."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from hw_sim.board import Board
from hw_sim.props import Flame, Prop, Source
from hw_sim.receiver import Message, Receiver
from hw_sim.stream import Stream
from hw_sim.unit import SimUnit
from hw_sim.wiring import wire

NAME = "simulated-yard"
ZONES = (
    {"name": "West yard", "box": [0.0, 0.0, 0.5, 1.0]},
    {"name": "East yard", "box": [0.5, 0.0, 1.0, 1.0]},
)


class Site:
    """Inside a `with` block, `flamewatch run --config` on its `config` runs a real unit against it."""

    def __init__(
        self,
        folder: Path,
        protocol: str = "pelco-d",
        unit: SimUnit | None = None,
        on_message: Callable[[Message], None] | None = None,
        cameras: int = 1,
    ) -> None:
        self.folder = folder.absolute()
        self.config = self.folder / "unit.toml"
        self.state_dir = self.folder / "state"
        self.state_dir.mkdir(parents=True, exist_ok=True)
        self.unit = unit or SimUnit()
        self.wide = Stream(self.unit.wide.render)
        self.zoom = Stream(self.unit.zoom.render)
        # They look round the rest of the yard, and none at what the first one sees.
        self.bearings = [90 + 180 * n / (cameras - 2) if cameras > 2 else 180 for n in range(cameras - 1)]
        self.further = [Stream(self.unit.another_wide(bearing).render) for bearing in self.bearings]
        self.room = Receiver(on_message)
        self.board = Board(self.folder / "temperature")
        self._protocol = protocol

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            for server in (self.wide, self.zoom, *self.further):
                stack.enter_context(server)
            stack.enter_context(self.room)
            self.link = stack.enter_context(wire(self.unit.head, self._protocol, self.folder))
            stop = threading.Event()
            warming = threading.Thread(target=self.board.follow_this_process, args=(stop,), name="board")
            warming.start()
            stack.callback(warming.join)
            stack.callback(stop.set)
            self.unit.write_calibration(self.state_dir)
            for number, bearing in enumerate(self.bearings, start=2):
                self.unit.write_calibration(self.state_dir / "cameras" / str(number), bearing)
            self.write_config()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def write_config(self, **changes: Any) -> None:
        """Each argument replaces a table, or with None leaves it out. No threshold is ever set."""
        tables: dict[str, Any] = {
            "unit": {"name": NAME, "state_dir": "state"},
            "wide": {"source": self.wide.url},
            "zoom": {"source": self.zoom.url},
            "ptz": self.link.settings,
            "mount": self.unit.mount_settings,
            "thermal": {"sensor": self.board.sensor.name},
            "zone": ZONES,
            "notify": [{"kind": "webhook", "url": self.room.url, "secret": self.room.secret}],
        }
        if self.further:
            streams = zip((self.wide, *self.further), (0, *self.bearings), strict=True)
            wide = [
                {
                    "name": f"Camera {number}",
                    "source": stream.url,
                    "mount": self.unit.mount_settings | {"heading": bearing},
                }
                for number, (stream, bearing) in enumerate(streams, start=1)
            ]
            tables |= {"wide": wide, "mount": None, "zone": [zone | {"camera": "Camera 1"} for zone in ZONES]}
        self.config.write_text(to_toml(tables | changes), encoding="utf-8")

    def ignite(
        self, bearing: float, elevation: float = -14.0, width: float = 6.0, source: Source | None = None
    ) -> Prop:
        fire = Prop(source or Flame(), bearing, elevation, width, start=time.monotonic())
        self.unit.world.add(fire)
        return fire


def to_toml(tables: Mapping[str, Any]) -> str:
    """Tables and lists of tables, of plain values, which JSON spells as TOML does."""
    lines = []
    for name, content in tables.items():
        single = isinstance(content, Mapping)
        for table in [content] if single else content or ():
            lines.append(f"[{name}]" if single else f"[[{name}]]")
            lines += [f"{key} = {_toml_value(value)}" for key, value in table.items()]
            lines.append("")
    return "\n".join(lines)


def _toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{_toml_value(key)} = {_toml_value(item)}" for key, item in value.items()) + "}"
        )
    return json.dumps(value, ensure_ascii=False)
