"""Flamewatch: find flame in video.

detector = edge.Detector()
for t, picture in frames:
    for region in detector.process(picture, t):
        print(region.verdict, region.box)
"""

import os
from typing import TYPE_CHECKING

from edge.errors import FlamewatchError
from edge.region import Box, Region, Verdict

if TYPE_CHECKING:
    from edge.detect.detector import Detector

__all__ = ["Box", "Detector", "FlamewatchError", "Region", "Verdict"]

# Or onnxruntime stores an identifier of the device and reports to its makers. It reads this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    # The detector pulls in numba and onnxruntime, which `flamewatch --help` should not wait for.
    if name == "Detector":
        from edge.detect.detector import Detector

        return Detector
    raise AttributeError(f"module 'edge' has no attribute {name!r}")
