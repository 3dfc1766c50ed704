"""Events through kill -9, refused connections, hung receivers, 5xx, 429 and broker restarts.

Run as a program, this is the unit that gets killed.
"""

import random
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from edge.events import Event, EventType
from edge.notify.notifier import Notifier
from edge.notify.settings import MqttSettings, WebhookSettings
from edge.store.settings import EvidenceSettings
from hw_sim.mosquitto import Mosquitto
from hw_sim.receiver import Receiver
from tests.notify.rig import Subscriber, frame
from tests.service.waiting import until

STORY = ("fire.alarm", "fire.update", "fire.acknowledged", "fire.gone", "fire.reset")


def scripted(index):
    """Two incidents at a time, interleaved."""
    incident = index // 10 * 2 + index % 2 + 1
    type = EventType(STORY[index % 10 // 2])
    return Event(f"event-{index}", type, datetime.now(UTC), "north", incident, {"index": index})


def be_the_unit(state_dir, url, secret, broker_url, count):
    channels = [WebhookSettings(url=url, secret=secret, timeout=0.2), MqttSettings(url=broker_url)]
    notifier = Notifier("north", Path(state_dir), channels, EvidenceSettings(), lambda *_: None, print)
    with closing(sqlite3.connect(Path(state_dir, "incidents.db"))) as database:
        (first,) = database.execute("SELECT count(*) FROM events").fetchone()
    print(first, flush=True)
    notifier.start()
    picture = frame(64, 48)
    for index in range(first, int(count)):
        event = scripted(index)
        notifier.publish(event, wide=picture if event.type is EventType.ALARM else None)
        if index % 5 == 4 and notifier.flush(30):
            print(index + 1, flush=True)  # so many events must now survive anything
    until(lambda: not any(notifier.backlog().values()), 600)
    notifier.stop()


def run(folder, seed, count, kills):
    """Checks what arrived, and returns how often each fault struck."""
    chance, receiver_chance, tally = random.Random(seed), random.Random(-seed), Counter()

    def fault(_message):
        struck = receiver_chance.choices([None, "hang", "drop", 429, 500, 503], [960, 4, 9, 9, 9, 9])[0]
        tally[str(struck)] += 1
        return struck

    broker = Mosquitto(folder)
    broker.start()
    subscriber = Subscriber(broker)
    try:
        with Receiver() as room:
            room.fault = fault
            command = [
                sys.executable,
                "-m",
                __name__,
                folder / "state",
                room.url,
                room.secret,
                broker.url,
                str(count),
            ]
            safe = 0
            for kill_at in [*sorted(chance.sample(range(count), kills)), None]:
                victim = (room, broker)[tally["kill -9"] % 2]
                with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as unit:
                    assert int(unit.stdout.readline()) >= safe, "a stored event was lost"
                    outage = threading.Timer(
                        chance.uniform(0, 0.2), _restart, (victim, chance.uniform(0, 0.3))
                    )
                    outage.start()
                    tally["receiver outage" if victim is room else "broker restart"] += 1
                    while kill_at is not None and safe < kill_at and (line := unit.stdout.readline()):
                        safe = int(line)
                    if kill_at is not None:
                        time.sleep(chance.uniform(0, 0.02))
                        unit.kill()
                        tally["kill -9"] += 1
                    safe = max([safe, *map(int, unit.stdout.read().split())])
                outage.join()
            assert unit.returncode == 0
        tally["webhook repeats"] = check([message.data for message in room.messages + room.repeats], count)
        until(lambda: len({event["data"]["id"] for event in subscriber.json("/event")}) >= count)
        tally["MQTT repeats"] = check([event["data"] for event in subscriber.json("/event")], count)
    finally:
        subscriber.stop()
        broker.stop()
    del tally["None"]
    return tally


def _restart(peer, seconds):
    peer.stop()
    time.sleep(seconds)
    peer.start()


def check(arrivals, count):
    """None lost, each always under one id, and first copies in order within each incident."""
    assert {(data["index"], data["id"]) for data in arrivals} == {(n, f"event-{n}") for n in range(count)}
    stories = defaultdict(dict)
    for data in arrivals:
        stories[data["incident"]].setdefault(data["index"])
    assert all(list(story) == sorted(story) for story in stories.values())
    return len(arrivals) - count


if __name__ == "__main__":
    be_the_unit(*sys.argv[1:])
