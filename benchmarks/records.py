"""CPU time of the log, and time and memory of a backup and a restore, at one size and at ten times that.

python -m benchmarks.records
"""

import json
import os
import shutil
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from edge.store.database import FILE_NAME, Database
from edge.store.log import Log, LogQuery

START = datetime(2027, 1, 1, tzinfo=UTC)
QUERIES = {
    "latest 50": LogQuery(),
    "a rare kind": LogQuery(kinds=("mask",)),
    "two common kinds": LogQuery(kinds=("trouble", "login")),
    "a camera with none": LogQuery(camera="absent"),
    "the first hour": LogQuery(until=START + timedelta(hours=1)),
    "since the start": LogQuery(since=START),
    "a word, no match": LogQuery("absent"),
    "a word beyond ASCII, no match": LogQuery("größe"),
}


def fill(state: Path, events: int) -> None:
    """A minute apart, and with 2 kB of clips for each."""
    (evidence := state / "evidence" / "v1" / "000001-a").mkdir(parents=True)
    clip = os.urandom(2_000_000)
    for number in range(events // 1000):
        (evidence / f"{number}-clip.mp4").write_bytes(clip)
    (database := Database(state / FILE_NAME, create=True)).migrate()
    message = "Hall: the camera sends no pictures. Check its power, its cable and its address"
    data = {
        "camera": "Hall",
        "key": "wide.lost",
        "message": message,
        "summary": f"Trouble at north: {message}",
    }
    with database.connection:
        database.rows(
            """WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM each WHERE n < ?)
               INSERT INTO events SELECT NULL, printf('%032x', n),
                   iif(n = 1, 'mask.added', iif(n % 2, 'trouble.raised', 'login.accepted')),
                   strftime('%Y-%m-%dT%H:%M:%fZ', ?, n || ' minutes'), 'north', NULL, NULL, ? FROM each""",
            *(events, START.isoformat(), json.dumps(data)),
        )
    database.connection.close()


def command(*words: object) -> tuple[float, float]:
    """Seconds of CPU, and MB at the most."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    arguments = [sys.executable, "-m", "edge", *map(str, words)]
    _, status, used = os.wait4(os.posix_spawn(sys.executable, arguments, os.environ, file_actions=quiet), 0)
    assert status == 0
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1000


def costs(folder: Path, events: int) -> dict[str, float]:
    state, config, found = folder / "state", folder / "unit.toml", {}
    fill(state, events)
    config.write_text('[unit]\nstate_dir = "state"\n[wide]\nsource = "unused"\n')
    with Log(state) as log:
        for name, query in QUERIES.items():
            began = time.process_time()
            list(log.search(query, 50))
            found[f"{name}, ms"] = 1000 * (time.process_time() - began)
    found["backup, s"], found["backup, MB"] = command("backup", folder / "backup.zip", "-c", config)
    shutil.rmtree(state)
    found["restore, s"], found["restore, MB"] = command("restore", folder / "backup.zip", "-c", config)
    return found


def main() -> None:
    results = []
    for events in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            results.append(costs(Path(scratch), events))
    small, large = results
    for name in small:
        print(f"{name:36} {small[name]:8.1f} {large[name]:8.1f}  {large[name] / small[name]:4.1f}×")


if __name__ == "__main__":
    main()
