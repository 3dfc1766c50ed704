"""The table of docs/performance.md: python -m benchmarks.speed CORPUS"""

import argparse
import os
import re
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads

from benchmarks.speed import commands, library, yardstick
from benchmarks.speed.footage import Footage
from benchmarks.speed.rows import HEAD

PARTS = {
    "forest": library.forest,
    "yardstick": library.against_yardstick,
    "decoding": library.against_decoding,
    "worst": library.worst_case,
    "methods": library.methods,
    "detect": commands.detect,
    "run": commands.service,
    "start": commands.start,
    "cores": commands.two_cores,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS, help="only these; may be repeated")
    parser.add_argument(
        "--work", type=Path, default=Path("benchmark-work"), help="keeps the mosaics and the yardstick"
    )
    arguments = parser.parse_args()
    parts = arguments.part or PARTS
    footage = Footage(arguments.corpus, arguments.work)
    if {"yardstick", "detect"} & {*parts} and not (network := arguments.work / "yardstick.onnx").exists():
        yardstick.export(network)
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else os.uname().machine}, {os.cpu_count()} cores\n\n{HEAD}")
    for part in parts:
        for row in PARTS[part](footage):
            print(row, flush=True)


main()
