"""What the camera is meant to be looking at, learnt from the edges that stay put."""

import math
import os
from pathlib import Path

import cv2
import numpy as np

from edge.detect.store import load_arrays, save_arrays
from edge.errors import FlamewatchError
from edge.frame import Floats

REFERENCE_FILE = "view.npz"
SAVE_EVERY_S = 600.0
SIZE = (128, 72)
CELL = 8
MEMORY_SAMPLES = 60
LEARNT_AFTER_SAMPLES = 5
MIN_TEXTURE = 0.02  # root mean square of a cell's local contrast
MATCH = 0.5  # correlation at which a cell shows the same thing
MIN_CELLS = 20  # of 144; with fewer to go by, as when the lights are off, it cannot be told
MIN_MATCHING = 0.2


def edges(grey: Floats) -> Floats:
    """Local contrast, which a change of exposure leaves alone."""
    small = np.log(cv2.resize(grey, SIZE, interpolation=cv2.INTER_AREA) + 16)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 3), np.float32)


def _cells(values: Floats) -> Floats:
    return np.asarray(values.reshape(SIZE[1] // CELL, CELL, -1, CELL).mean(axis=(1, 3)), np.float32)


class TamperReference:
    def __init__(self, memory: Floats | None = None) -> None:
        # The running means of the edges and of their squares.
        self.memory = np.zeros((2, SIZE[1], SIZE[0]), np.float32) if memory is None else memory
        self._samples = 0 if memory is None else MEMORY_SAMPLES

    @classmethod
    def load(cls, path: Path) -> "TamperReference":
        try:
            memory = load_arrays(path)["memory"].astype(np.float32)
        except Exception as error:  # zipfile, zlib and numpy have a dozen names for damage between them
            raise FlamewatchError(f"{path}: the stored view cannot be read") from error
        if memory.shape != (2, SIZE[1], SIZE[0]) or not np.isfinite(memory).all():
            raise FlamewatchError(f"{path}: not a stored view")
        return cls(memory)

    @classmethod
    def showing(cls, usual: Floats) -> "TamperReference":
        return cls(np.stack([usual, usual * usual]))

    def save(self, path: Path) -> None:
        save_arrays(path, memory=self.memory)

    @property
    def learnt(self) -> bool:
        return self._samples >= LEARNT_AFTER_SAMPLES

    def learn(self, now: Floats) -> None:
        self._samples = min(self._samples + 1, MEMORY_SAMPLES)
        step = (np.stack([now, now * now]) - self.memory) / self._samples
        self.memory = np.asarray(self.memory + step, np.float32)

    def differs(self, now: Floats) -> bool:
        return self.shows(now) is False

    def shows(self, now: Floats) -> bool | None:
        """Whether these are the edges of its view, or None if that cannot be told."""
        usual, squares = self.memory
        usual_energy, energy = _cells(usual * usual), _cells(now * now)
        steady = usual_energy > np.maximum(0.7 * _cells(squares), MIN_TEXTURE**2)
        telling = steady & (energy > MIN_TEXTURE**2)
        if not self.learnt or telling.sum() < MIN_CELLS:
            return None
        correlation = _cells(usual * now)[telling] / np.sqrt(usual_energy * energy)[telling]
        return bool(np.mean(correlation > MATCH) >= MIN_MATCHING)


class ReferenceFile:
    """The reference on disk, so that a restart does not bless a turned camera. Deleting the file does."""

    def __init__(self, path: Path) -> None:
        self.damaged = False  # and then it is left as it is, until a person accepts the view
        self._path = path
        self._exists = False
        self._saved_at = -math.inf

    def load(self) -> TamperReference | None:
        self._exists = os.path.lexists(self._path)
        try:
            return TamperReference.load(self._path) if self._exists else None
        except FlamewatchError:
            self.damaged = True
            return None

    def deleted(self) -> bool:
        """Since it was last asked."""
        if not self._exists or self._path.exists():
            return False
        self._exists, self.damaged, self._saved_at = False, False, -math.inf
        return True

    def save(self, reference: TamperReference, t: float) -> None:
        if not self.damaged and t - self._saved_at >= SAVE_EVERY_S:
            self._saved_at = t
            reference.save(self._path)
            self._exists = True


def forget_reference(state_dir: Path) -> None:
    """A running unit notices, and learns what it now sees."""
    try:
        (state_dir / REFERENCE_FILE).unlink(missing_ok=True)
    except OSError as error:
        raise FlamewatchError(f"{state_dir / REFERENCE_FILE}: {error.strerror}") from None
