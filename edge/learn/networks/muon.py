"""The Muon optimiser, which from scratch learns in a third of the steps that AdamW takes.

timm's and torch's own work in bfloat16, which on most processors makes them the slowest part of a step.
"""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _DECAY = 0.95, 0.05
_POLYNOMIAL, _ITERATIONS = (3.4445, -4.775, 2.0315), 5  # Newton–Schulz, as published


class Muon:
    """Filters take orthogonalised steps. Biases, scales and single rows are left to Adam."""

    def __init__(self, parameters: Iterable[Any]) -> None:
        everything = list(parameters)
        self._filters = [(weights, torch.zeros_like(weights)) for weights in everything if weights.ndim == 4]
        self._adam = torch.optim.Adam([weights for weights in everything if weights.ndim != 4], fused=True)

    def step(self, rate: float) -> None:
        """It also clears the gradients."""
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._adam.zero_grad()
        for weights, momentum in self._filters:
            momentum.lerp_(weights.grad, 1 - _MOMENTUM)
            step = _orthogonal(weights.grad.lerp(momentum, _MOMENTUM).flatten(1))
            weights.data.mul_(1 - rate * _DECAY)
            weights.data.sub_(step.view(weights.shape), alpha=0.2 * rate * max(step.shape) ** 0.5)
            weights.grad = None


def _orthogonal(matrix: Any) -> Any:
    a, b, c = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
