"""`corners`: a convolutional network, shown only the places where flame colour comes to an upward point."""

from pathlib import Path

from edge.detect.colour import Cast
from edge.detect.crops import Window
from edge.detect.folder import ModelFiles
from edge.detect.methods.classifiers import score
from edge.detect.methods.pictures import with_margin, working_picture
from edge.detect.methods.tips import tipped_regions
from edge.detect.stages import Proposal
from edge.detect.verifier import Verifier
from edge.frame import Frame

THRESHOLD = 1.6  # log-odds


class Corners:
    """Its network is the part of the default verifier that sees one frame."""

    def __init__(self, models: Path) -> None:
        self._verifier = Verifier(ModelFiles.of(models).verifier)

    def find(self, frame: Frame) -> list[Proposal]:
        if not (boxes := tipped_regions(working_picture(frame))):
            return []
        windows, cast = [Window.on(Proposal(with_margin(box), 1.0), frame) for box in boxes], Cast.of(frame)
        answers = self._verifier.verify([frame], cast, windows)
        return [
            Proposal(box, score(answer.appearance, THRESHOLD))
            for box, answer in zip(boxes, answers, strict=True)
        ]
