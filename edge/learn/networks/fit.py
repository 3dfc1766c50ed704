"""Fits a network to weighted examples and writes it as ONNX."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from edge.choices import Backbone
from edge.detect.networks import APPEARANCE_SIDE, MOTION_FILE, MOTION_FRAMES, MOTION_SIDE
from edge.learn.examples import Examples
from edge.learn.networks.architectures import ColourNetwork, MotionNetwork
from edge.learn.networks.augment import vary_colours, vary_lumas
from edge.learn.networks.export import to_onnx

_MISLABELLED = -2.0  # once a network knows flame, a "flame" that it scores under this is smoke or a lit wall
_DOUBT = 0.01  # labels are not all right, so none is trained as certain


class _Schedule(NamedTuple):
    steps: int
    batch: int
    rate: float


def fit_network(examples: Examples, path: Path, backbone: Backbone, effort: float) -> None:
    """The file's name says which network. `effort` scales the number of steps."""
    torch.manual_seed(0)
    if path.name == MOTION_FILE:
        network, shape, schedule = MotionNetwork(), (MOTION_FRAMES, MOTION_SIDE), _Schedule(5000, 64, 4e-3)
        vary = partial(vary_lumas, side=MOTION_SIDE)
    else:
        network, shape, schedule = ColourNetwork(backbone), (3, APPEARANCE_SIDE), _Schedule(1200, 96, 6e-4)
        vary = partial(vary_colours, side=APPEARANCE_SIDE)
    _fit(network, examples, vary, schedule._replace(steps=max(10, round(schedule.steps * effort))))
    unfinished = path.with_suffix(".partial")
    unfinished.write_bytes(to_onnx(network, (*shape, shape[1])).SerializeToString())
    unfinished.replace(path)


def _fit(
    network: Any, examples: Examples, vary: Callable[[Any, Any], tuple[Any, Any]], schedule: _Schedule
) -> None:
    torch.set_num_threads(1)  # folds train side by side
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, schedule.rate, schedule.steps + 1, pct_start=0.12)
    draws: NDArray[np.intp] = np.random.default_rng(0).choice(
        len(examples.weights), schedule[:2], p=examples.weights
    )
    for step, chosen in enumerate(draws):
        planes, flame = vary(
            torch.from_numpy(examples.pictures[chosen]), torch.from_numpy(examples.flame[chosen]).float()
        )
        scores = network(planes.contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        losses = functional.binary_cross_entropy_with_logits(
            scores, flame * (1 - 2 * _DOUBT) + _DOUBT, reduction="none"
        )
        if step > schedule.steps / 4:
            losses = losses * ~((flame > 0) & (scores < _MISLABELLED))
        losses.mean().backward()
        optimiser.step()
        rates.step()
