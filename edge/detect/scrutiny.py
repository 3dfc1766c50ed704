"""The second opinion: a large frozen network describes a picture, and fitted weights read the description.

It knows shirts, sunsets and headlamps from far more pictures than any fire corpus holds. It costs several
times the other verifiers, so it is asked only about regions that they would let through, and about stills.
"""

from pathlib import Path

import numpy as np

from edge.detect.networks import Network
from edge.detect.store import load_arrays, shared
from edge.frame import Floats, Picture, resize

DESCRIBER_FILE, SCRUTINY_FILE = "describer.onnx", "scrutiny.npz"
PALETTES = {False: "colour", True: "monochrome"}
TOKEN = 14  # pixels
CROP_TOKENS = 6  # along each side


class Describer:
    def __init__(self, models: Path) -> None:
        self._network = shared(Network, models / DESCRIBER_FILE)

    def tokens(self, rgb: Picture, side: int) -> tuple[Floats, Floats]:
        """A vector for the whole picture, and a grid of them for its places."""
        tokens = self._network(resize(rgb, (side * TOKEN, side * TOKEN)).transpose(2, 0, 1))
        return tokens[0], tokens[1:].reshape(side, side, -1)

    def crop(self, rgb: Picture) -> Floats:
        whole, places = self.tokens(rgb, CROP_TOKENS)
        return np.concatenate([whole, places[1:-1, 1:-1].mean((0, 1)), places[2:-2, 2:-2].mean((0, 1))])


def pointer(weights: Floats) -> Floats:
    """The weights that find flame in the middle of a crop, made to find it in any one place."""
    return np.asarray(weights[:-1].reshape(3, -1)[1:].sum(0))


def weigh(weights: Floats, values: Floats | tuple[float, ...]) -> float:
    """Log-odds from fitted weights, the last of which is a constant."""
    return float(np.dot(weights[:-1], values) + weights[-1])


class Scrutiny:
    def __init__(self, models: Path) -> None:
        self._describer = Describer(models)
        self._weights = shared(load_arrays, models / SCRUTINY_FILE)

    def crop(self, rgb: Picture, monochrome: bool) -> float:
        return weigh(self._weights[PALETTES[monochrome]], self._describer.crop(rgb))
