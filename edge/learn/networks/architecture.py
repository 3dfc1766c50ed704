"""The verifier's network."""

from typing import Any

import torch
from torch import nn

from edge.detect.changes import PLANES, RUNS

EMBEDDING = 64
_DROPOUT = 0.08


def _convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3, drops: bool = False) -> Any:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.Dropout2d(_DROPOUT) if drops else nn.Identity(),
    )


class VerifierNetwork(nn.Module):  # type: ignore[misc]
    """Reads three overlapping runs of four frames alike, and asks what they have in common: flame deforms in
    every run, while a passing car or a lamp switching shows in one. The trunk joins that to the look.

    Each output row is the log-odds of flame, the log-odds by the look alone, and then the embedding.
    """

    def __init__(self) -> None:
        super().__init__()
        self.run = nn.Sequential(
            _convolution(PLANES, 16, 2), _convolution(16, 32, 2, drops=True), _convolution(32, 32, drops=True)
        )
        self.look = nn.Sequential(_convolution(PLANES, 16, 2), _convolution(16, 32, 2, drops=True))
        self.shape = nn.Sequential(_convolution(32, 48, 2), _convolution(48, 48, 2))
        self.trunk = nn.Sequential(
            _convolution(96, 48, size=1, drops=True),
            _convolution(48, 64, 2, drops=True),
            _convolution(64, 64),
            _convolution(64, EMBEDDING, 2),
        )
        self.flame, self.appearance = nn.Linear(EMBEDDING, 1), nn.Linear(48, 1)

    def forward(self, planes: Any) -> Any:
        look = self.look(planes[:, RUNS])
        embedding = self.embed(planes[:, :RUNS].flatten(0, 1), look)
        return torch.cat([self.flame(embedding), self.by_look(look), embedding], 1)

    def embed(self, runs: Any, look: Any) -> Any:
        first, second, third = self.run(runs).unflatten(0, (-1, RUNS)).unbind(1)
        least = torch.minimum(torch.minimum(first, second), third)
        return self.trunk(torch.cat([(first + second + third) / 3, least, look], 1)).mean((2, 3))

    def by_look(self, look: Any) -> Any:
        return self.appearance(self.shape(look).mean((2, 3)))
