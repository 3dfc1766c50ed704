"""CPU time of the store and the outbox at one size and at ten times that.

python -m benchmarks.delivery_store [KEEP_FOLDER]
"""

import logging
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from edge.clock import system_now
from edge.incident.areas import Area
from edge.incident.manager import AlarmManager, Areas
from edge.model.commands import IncidentCommand
from edge.region import Box
from edge.store.database import FILE_NAME, Database
from edge.store.export import WRITERS
from edge.store.history import History, Query
from hw_sim.receiver import Receiver
from tests.notify.rig import Rig, hook
from tests.service.scripted import flame, frame
from tests.service.waiting import until


def fill(folder: Path, incidents: int) -> None:
    database, manager = Database(folder / FILE_NAME, create=True), AlarmManager("north", lambda *_: {})
    lanes = [Area.from_box(f"lane {n}", Box(n / 9, 0, (n + 1) / 9, 1)) for n in range(9)]
    manager.configure("wide", Areas(lanes, []), system_now())
    database.migrate()
    with database.connection:
        for number in range(1, incidents + 1):
            manager.observe("wide", [flame((number % 9 + 0.5) / 9)], True, system_now())
            for action in ("acknowledge", "reset"):
                manager.act(IncidentCommand(action=action, incident=number, by="Ada"), system_now())
            for change in manager.take_changes():
                database.add(*change)
    database.connection.close()


def costs(folder: Path, incidents: int) -> dict[str, float]:
    found = {}

    def timed(name: str, work: Callable[[], object]) -> None:
        began = time.process_time()
        work()
        found[name] = time.process_time() - began

    folder.mkdir(parents=True)
    timed("record them", lambda: fill(folder, incidents))
    print(f"{incidents} incidents take {(folder / FILE_NAME).stat().st_size / 1e6:.0f} MB")
    timed("start and stop", lambda: Rig(folder).stop())
    with History(folder) as history, tempfile.TemporaryFile() as file:
        timed("latest 50", lambda: list(history.search(Query(), 50)))
        timed("show one", lambda: history.entries(history.incident(5)))
        timed("open ones", lambda: list(history.search(Query(open_only=True), 50)))
        timed("search, no match", lambda: list(history.search(Query("absent"), 50)))
        for suffix in (".csv", ".jsonl"):
            timed(f"export {suffix}", lambda s=suffix: WRITERS[s](history, history.search(Query()), file))

    with Receiver() as room:
        room.stop()
        rig = Rig(folder / "outage", hook(room))

        def publish() -> None:
            for number in range(1, incidents // 25 + 1):
                rig.alarm(wide=frame(32, 32))
                rig.reset(number)
            rig.stop()

        timed("queue 8% as many events", publish)
        room.start()
        timed("restart and drain them", lambda: drain(Rig(folder / "outage", hook(room))))
        fires = [message.data["incident"] for message in room.messages if message.data["incident"]]
        assert fires == sorted(fires) and len(fires) == incidents // 25 * 2
    return found


def drain(rig: Rig) -> None:
    until(lambda: not rig.backlog()["webhook"], 600)
    rig.stop()


def main() -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        Rig(folder / "warm-up").stop()
        small, large = (costs(folder / str(incidents), incidents) for incidents in (10_000, 100_000))
    for name in small:
        print(f"{name:30} {small[name]:8.4f} s {large[name]:8.4f} s  {large[name] / small[name]:4.1f}×")


if __name__ == "__main__":
    main()
