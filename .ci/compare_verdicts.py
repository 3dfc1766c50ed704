"""Compares two outputs of `flamewatch detect --json --frames`, and exits 1 unless their verdicts agree."""

import json
import sys
from collections import defaultdict
from pathlib import Path

# Processors round differently, so a confidence may cross its threshold a look sooner or later.
SLACK_S = 0.5
SAME_FRAMES = 0.97


def read(path):
    alarms, verdicts = defaultdict(list), defaultdict(list)
    for line in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        if line["type"] == "alarm":
            alarms[line["source"]].append(line["t"])
        elif line["type"] == "frame":
            verdicts[line["source"]].append(line["fire"])
    return alarms, verdicts


def main(first, second):
    (alarms, verdicts), (other_alarms, other_verdicts) = read(first), read(second)
    agree = bool(verdicts) and verdicts.keys() == other_verdicts.keys()
    for source, frames in verdicts.items():
        ours, theirs = alarms[source], other_alarms[source]
        same = sum(a == b for a, b in zip(frames, other_verdicts[source], strict=True))
        agree &= len(ours) == len(theirs) and all(
            abs(a - b) <= SLACK_S for a, b in zip(ours, theirs, strict=True)
        )
        agree &= same >= SAME_FRAMES * len(frames)
        print(f"{Path(source).name}: alarms at {ours} and {theirs}; {same} of {len(frames)} frames the same")
    print("The verdicts agree." if agree else "THE VERDICTS DIFFER.")
    return not agree


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
