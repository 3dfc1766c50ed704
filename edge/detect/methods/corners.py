"""`corners`: a convolutional network, shown only the places where flame colour comes to an upward point."""

from collections.abc import Sequence
from pathlib import Path

from edge.detect.methods.classifiers import score
from edge.detect.methods.pictures import crop, with_margin, working_picture
from edge.detect.methods.tips import tipped_regions
from edge.detect.networks import Appearance
from edge.detect.stages import Sighting
from edge.frame import Frame
from edge.region import Box

SIDE = 64  # px, of a verified region while its tips are sought
THRESHOLD = 1.6  # log-odds, when used alone
NO_TIP = -4.0  # the log-odds of a region without a tip, which the network is not asked about


class Corners:
    history = Appearance.history

    def __init__(self, models: Path) -> None:
        self._network = Appearance(models)

    def find(self, frame: Frame) -> list[Sighting]:
        return [
            Sighting(box, score(self._network.verify([frame], with_margin(box)), THRESHOLD))
            for box in tipped_regions(working_picture(frame))
        ]

    def verify(self, recent: Sequence[Frame], box: Box) -> float:
        if not tipped_regions(crop(recent[-1], with_margin(box), SIDE)):
            return NO_TIP
        return self._network.verify(recent, box)
