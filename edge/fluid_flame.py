"""A flame from fluid dynamics: burning fuel rises, rolls up into eddies and glows as a black body."""

import threading

import cv2
import numpy as np

from edge.frame import Floats, Picture, resize
from edge.region import Box

# Lengths are in cells of the flow's grid, and times in seconds. Fuel is carried on a finer grid.
COLUMNS, ROWS = 40, 60
FINE = 3
BUOYANCY = 520.0
UPDRAUGHT = 75.0
TURBULENCE = 520.0
DRAG = 5.0
BURN_RATE = 1.9
PATCHINESS = 0.75
SHEETS = 2
SETTLING_S = 1.0


def _sine_basis(size: int) -> tuple[Floats, Floats]:
    """The eigenvectors and eigenvalues of the second difference, with zero beyond both ends."""
    waves = np.arange(1, size + 1) * np.pi / (size + 1)
    basis = np.sin(np.outer(np.arange(1, size + 1), waves)) * np.sqrt(2 / (size + 1))
    return basis.astype(np.float32), (2 - 2 * np.cos(waves)).astype(np.float32)


_DOWN, _DOWN_VALUES = _sine_basis(ROWS)
_ACROSS, _ACROSS_VALUES = _sine_basis(COLUMNS)
_INVERSE_LAPLACIAN = 1 / np.add.outer(_DOWN_VALUES, _ACROSS_VALUES)


def velocity(vorticity: Floats) -> Floats:
    """The incompressible flow (x, y) that has this curl, through its stream function."""
    stream = np.asarray(_DOWN @ (_DOWN @ vorticity @ _ACROSS * _INVERSE_LAPLACIAN) @ _ACROSS, np.float32)
    return np.dstack([_slope(stream, 0, 1), -_slope(stream, 1, 0)])


def _slope(field: Floats, x: int, y: int) -> Floats:
    return np.asarray(cv2.Sobel(field, -1, x, y, ksize=1, scale=0.5), np.float32)


def _stretch(field: Floats, size: tuple[int, int]) -> Floats:
    return np.asarray(cv2.resize(field, size), np.float32)


def _grid(columns: int, rows: int) -> Floats:
    return np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).astype(np.float32)


_COARSE_GRID, _FINE_GRID = _grid(COLUMNS, ROWS), _grid(COLUMNS * FINE, ROWS * FINE)
_FINE_SIZE = (COLUMNS * FINE, ROWS * FINE)
_X, _Y = np.moveaxis((_FINE_GRID + 0.5) / np.array(_FINE_SIZE, np.float32), 2, 0)
_BED = np.clip(1.3 * (1 - ((_X - 0.5) / 0.36) ** 4 - ((_Y - 0.89) / 0.06) ** 2), 0, 1)
_BURNING = BURN_RATE * (1 + 40 * (_X - 0.5) ** 2 * (1 - _Y))  # fuel that strays meets more air
# Light fades towards the border, so that the flame never shows the edge of its rectangle.
_FADE = np.clip(np.minimum(np.minimum(_X, 1 - _X) / 0.12, np.minimum(_Y / 0.12, (1 - _Y) / 0.06)), 0, 1)
_HALO = (np.sin(np.pi * _X) ** 2 * _FADE**2)[..., None] * np.array([0, 0.015, 0.12], np.float32)


class Sheet:
    """One upright slice of the fire: Euler's equations in terms of vorticity, with buoyancy and drag."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._vorticity = np.zeros((ROWS, COLUMNS), np.float32)
        self._supply = self._noise((16, 16))
        self.fuel = np.zeros(_FINE_SIZE[::-1], np.float32)

    def step(self, dt: float) -> None:
        heat = _stretch(self.fuel, (COLUMNS, ROWS))
        # Random eddies stand for the turbulence that the third dimension would bring.
        eddies = _stretch(self._noise((ROWS * 2 // 3, COLUMNS * 2 // 3)), (COLUMNS, ROWS)) * np.sqrt(heat)
        self._vorticity += -BUOYANCY * dt * _slope(heat, 1, 0) + TURBULENCE * dt**0.5 * eddies
        travel = velocity(self._vorticity) * dt
        travel[..., 1] -= UPDRAUGHT * dt
        self._vorticity = _carry(self._vorticity, _COARSE_GRID - travel) * (1 - DRAG * dt)
        fuel = _carry(self.fuel, _FINE_GRID - _stretch(travel * FINE, _FINE_SIZE))
        # Air mixes in unevenly, which tears the flame into tongues.
        mixing = _stretch(PATCHINESS * dt**0.5 * self._noise((ROWS // 2, COLUMNS)), _FINE_SIZE)
        fuel -= _BURNING * dt + mixing * np.minimum(3 * fuel, 1)
        self._supply += -8 * dt * self._supply + (16 * dt) ** 0.5 * self._noise(self._supply.shape)
        self.fuel = np.maximum(fuel, _BED * np.clip(_stretch(0.65 + 0.45 * self._supply, _FINE_SIZE), 0, 1.2))

    def _noise(self, shape: tuple[int, ...]) -> Floats:
        return self._random.standard_normal(shape, np.float32)


def _carry(field: Floats, origins: Floats) -> Floats:
    return np.asarray(cv2.remap(field, origins, None, cv2.INTER_LINEAR), np.float32)


def _glow_table() -> Floats:
    """Linear B, G and R light for each level of fuel: Planck's law, with the hottest soot near the rim."""
    fuel = np.linspace(0, 1.2, 256)
    kelvin = 1150 + 700 * np.sqrt(fuel) + 60 * np.exp(-(((fuel - 0.3) / 0.1) ** 2))
    metres = np.array([465e-9, 540e-9, 610e-9])

    def planck(temperature: Floats | float) -> Floats:
        return np.asarray(1 / np.expm1(0.014388 / np.multiply.outer(temperature, metres)), np.float32)

    light = planck(kelvin) / planck(5500.0)  # as a camera balanced for daylight sees it
    light *= np.clip(fuel / 0.08, 0, 1)[:, None]
    return np.asarray(light / light.max(), np.float32)


_GLOW = _glow_table()


class FluidFlame:
    """A seeded flame, about two wide by three high, already burning when it is first looked at.

    `saturation` is the camera's exposure: at 0 the flame is transparent, and at 1 burnt out to white.
    `rate` is the steps a second, and so the highest frame rate at which every frame differs.
    """

    def __init__(self, seed: int = 0, saturation: float = 0.3, rate: float = 60.0) -> None:
        random = np.random.default_rng(seed)
        self._sheets = [Sheet(random) for _ in range(SHEETS)]
        self._exposure = 2.5 * (200**saturation - 1)
        self._rate = rate
        self._step: int | None = None
        self._light = np.zeros((*_FINE_SIZE[::-1], 3), np.uint8)
        self._lock = threading.Lock()

    def render(self, t: float, size: tuple[int, int]) -> Floats:
        """The B, G and R light, 0 to 255, to add to a background.

        A slightly earlier `t`, as from another camera, gives the latest state.
        A much earlier one lights it anew.
        """
        return resize(self._light_at(t), size).astype(np.float32)

    def paint(self, picture: Picture, t: float, box: Box) -> None:
        """Draw in place. Soot hides what is behind it, so the flame keeps its colour on a bright wall."""
        height, width = picture.shape[:2]
        x0, y0, x1, y1 = (round(edge) for edge in np.multiply(box, (width, height, width, height)))
        behind = picture[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]
        if behind.size:
            light = self.render(t, (x1 - x0, y1 - y0))[max(-y0, 0) :, max(-x0, 0) :]
            light = light[: behind.shape[0], : behind.shape[1]]
            behind[:] = np.minimum(
                behind * (1 - 0.85 * (light[..., 2:] / 255) ** 2) * (1 - light / 255) + light, 255
            )

    def _light_at(self, t: float) -> Picture:
        due = round(t * self._rate)
        with self._lock:
            # After a pause no one can tell how much of it was simulated.
            settling = round(SETTLING_S * self._rate)
            steps = settling if self._step is None else due - self._step
            steps = settling if abs(steps) > settling else steps
            if steps > 0:
                for _ in range(steps):
                    for sheet in self._sheets:
                        sheet.step(1 / self._rate)
                self._step, self._light = due, self._photograph()
            return self._light

    def _photograph(self) -> Picture:
        levels = (cv2.convertScaleAbs(sheet.fuel * _FADE, alpha=255 / 1.2) for sheet in self._sheets)
        light = np.sum([_GLOW.take(level, axis=0) for level in levels], axis=0) * np.float32(self._exposure)
        halo = cv2.GaussianBlur(np.minimum(_stretch(light, (COLUMNS // 2, ROWS // 2)), 3), (0, 0), 2)
        light += _stretch(np.asarray(halo, np.float32), _FINE_SIZE) * _HALO
        # A sensor's colours overlap, which is why an overexposed flame turns yellow and then white.
        light += 0.012 * light[..., 2:]
        return np.asarray(cv2.convertScaleAbs(np.sqrt(np.minimum(light, 1)), alpha=255), np.uint8)
