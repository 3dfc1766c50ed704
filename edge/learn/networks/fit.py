"""Fits the verifier to weighted examples and writes it as ONNX."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn import functional

from edge.detect.changes import PLANES, RUNS, SHAPE, SIDE, describe, describe_look
from edge.detect.crops import Tube
from edge.detect.store import load_arrays, save_arrays
from edge.learn.examples import ExampleKind, weighted
from edge.learn.networks.architecture import VerifierNetwork
from edge.learn.networks.export import to_onnx
from edge.learn.networks.muon import Muon
from edge.learn.networks.transplant import transplanted
from edge.learn.networks.vary import vary
from edge.learn.tubes import unpacked
from edge.learn.work import Kept

_STEPS = {False: 10000, True: 5000}  # by whether it starts from earlier weights
_RATES = (0, 0.03, 0.35, 1), (3e-4, 6e-3, 6e-3, 5e-5)  # by the share of the steps that are done
_TUBES, _PHOTOS = 64, 16  # in a batch
_SHARES = {
    ExampleKind.CLEAR: 0.24,
    ExampleKind.STAGED_CLEAR: 0.33,
    ExampleKind.FLAME: 0.12,
    ExampleKind.STAGED_FLAME: 0.17,
    ExampleKind.PASTED_FLAME: 0.14,
}
_PHOTO_SHARES = {ExampleKind.PHOTO_CLEAR: 0.5, ExampleKind.PHOTO_FLAME: 0.5}
_TRANSPLANTED = 0.5
_FROZEN = 0.08  # of flames, which are then no flames
_MISLABELLED = -2.5  # once a network knows flame, a "flame" that it scores under this is smoke or a lit wall
_DOUBT = 0.005  # labels are not all right, so none is trained as certain
_ROUND = 100  # steps between one weighing of the examples and the next
_EASY = 0.06  # how often a negative that is plain is drawn, against one that the network takes for flame


def fit_verifier(
    samples: Sequence[Kept], path: Path, effort: float, weights: Path, start: Path | None
) -> None:
    """`effort` scales the steps. The trained weights are also kept in `weights`, for a later `start`."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # folds train side by side
    network = VerifierNetwork().to(memory_format=torch.channels_last)
    if start:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in load_arrays(start).items()})
    rows = [(sample.scene, *example) for sample in samples for example in unpacked(load_arrays(sample.path))]
    scenes, kinds, tubes = zip(*rows, strict=True)
    _fit(network, scenes, kinds, tubes, max(10, round(_STEPS[bool(start)] * effort)))
    save_arrays(weights, **{name: tensor.numpy() for name, tensor in network.state_dict().items()})
    unfinished = path.with_suffix(".partial")
    unfinished.write_bytes(to_onnx(network, SHAPE).SerializeToString())
    unfinished.replace(path)


def _fit(
    network: Any, scenes: Sequence[str], kinds: Sequence[ExampleKind], tubes: Sequence[Tube], steps: int
) -> None:
    """Most of what is not flame is plainly not, so the negatives that the network finds hard come oftener."""
    random, flame = np.random.default_rng(len(tubes)), np.array([kind.flame for kind in kinds])
    usual, hardness = weighted(kinds, scenes, _SHARES), np.full(len(tubes), 0.25)
    photos = weighted(kinds, scenes, _PHOTO_SHARES) if ExampleKind.PHOTO_FLAME in kinds else usual
    clear = np.flatnonzero(np.isin(kinds, (ExampleKind.CLEAR, ExampleKind.STAGED_CLEAR)))
    optimiser = Muon(network.parameters())
    network.train()
    for step in range(steps):
        if step % _ROUND == 0:
            hard = usual * ~flame * (_EASY + hardness)
            chances = usual * flame + hard * usual[~flame].sum() / hard.sum()
            sizes = (_TUBES, chances), (_PHOTOS, photos)
            draws = np.hstack([random.choice(len(tubes), (_ROUND, count), p=p) for count, p in sizes])
        chosen = draws[step % _ROUND]
        frozen = flame[chosen[:_TUBES]] & (random.uniform(size=_TUBES) < _FROZEN)
        batch = [tubes[index] for index in chosen]
        for at in np.flatnonzero(random.uniform(size=_TUBES) < _TRANSPLANTED):
            batch[at] = transplanted(random, batch[at], tubes[random.choice(clear)])
        runs, looks = _batch(random, batch, frozen)
        look = network.look(looks)
        scores = network.flame(network.embed(runs, look[:_TUBES]))[:, 0]
        burning = torch.from_numpy(flame[chosen[:_TUBES]] & ~frozen)
        losses = _losses(scores, burning)
        if step > steps / 4:
            losses = losses * ~(burning & (scores < _MISLABELLED))
        by_look = _losses(network.by_look(look)[:, 0], torch.from_numpy(flame[chosen]))
        (losses.mean() + 0.2 * (by_look[:_TUBES].mean() + by_look[_TUBES:].mean())).backward()
        optimiser.step(float(np.interp(step / steps, *_RATES)))
        hardness[chosen[:_TUBES]] = (hardness[chosen[:_TUBES]] + 2 * scores.detach().sigmoid().numpy()) / 3


def _losses(scores: Any, flame: Any) -> Any:
    targets = flame * (1 - 2 * _DOUBT) + _DOUBT
    return functional.binary_cross_entropy_with_logits(scores, targets, reduction="none")


def _batch(random: Generator, tubes: Sequence[Tube], frozen: NDArray[np.bool_]) -> tuple[Any, Any]:
    """The runs of the first tubes, and the looks of all. Torch is quickest with the planes innermost."""
    runs = np.empty((_TUBES, RUNS, SIDE**2, PLANES), np.float32)
    looks, planes = np.empty((len(tubes), SIDE**2, PLANES), np.float32), np.empty(SHAPE, np.float32)
    for index, tube in enumerate(tubes):
        if index < _TUBES:
            describe(vary(random, tube, frozen[index]), planes)
            for run in range(RUNS):
                cv2.transpose(planes[run].reshape(PLANES, -1), runs[index, run])
        else:
            describe_look(vary(random, tube), planes[RUNS])
        cv2.transpose(planes[RUNS].reshape(PLANES, -1), looks[index])
    return tuple(
        torch.from_numpy(batch.reshape(-1, SIDE, SIDE, PLANES)).permute(0, 3, 1, 2) for batch in (runs, looks)
    )
