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
from pathlib import Path

from edge.notify.settings import MqttSettings, WebhookSettings
from hw_sim.mosquitto import Mosquitto
from hw_sim.receiver import Receiver
from tests.notify.rig import Rig, Subscriber
from tests.service.scripted import frame
from tests.service.waiting import until


def recorded(state_dir):
    """The ids of each incident's events, in order."""
    stories = defaultdict(list)
    with closing(sqlite3.connect(Path(state_dir, "incidents.db"))) as database:
        for incident, id in database.execute(
            "SELECT incident_id, id FROM events WHERE incident ORDER BY seq"
        ):
            stories[incident].append(id)
    return stories


def be_the_unit(state_dir, url, secret, broker_url, count):
    rig = Rig(
        Path(state_dir), WebhookSettings(url=url, secret=secret, timeout=0.2), MqttSettings(url=broker_url)
    )
    safe, picture = sum(map(len, recorded(state_dir).values())), frame(64, 48)
    print(safe, flush=True)
    for incident in rig.state.incidents:
        rig.reset(incident.number)
    while safe + len(rig.events) < int(count):
        numbers = [rig.alarm(seat, picture).incident for seat in (0, 1)]  # two at a time, interleaved
        for step in (rig.zoom, rig.acknowledge, rig.reset):
            for number in numbers:
                step(number)
        told = sum(event.type.startswith("fire.") for event in rig.events)
        if rig.flush():
            print(safe + told, flush=True)  # so many events must now survive anything
    until(lambda: not any(rig.backlog().values()), 600)
    rig.stop()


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
        stories = recorded(folder / "state")
        tally["webhook repeats"] = check([message.data for message in room.messages + room.repeats], stories)
        ids = {id for story in stories.values() for id in story}
        until(lambda: {event["data"]["id"] for event in subscriber.json("/event")} >= ids)
        tally["MQTT repeats"] = check([event["data"] for event in subscriber.json("/event")], stories)
    finally:
        subscriber.stop()
        broker.stop()
    del tally["None"]
    return tally


def _restart(peer, seconds):
    peer.stop()
    time.sleep(seconds)
    peer.start()


def check(arrivals, stories):
    """None that was stored is lost, and first copies are in order within each incident."""
    ids = {id for story in stories.values() for id in story}
    arrivals = [data for data in arrivals if data["id"] in ids]
    heard = defaultdict(dict)
    for data in arrivals:
        heard[data["incident_id"]].setdefault(data["id"])
    assert {incident: list(story) for incident, story in heard.items()} == stories
    return len(arrivals) - len(ids)


if __name__ == "__main__":
    be_the_unit(*sys.argv[1:])
