"""24 simulated hours: the real detector, troubles, store and webhook, with 48 faults and 48 fires.

python -m benchmarks.soak_day
"""

import tempfile
from collections import Counter
from pathlib import Path

import psutil

from hw_sim.receiver import Receiver
from tests.service.soak import Scenes, play_round, usage
from tests.service.stepped import SteppedUnit

ROUNDS = 48


def main():
    scenes, expected, heard = Scenes(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder, Receiver() as room:
        unit = SteppedUnit(Path(folder), room, real_detector=True)
        for number in range(ROUNDS):
            expected.update(["fire.alarm", *play_round(unit, scenes, number, 1800)])
            news = [each for each in room.messages if each.type in ("fire.alarm", "trouble.raised")]
            heard.update(each.data.get("key", each.type) for each in news)
            room.messages.clear()  # the receiver shares this process, and so its memory
            room.heartbeats.clear()
            if number % 4 == 3:
                print(f"hour {unit.t // 3600:2}", usage(psutil.Process(), unit.state_dir), flush=True)
        print("heard:", dict(heard), "\nmissing:", dict(expected - heard), "\nextra:", dict(heard - expected))
        print("still raised:", unit.troubles())
        unit.stop()


if __name__ == "__main__":
    main()
