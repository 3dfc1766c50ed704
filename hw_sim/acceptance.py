"""Proves that this installation can see and tell:  python -m hw_sim.acceptance [CLIP]

`flamewatch detect` and `flamewatch run` must each raise an alarm on a clip of a fire. Without one, a
simulated flame is encoded as H.264. It has its own settings and state, so it can run beside a unit.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from edge.errors import FlamewatchError
from edge.frame import Picture
from hw_sim.props import Flame, Prop
from hw_sim.receiver import Receiver
from hw_sim.rtsp import FPS, encode
from hw_sim.site import to_toml
from hw_sim.unit import SimUnit

FLAMEWATCH = (sys.executable, "-m", "edge")
DEADLINE_S = 600  # a slow board may have to compile the detector first
_CLIP_S = 8


def _burning_yard() -> Iterator[Picture]:
    unit = SimUnit()
    unit.world.add(Prop(Flame(), -25, -14, 10))
    return (unit.wide.render(index / FPS) for index in range(_CLIP_S * FPS))


def _try_detect(clip: Path) -> None:
    command = [*FLAMEWATCH, "detect", "--json", str(clip)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S, check=False)
    if result.returncode:
        raise FlamewatchError(f"`detect` failed:\n{result.stderr}")
    if not any(json.loads(line)["type"] == "alarm" for line in result.stdout.splitlines()):
        raise FlamewatchError(f"`detect` found no fire in {clip}")


def _try_run(clip: Path, folder: Path) -> None:
    config, log = folder / "unit.toml", folder / "log"
    with Receiver() as room, log.open("w", encoding="utf-8") as output:
        tables = {
            "unit": {"name": "acceptance", "state_dir": "state"},
            "wide": {"source": str(clip)},
            "notify": [{"kind": "webhook", "url": room.url, "secret": room.secret}],
        }
        config.write_text(to_toml(tables), encoding="utf-8")
        with subprocess.Popen([*FLAMEWATCH, "run", "--config", config], stdout=output, stderr=output) as unit:
            deadline = time.monotonic() + DEADLINE_S
            try:
                while not any(each.type == "fire.alarm" and each.pictures for each in room.messages):
                    if unit.poll() is not None or time.monotonic() > deadline:
                        raise FlamewatchError(f"`run` sent no alarm:\n{log.read_text(encoding='utf-8')}")
                    if room.messages or room.heartbeats:  # it has started
                        deadline = min(deadline, time.monotonic() + DEADLINE_S / 10)
                    time.sleep(0.1)
            finally:
                unit.kill()


def main(clip: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        video = Path(clip).absolute() if clip else encode(folder / "fire.mp4", _burning_yard())
        try:
            _try_detect(video)
            _try_run(video, folder)
        except FlamewatchError as error:
            sys.exit(str(error))
    print(f"Python {sys.version.split()[0]}: `detect` and `run` each raised an alarm on {video.name}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
