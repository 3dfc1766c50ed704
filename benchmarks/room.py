"""`flamewatch room` with many units on a real Mosquitto, as seen in Chromium.

python -m benchmarks.room [UNITS]
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from hw_sim.fleet import Fleet, fire_pictures
from hw_sim.mosquitto import Mosquitto, allow_connections
from hw_sim.rtsp import free_port
from hw_sim.site import to_toml
from tests.service.waiting import until
from tests.web.rig import DESK, Server, chromium

# The time, in seconds, of the first frame painted after the page holds that many of something.
PAINTED = """([selector, count]) => { window.painted = new Promise(done => {
    const look = () => document.querySelectorAll(selector).length >= count
        ? setTimeout(() => done(Date.now() / 1000)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
}); }"""


@contextmanager
def flamewatch(*words: object) -> Iterator[psutil.Process]:
    """In a session of its own, as a service is, or the scheduler would lump it with its viewers."""
    process = psutil.Popen([sys.executable, "-m", "edge", *map(str, words)], start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def main() -> None:
    count, pictures = int(sys.argv[1]) if sys.argv[1:] else 1000, fire_pictures()
    allow_connections(count)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        page = stack.enter_context(chromium()).new_page(viewport=DESK)
        broker = stack.enter_context(Mosquitto(folder))
        room, config = Server(folder / "room-state", free_port()), folder / "room.toml"
        config.write_text(to_toml({"broker": {"url": broker.url}, "web": {"port": room.port}}))
        fleet = stack.enter_context(Fleet(broker.url, count))

        def seconds(selector: str, many: int, action: object) -> float:
            page.evaluate(PAINTED, [selector, many])
            began = time.time()
            action()
            return page.evaluate("window.painted") - began

        def alarm(offset: int) -> None:
            fleet.do(lambda: [unit.alarm(pictures) for unit in fleet.units[offset::10]])

        with flamewatch("room", "--config", config) as process:
            until(lambda: sum(not unit["lost"] for unit in room.units().values()) == count, 120)
            page.goto(room.link())
            page.wait_for_selector(".unit")
            used = sum(process.cpu_times()[:2])
            time.sleep(10)
            print(f"{count} quiet units: {(sum(process.cpu_times()[:2]) - used) * 10:.0f}% of a core")
            tenth, size = len(fleet.units[::10]), sum(map(len, pictures.values())) // 1000
            for burst in range(3):
                took = seconds(".incident .zoom img", tenth, lambda burst=burst: alarm(burst))
                print(
                    f"{tenth} alarms with {size} kB of pictures: all shown in {took:.2f} s, "
                    f"load {os.getloadavg()[0]:.1f}"
                )
                for incident in room.incidents():
                    room.send("POST", f"incidents/{incident['id']}/reset").raise_for_status()
                page.wait_for_selector(".incident", state="detached")
                time.sleep(3)
            took = seconds(".unit.lost", 1, lambda: fleet.cut(fleet.units[-1]))
            print(f"A silent unit is lost in {took:.0f} s")
            print(f"Resident: {process.memory_info().rss / 1e6:.0f} MB")
            process.kill()
        alarm(3)
        with flamewatch("room", "--config", config):
            page.wait_for_function(
                f"() => document.querySelectorAll('.incident .zoom img').length == {tenth}"
            )
            time.sleep(3)
            stored = room.get("incidents?limit=500")["incidents"]
            whole = sum(
                pictures.keys() <= room.get(f"incidents/{each['id']}")["media"].keys() for each in stored
            )
        print(
            f"Of {4 * tenth} alarms, {tenth} sent with the room killed, {whole} are stored with both pictures"
        )


if __name__ == "__main__":
    main()
