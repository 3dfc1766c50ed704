"""A thousand events through kills and failing peers, for several seeds. It stops at the first loss.

python -m benchmarks.delivery_chaos [SEEDS [KILLS]]
"""

import sys
import tempfile
from pathlib import Path

from tests.notify import chaos


def main(seeds: int = 3, kills: int = 20) -> None:
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            struck = chaos.run(Path(folder), seed, 1000, kills)
        print(
            f"seed {seed}: none lost; "
            + ", ".join(f"{name} {count}" for name, count in sorted(struck.items()))
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
