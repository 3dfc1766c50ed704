import subprocess
import sys

import cv2
import numpy as np
import pytest

from edge import Box
from edge.fluid_flame import FluidFlame
from tests.footage.media import FLAME_BOX, write_video


def yard(seconds, *boxes):
    random = np.random.default_rng(0)
    ground = cv2.resize(random.integers(40, 110, (18, 32, 1), np.uint8).repeat(3, 2), (320, 180))
    flames = [FluidFlame(seed) for seed in range(len(boxes))]
    for index in range(seconds * 25):
        picture = ground.copy()
        for flame, box in zip(flames, boxes, strict=True):
            flame.paint(picture, index / 25, box)
        yield picture


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """A folder with fire/one.mp4, fire/two.mp4 and quiet/yard.mp4."""
    folder = tmp_path_factory.mktemp("clips")
    (folder / "fire").mkdir()
    (folder / "quiet").mkdir()
    write_video(folder / "fire/one.mp4", yard(6, FLAME_BOX))
    write_video(folder / "fire/two.mp4", yard(6, FLAME_BOX, Box(0.05, 0.3, 0.2, 0.7)))
    write_video(folder / "quiet/yard.mp4", yard(2))
    return folder


@pytest.fixture(scope="session")
def flamewatch(clips):
    def run(*arguments):
        command = [sys.executable, "-m", "edge", *map(str, arguments)]
        return subprocess.run(command, cwd=clips, capture_output=True, text=True, timeout=300, check=False)

    return run
