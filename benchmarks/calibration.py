"""Calibrate randomly built and hung units on simulated time, then measure their aim against the truth.

python benchmarks/calibration.py [MOUNTS [FIRST_SEED]] [--squeezed]

With --squeezed one or both cameras store their 16:9 view in pixels that are not square, mostly unflagged.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from edge.errors import FlamewatchError
from edge.ptz.operations import calibrate
from edge.region import Box
from hw_sim.bench import Bench
from hw_sim.unit import Installation, SimUnit

AIMS = 20
PROTOCOLS = ("pelco-d", "visca", "pelco-p")
D1, HALF_HD = (704, 576), (480, 540)
SQUEEZES = ((D1, None, False), (None, D1, False), (D1, D1, False), (HALF_HD, None, False), (D1, D1, True))


def measure(seed: int, state_dir: Path, squeezed: bool) -> tuple[float, float, list[float]]:
    """Simulated seconds, CPU seconds, and the error of each aim before any correction from the picture."""
    built = Installation.random(seed)
    # The unit is told nothing of the mount. Only VISCA's profile knows of pan limits.
    protocol = PROTOCOLS[seed % 3] if built.pan_limits else PROTOCOLS[seed % 2 * 2]
    unit = SimUnit(seed % 5, installation=built)
    if squeezed:
        unit.wide.stored_size, unit.zoom.stored_size, flagged = SQUEEZES[seed // 2 % len(SQUEEZES)]
        unit.wide.flags_pixel_aspect = unit.zoom.flags_pixel_aspect = flagged
    bench = Bench(unit, state_dir, mount={}, protocol=protocol)
    bench.rig.connect()
    began = time.process_time()
    calibrate(bench.rig, lambda line: None)
    seconds, cpu = bench.clock.t, time.process_time() - began
    errors = []
    for x, y in np.random.default_rng(seed).uniform(0.02, 0.98, (AIMS, 2)):
        want = bench.rig.aimer.framing(Box(x - 0.002, y - 0.002, x + 0.002, y + 0.002))
        bench.rig.mover.go(want, bench.rig.aimer.mapping.backlash)
        bench.clock.sleep(0.2)
        errors.append(bench.aim_error(x, y))
    return seconds, cpu, errors


def main(mounts: int = 50, first: int = 1000, squeezed: bool = False) -> None:
    results = []
    for seed in range(first, first + mounts):
        with tempfile.TemporaryDirectory() as folder:
            try:
                results.append(measure(seed, Path(folder), squeezed))
            except FlamewatchError as error:
                print(f"mount {seed}: FAILED: {error}")
                continue
        print(f"mount {seed}: {results[-1][0]:.0f} s, worst aim {max(results[-1][2]):.2f}°", flush=True)
    seconds, cpu, errors = (np.array(column) for column in zip(*results, strict=True))
    print(
        f"{len(results)} of {mounts} calibrated, in {np.median(seconds):.0f} s, {seconds.max():.0f} s at most"
    )
    print(f"CPU, with the simulator's drawing: {np.median(cpu):.1f} s each")
    median, high, worst = np.percentile(errors, [50, 95, 100])
    print(
        f"aim error of {errors.size}: median {median:.3f}°, 95th percentile {high:.3f}°, worst {worst:.3f}°"
    )


if __name__ == "__main__":
    main(*map(int, filter(str.isdigit, sys.argv[1:])), squeezed="--squeezed" in sys.argv)
