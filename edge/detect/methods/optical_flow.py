"""Two optical flows made for flame: optimal mass transport (OMT) and non-smooth data (NSD).

A flow is an array (2, rows, columns): pixels a frame to the right, then downward.
"""

import cv2
import numpy as np

from edge.frame import Floats, Picture
from edge.jit import kernel

FLAME_HUE = 0.083  # of a turn: orange
HUE_SLOPE = 100.0
HUE_REACH = 0.11

TOLERANCE = 1e-3  # of the transport's residual; smaller changes no feature
MAX_ITERATIONS = 100


def _hue_weights() -> Floats:
    offset = np.abs(np.arange(256) / 256 - FLAME_HUE)
    distance = np.minimum(offset, 1 - offset)
    return np.asarray(1 / (1 + np.exp(HUE_SLOPE * (distance - HUE_REACH))), np.float32)


_HUE_WEIGHTS = _hue_weights()


def mass(bgr: Picture) -> Floats:
    """The generalised mass: each pixel's likeness, 0 to 1, to a bright and fully saturated orange."""
    hue, saturation, value = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV_FULL))
    return np.asarray(cv2.LUT(hue, _HUE_WEIGHTS / 255**2) * saturation * value, np.float32)


def nsd_flow(before: Floats, after: Floats, alpha: float) -> Floats:
    """The smallest flow that explains each pixel's change, with no regard to its neighbours."""
    mean = (before + after) / 2
    dx, dy = (
        cv2.Sobel(mean, cv2.CV_32F, *order, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
        for order in ((1, 0), (0, 1))
    )
    return np.asarray(np.stack([dx, dy]) * ((before - after) / (dx * dx + dy * dy + alpha)), np.float32)


def omt_flow(before: Floats, after: Floats, alpha: float, tolerance: float = TOLERANCE) -> Floats:
    """The flow that carries one mass to the other with the least work.

    The normal equations are singular wherever there is no mass, so this solves their dual, which is positive
    definite: with D the divergence and I the mean mass, (alpha + D I Dᵀ) φ = before - after and u = Dᵀ φ.
    """
    rows, columns = before.shape
    # One ring of zeros stands for the outside. Flat arrays then need no test for the edge, and vectorise.
    mean, loss, inside = np.zeros((3, rows + 2, columns + 2), np.float32)
    mean[1:-1, 1:-1], loss[1:-1, 1:-1], inside[1:-1, 1:-1] = (before + after) / 2, before - after, 1
    potential = _conjugate_gradients(
        mean.ravel(), loss.ravel(), inside.ravel(), columns + 2, np.float32(alpha), tolerance
    ).reshape(mean.shape)
    across, down = potential[1:-1, :-2] - potential[1:-1, 2:], potential[:-2, 1:-1] - potential[2:, 1:-1]
    return np.array([across / 2, down / 2])


@kernel
def _conjugate_gradients(
    mean: Floats, loss: Floats, inside: Floats, stride: int, alpha: np.float32, tolerance: float
) -> Floats:
    potential, residual, direction = np.zeros_like(loss), loss.copy(), loss.copy()
    flux, image = np.zeros_like(loss), np.zeros_like(loss)
    error = np.dot(residual, residual)
    enough = error * tolerance**2
    for _ in range(MAX_ITERATIONS):
        if error <= enough:
            break
        for i in range(len(image)):
            image[i] = alpha * direction[i]
        for step in (1, stride):
            flux[:] = 0
            _add_slope(direction, mean, step, np.float32(1), flux)
            _add_slope(flux, inside, step, np.float32(-1), image)  # Dᵀ = -D
        length = error / np.dot(direction, image)
        for i in range(len(image)):
            potential[i] += length * direction[i]
            residual[i] -= length * image[i]
        previous, error = error, np.dot(residual, residual)
        for i in range(len(image)):
            direction[i] = residual[i] + error / previous * direction[i]
    return potential


@kernel
def _add_slope(field: Floats, weight: Floats, step: int, sign: np.float32, total: Floats) -> None:
    """Add the field's central difference along `step`, weighted, to the total."""
    ahead, behind, weight, total = (
        field[2 * step :],
        field[: -2 * step],
        weight[step:-step],
        total[step:-step],
    )
    half = sign * np.float32(0.5)
    for i in range(len(total)):
        total[i] += half * weight[i] * (ahead[i] - behind[i])
