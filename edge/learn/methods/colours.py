"""What the candidate stages know of flame's colour and brightness, from the flame pixels of fire clips."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from edge.detect.methods.dynamics import COLOUR_STEP
from edge.detect.methods.pictures import grey
from edge.detect.methods.words import BACKGROUND_BANDS, background_band
from edge.errors import FlamewatchError
from edge.frame import Floats, Frame, Picture
from edge.learn.corpus import Clip
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, FlameLabeller
from edge.learn.work import Arrays

LOOKS = 5  # at each clip, half a second apart
PIXELS_A_LOOK = 400
BANDWIDTH = 10.0  # levels, of the colour density's kernel
COLOUR_KEPT = 90  # per cent of flame pixels
BRIGHTNESS_KEPT = 75


class FlameColours(NamedTuple):
    density: Floats  # for `dynamics`
    thresholds: Picture  # for `words`


def sample_flame(labeller: FlameLabeller, clip: Clip) -> Arrays:
    """Flame pixels by look, pixel and channel, and the band of each look's background. Empty if none show."""
    random = np.random.default_rng(0)
    recent: deque[Frame] = deque(maxlen=HALF_SECOND)
    pixels, bands = [], []
    for count, frame in enumerate(analysed_frames(clip), 1):
        recent.append(frame)
        if count % HALF_SECOND or not clip.burning(frame.t) or clip.unsure(frame.t):
            continue
        picture, flame = frame.bgr(), labeller.mask(list(recent), clip.fire_box)
        if flame.any():
            pixels.append(random.choice(picture[flame], PIXELS_A_LOOK))
            bands.append(background_band(picture))
        if len(pixels) == LOOKS:
            break
    return {"pixels": np.array(pixels), "bands": np.array(bands)} if pixels else {}


def fit_colours(samples: Sequence[Arrays]) -> FlameColours:
    if not any(samples):
        raise FlamewatchError("no flame could be made out in the fire clips")
    pixels, bands = (np.concatenate([clip[name] for clip in samples if clip]) for name in ("pixels", "bands"))
    return FlameColours(colour_density(pixels), brightness_thresholds(pixels, bands))


def colour_density(pixels: Picture) -> Floats:
    """The Gaussian kernel density of flame colours as a table, in units of the threshold."""
    cells = tuple(pixels.reshape(-1, 3).T // COLOUR_STEP)
    counts = np.zeros((256 // COLOUR_STEP,) * 3)
    np.add.at(counts, cells, 1)
    density = gaussian_filter(counts, BANDWIDTH / COLOUR_STEP)
    return np.asarray(density / np.percentile(density[cells], 100 - COLOUR_KEPT), np.float32)


def brightness_thresholds(pixels: Picture, bands: NDArray[np.intp]) -> Picture:
    """For each band of background brightness. A band with few looks borrows from its neighbours."""
    thresholds = []
    for band in range(BACKGROUND_BANDS):
        distances = np.abs(bands - band)
        near = distances <= np.sort(distances)[: 4 * LOOKS].max()
        thresholds.append(np.percentile(grey(pixels[near]), 100 - BRIGHTNESS_KEPT))
    return np.array(thresholds, np.uint8)
