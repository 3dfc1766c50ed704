"""The unit's console: how soon an alarm shows, what viewers cost, and its pages over a long history.

python -m benchmarks.console [alarm] [viewers] [history] [cameras]
"""

import logging
import socket
import statistics
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import cv2
import psutil

from benchmarks.delivery_store import fill
from benchmarks.room import PAINTED, flamewatch
from edge.unit.checklist.request import answer_checklist
from hw_sim.demo import running
from hw_sim.rtsp import encode, free_port
from hw_sim.site import to_toml
from hw_sim.unit import SimUnit
from tests.service.waiting import until
from tests.web.rig import DESK, Server, chromium, raise_alarm, running_unit, scripted_unit

ALARMS = 30
SPELL_S = 30.0


def alarm(folder: Path) -> None:
    with running_unit(folder) as unit, chromium() as browser:
        page, delays = browser.new_page(viewport=DESK), []
        page.goto(unit.link())
        page.wait_for_selector(".live-wide[data-live=true]")
        for _ in range(ALARMS):
            page.evaluate(PAINTED, ["body:has(#state.fire) .incident.alarm", 1])
            incident = raise_alarm(unit)
            delays.append(page.evaluate("window.painted") - incident.alarmed.timestamp())
            unit.send("POST", f"incidents/{incident.id}/reset").raise_for_status()
            page.wait_for_selector(".incident", state="detached")
            time.sleep(0.7)
    print(f"Alarm on screen: median {statistics.median(delays):.3f} s, worst {max(delays):.3f} s of {ALARMS}")


def follow(unit: Server, path: str, got: list[int], stop: threading.Event) -> None:
    """One of a page's three loops."""
    client, after = unit.client("viewer"), ""
    while not stop.is_set():
        answer = client.get(f"/api/{path}{after and f'?after={after}'}").raise_for_status()
        after = answer.json()["cursor"] if path == "state" else answer.headers.get("x-frame", "")
        got += [1] * (path == "live/wide" and answer.status_code == 200)


def stall(unit: Server, stop: threading.Event) -> None:
    """Asks for picture after picture and reads none, and comes back whenever it is dropped."""
    ask = (
        f"GET /api/live/wide HTTP/1.1\r\nHost: unit\r\nAuthorization: Bearer {unit.tokens['viewer']}\r\n\r\n"
    )
    while not stop.is_set():
        with suppress(OSError), socket.create_connection(("127.0.0.1", unit.port), 1) as link:
            while not stop.wait(0.1):
                link.sendall(ask.encode())


def start(folder: Path, stack: ExitStack) -> tuple[Server, psutil.Process]:
    """`flamewatch run`, with a 1080p, 25 fps file as each camera."""
    unit, video = Server(folder / "state", free_port()), folder / "yard.mp4"
    # A grey lorry crosses, or the picture would count as frozen.
    lorries = ((25 * index, 700, 200, 120) for index in range(67))
    yard = SimUnit(wide_size=(1920, 1080)).wide.render(0.0)
    encode(video, (cv2.rectangle(yard.copy(), lorry, (200, 200, 200), -1) for lorry in lorries), fps=25)
    cameras = {camera: {"source": str(video)} for camera in ("wide", "zoom")}
    (folder / "unit.toml").write_text(to_toml({**cameras, "web": {"port": unit.port}}))
    process = stack.enter_context(flamewatch("run", "--config", folder / "unit.toml"))
    until(lambda: any(each.status == "LISTEN" for each in process.net_connections()), 120)
    time.sleep(5)
    return unit, process


def viewers(folder: Path) -> None:
    with ExitStack() as stack:
        unit, process = start(folder, stack)

        def counters() -> tuple[float, int]:
            return sum(process.cpu_times()[:2]), unit.get("state")["units"][0]["health"]["dropped"]

        for count in (0, 10, 0, 10):
            with ExitStack() as audience:
                got: list[int] = []
                for path in ("state", "live/wide", "live/zoom") * (count - 1):
                    audience.enter_context(running(partial(follow, unit, path, got)))
                if count:
                    audience.enter_context(running(partial(stall, unit)))
                time.sleep(3)
                got.clear()
                before = counters()
                time.sleep(SPELL_S)
                used, dropped = (now - then for now, then in zip(counters(), before, strict=True))
                print(
                    f"{count:2} viewers: {dropped} of {25 * SPELL_S:.0f} frames dropped, "
                    f"{used / SPELL_S:.0%} of a core, "
                    f"{process.memory_info().rss / 1e6:.0f} MB, "
                    f"{len(got) / SPELL_S / 9:.1f} pictures a second each"
                )


def until_painted(page, script: str, selector: str) -> float:
    page.evaluate(PAINTED, [selector, 1])
    began = time.time()
    page.evaluate(script)
    return page.evaluate("window.painted") - began


def cameras(folder: Path) -> None:
    for count in (2, 32):
        (own := folder / str(count)).mkdir()
        with scripted_unit(own, cameras=[f"Camera {n}" for n in range(count)]) as unit, chromium() as browser:
            page = browser.new_page(viewport=DESK)
            page.goto(unit.link())
            for view, selector in (
                ("health", "dl"),
                ("setup/2", ".drawing [data-live=true]"),
                ("watch/1", ".cameras [data-live=true]"),
            ):
                took = until_painted(page, f"location.hash = '{view}'", selector)
                print(f"{count:2} cameras, {view:18} {took:6.2f} s")
            began = time.time()
            record = answer_checklist(unit.service.api, None, True, unit.service.tables)["record"]
            print(f"{count:2} cameras, the record {time.time() - began:6.2f} s, {len(record):,} bytes")


def history(folder: Path) -> None:
    for stored in (10_000, 100_000):
        (state := folder / str(stored) / "state").mkdir(parents=True)
        fill(state, stored)
        with ExitStack() as stack:
            unit, _ = start(state.parent, stack)
            page = stack.enter_context(chromium()).new_page(viewport=DESK)
            page.goto(unit.link())
            page.wait_for_selector(".live-wide[data-live=true]")
            search = "location.hash = 'history?search=absent'"
            steps = [
                ("History", "location.hash = 'history'", "tbody tr"),
                ("one incident", "document.querySelector('tbody a').click()", ".incident.closed"),
                ("History again", "location.hash = 'history'", "tbody a[href^='#incident']"),
                ("search, no match", search, ".actions .empty"),
                ("Health", "location.hash = 'health'", "dl"),
                ("Watch", "location.hash = 'watch'", ".live-wide[data-live=true]"),
            ]
            for name, script, selector in steps:
                print(f"{stored:7} incidents, {name:18} {until_painted(page, script, selector):6.2f} s")
            began = time.time()
            assert unit.send("GET", "export/csv").text.count("\n") == stored + 1
            print(f"{stored:7} incidents, {'export as CSV':18} {time.time() - began:6.2f} s")


def main() -> None:
    logging.disable(logging.WARNING)
    for part in (alarm, viewers, history, cameras):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main()
