"""A picture as a histogram of visual words, followed by a histogram of its colours."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.detect.methods.classifiers import squared_distances
from edge.detect.methods.surf import PATCH, describe, lab
from edge.frame import Floats, Picture
from edge.jit import kernel

SIDE = 6 * PATCH  # px: every blob gives 36 descriptors, whatever its size
NEAREST = 10
GLOBAL_BINS = 32


class Codebook(NamedTuple):
    words: Floats  # one a column
    bandwidth: float

    def encode(self, bgr: Picture) -> Floats:
        """Square roots of the shares, so that the SVM's Euclidean distance suits histograms."""
        return np.concatenate([self.histogram(describe(bgr)), colour_histogram(bgr)]) ** 0.5

    def histogram(self, descriptors: Floats) -> Floats:
        """Each descriptor shares one vote among its nearest words, by a Gaussian of their distance."""
        return _vote(descriptors, self.words, self.bandwidth)


def colour_histogram(bgr: Picture) -> Floats:
    picture = lab(bgr)
    counts = [cv2.calcHist([picture], [channel], None, [GLOBAL_BINS], [0, 256]) for channel in range(3)]
    return np.asarray(np.concatenate(counts).ravel() / picture.size, np.float32)


@kernel
def _vote(descriptors: Floats, words: Floats, bandwidth: float) -> Floats:
    votes = np.zeros(words.shape[1], np.float32)
    for descriptor in descriptors:
        nearest, least = np.zeros(NEAREST, np.int64), np.full(NEAREST, np.inf)
        for word, distance in enumerate(squared_distances(descriptor, words)):
            if distance < least[-1]:  # insertion into a short sorted list is far quicker than a sort
                place = NEAREST - 1
                while place and distance < least[place - 1]:
                    nearest[place], least[place] = nearest[place - 1], least[place - 1]
                    place -= 1
                nearest[place], least[place] = word, distance
        weights = np.exp((least[0] - least) / (2 * bandwidth**2))
        total = weights.sum() * len(descriptors)
        for place in range(NEAREST):
            votes[nearest[place]] += weights[place] / total
    return votes
