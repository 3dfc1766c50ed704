"""A large frozen network that describes a picture, for fitted weights to read.

It knows shirts, sunsets and headlamps from far more pictures than any fire corpus holds. It costs ten
times the verifier, so it sees only what that would let through, and stills.
"""

from pathlib import Path

import numpy as np

from edge.detect.colour import Cast, colourless
from edge.detect.crops import Window, cut_colour
from edge.detect.network import Network
from edge.detect.store import shared
from edge.frame import Floats, Frame, Picture, resize

TOKEN = 14  # pixels
CROP_TOKENS = 6  # along each side
DESCRIPTION = 3 * 384  # numbers
_CROP_SIDE = 64


class Backbone:
    def __init__(self, path: Path) -> None:
        self._network = shared(Network, path)

    def tokens(self, rgb: Picture, side: int) -> tuple[Floats, Floats]:
        """A vector for the whole picture, and a grid of them for its places."""
        tokens = self._network(resize(rgb, (side * TOKEN, side * TOKEN)).transpose(2, 0, 1)[None])[0]
        return tokens[0], tokens[1:].reshape(side, side, -1)

    def describe_region(self, frame: Frame, window: Window) -> Floats:
        """A fire may tint a whole scene, so the cast is removed only if the picture has no other colour."""
        return self.describe(Cast.of(frame).removed(frame) if colourless(frame) else frame, window)

    def describe(self, frame: Frame, window: Window) -> Floats:
        whole, places = self.tokens(cut_colour(frame, window, _CROP_SIDE), CROP_TOKENS)
        return np.concatenate([whole, places[1:-1, 1:-1].mean((0, 1)), places[2:-2, 2:-2].mean((0, 1))])


def pointer(weights: Floats) -> Floats:
    """The weights that find flame in the middle of a crop, made to find it in any one place."""
    return np.asarray(weights[:-1].reshape(3, -1)[1:].sum(0))


def weigh(weights: Floats, values: Floats | tuple[float, ...]) -> float:
    """Log-odds from fitted weights, the last of which is a constant."""
    return float(np.dot(weights[:-1], values) + weights[-1])
