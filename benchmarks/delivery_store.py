"""CPU time of the store and the outbox at one size and at ten times that.

python -m benchmarks.delivery_store [KEEP_FOLDER]
"""

import logging
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from edge.events import Event, EventType
from edge.notify.situation import Situation
from edge.store.database import FILE_NAME, Database
from edge.store.export import WRITERS
from edge.store.history import History, Query
from hw_sim.receiver import Receiver
from tests.notify.rig import Rig, hook
from tests.service.waiting import until

FACTS = {"box": [0.4, 0.4, 0.5, 0.6], "confidence": 0.97, "reasons": ["flame colours", "flickers"]}


def fill(folder: Path, incidents: int) -> None:
    database, situation = Database(folder), Situation()
    with database.connection:
        for number in range(1, incidents + 1):
            for type in (EventType.ALARM, EventType.ACKNOWLEDGED, EventType.RESET):
                data = {**FACTS, "zone": f"lane {number % 9}", "by": "Ada"}
                database.add(situation.take(Event.new(type, "north", number, data)))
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
    timed("start and stop", lambda: Rig(folder).notifier.stop())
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
            for number in range(1, incidents // 20 + 1):
                rig.alarm(number, wide=None)
                rig.publish("fire.reset", number)
            rig.notifier.stop(60)

        timed("queue a tenth as many events", publish)
        room.start()
        timed("restart and drain them", lambda: drain(Rig(folder / "outage", hook(room))))
        fires = [message.data["incident"] for message in room.messages if message.data["incident"]]
        assert fires == sorted(fires) and len(fires) == incidents // 10
    return found


def drain(rig: Rig) -> None:
    until(lambda: not rig.notifier.backlog()["webhook"], 600)
    rig.notifier.stop()


def main() -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        Rig(folder / "warm-up").notifier.stop()
        small, large = (costs(folder / str(incidents), incidents) for incidents in (10_000, 100_000))
    for name in small:
        print(f"{name:30} {small[name]:8.4f} s {large[name]:8.4f} s  {large[name] / small[name]:4.1f}×")


if __name__ == "__main__":
    main()
