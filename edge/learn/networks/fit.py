"""Fits a network to weighted examples and writes it as ONNX."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from timm.optim import Muon
from torch.nn import functional

from edge.choices import Backbone
from edge.detect.changes import describe_changes
from edge.detect.networks import APPEARANCE_SIDE, MOTION_FILE
from edge.learn.examples import Examples
from edge.learn.networks.architectures import ColourNetwork, MotionNetwork
from edge.learn.networks.export import to_onnx
from edge.learn.networks.vary_colours import vary_colours
from edge.learn.networks.vary_glows import vary_glows

_Batch: TypeAlias = Callable[[Generator, NDArray[np.intp]], tuple[Any, Any]]  # inputs, and which are flame

_MISLABELLED = -2.0  # once a network knows flame, a "flame" that it scores under this is smoke or a lit wall
_DOUBT = 0.01  # labels are not all right, so none is trained as certain


class _Plan(NamedTuple):
    network: Any
    optimiser: Any
    batch: _Batch
    steps: int
    size: int  # of a batch


def fit_network(examples: Examples, path: Path, backbone: Backbone, effort: float) -> None:
    """The file's name says which network. `effort` scales the number of steps."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # folds train side by side
    if path.name == MOTION_FILE:
        network = MotionNetwork().to(memory_format=torch.channels_last)
        # From scratch, Muon learns in a third of the steps that AdamW takes.
        optimiser = Muon(network.parameters(), 6e-3, weight_decay=0.05, nesterov=True)
        plan = _Plan(network, optimiser, partial(_changes, examples), 5000, 64)
    else:
        network = ColourNetwork(backbone).to(memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(network.parameters(), 6e-4, weight_decay=0.05, fused=True)
        plan = _Plan(network, optimiser, partial(_colours, examples), 1200, 96)
    shape = _fit(plan._replace(steps=max(10, round(plan.steps * effort))), examples)
    unfinished = path.with_suffix(".partial")
    unfinished.write_bytes(to_onnx(network, shape).SerializeToString())
    unfinished.replace(path)


def _colours(examples: Examples, _: Generator, chosen: NDArray[np.intp]) -> tuple[Any, Any]:
    planes = vary_colours(torch.from_numpy(examples.pictures[chosen]), APPEARANCE_SIDE)
    return planes.contiguous(memory_format=torch.channels_last), torch.from_numpy(
        examples.flame[chosen]
    ).float()


def _changes(examples: Examples, random: Generator, chosen: NDArray[np.intp]) -> tuple[Any, Any]:
    backdrops = np.flatnonzero(~examples.flame)
    varied = [
        vary_glows(random, glows, flame, lambda: examples.pictures[random.choice(backdrops)])
        for glows, flame in zip(examples.pictures[chosen], examples.flame[chosen].tolist(), strict=True)
    ]
    planes = np.stack([describe_changes(glows) for glows, _ in varied])
    return torch.from_numpy(planes), torch.tensor([flame for _, flame in varied]).float()


def _fit(plan: _Plan, examples: Examples) -> tuple[int, ...]:
    """Returns the shape of one input."""
    network, optimiser, batch, steps, size = plan
    network.train()
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, optimiser.defaults["lr"], steps + 1, pct_start=0.12, cycle_momentum=False
    )
    random = np.random.default_rng(0)
    for step, chosen in enumerate(random.choice(len(examples.weights), (steps, size), p=examples.weights)):
        planes, flame = batch(random, chosen)
        scores = network(planes)
        optimiser.zero_grad()
        losses = functional.binary_cross_entropy_with_logits(
            scores, flame * (1 - 2 * _DOUBT) + _DOUBT, reduction="none"
        )
        if step > steps / 4:
            losses = losses * ~((flame > 0) & (scores < _MISLABELLED))
        losses.mean().backward()
        optimiser.step()
        rates.step()
    return tuple(planes.shape[1:])
