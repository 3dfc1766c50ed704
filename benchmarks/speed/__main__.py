"""The table of docs/performance.md: python -m benchmarks.speed CORPUS MODELS"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads

from llvmlite.binding import get_host_cpu_features

from benchmarks.speed import commands, library, yardstick
from benchmarks.speed.footage import Footage
from benchmarks.speed.rows import HEAD
from edge.learn.corpus import TEST_FOLD

PARTS = {
    "forest": library.forest,
    "yardstick": library.against_yardstick,
    "decoding": library.against_decoding,
    "worst": library.worst_case,
    "methods": library.methods,
    "detect": commands.detect,
    "run": commands.service,
    "replay": commands.replay,
    "start": commands.start,
    "cores": commands.two_cores,
}


def start_again_without_avx512(work):
    library = work / "no_avx512.so"
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("no_avx512.c")], check=True
    )
    command = [each for each in sys.orig_argv if each != "--no-avx512"]
    os.execve(sys.executable, command, os.environ | {"LD_PRELOAD": str(library)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("models", type=Path, help="from `flamewatch train --cross-fit`")
    parser.add_argument("--fold", type=int, default=TEST_FOLD, help="of the mosaics' clips")
    parser.add_argument("--no-avx512", action="store_true", help="hide it from every library; needs gcc")
    parser.add_argument("--part", action="append", choices=PARTS, help="only these; may be repeated")
    parser.add_argument(
        "--work", type=Path, default=Path("benchmark-work"), help="keeps the mosaics and the yardstick"
    )
    arguments = parser.parse_args()
    parts = arguments.part or PARTS
    footage = Footage(arguments.corpus, arguments.models.resolve(), arguments.fold, arguments.work)
    if arguments.no_avx512:
        start_again_without_avx512(arguments.work.resolve())
    if {"yardstick", "detect"} & {*parts} and not (network := arguments.work / "yardstick.onnx").exists():
        yardstick.export(network)
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    wide = "on" if get_host_cpu_features().get("avx512f") else "off"
    print(f"{cpu[1] if cpu else os.uname().machine}, {os.cpu_count()} cores, AVX-512 {wide}\n\n{HEAD}")
    for part in parts:
        for row in PARTS[part](footage):
            print(row, flush=True)


main()
