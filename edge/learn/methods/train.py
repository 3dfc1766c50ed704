"""Gathers each clip's examples once, then fits the three methods for each held-out fold."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from edge.detect.methods.classifiers import pack
from edge.detect.store import save_arrays
from edge.errors import FlamewatchError
from edge.learn.corpus import Clip, model_folder, training_folds
from edge.learn.labels import FlameLabeller
from edge.learn.methods import fitting
from edge.learn.methods.colours import FlameColours, fit_colours, sample_flame
from edge.learn.methods.examples import clip_examples
from edge.learn.methods.fitting import Samples, fit_calibrated
from edge.learn.work import Arrays, gather, run_all

ByClip: TypeAlias = Mapping[Clip, Arrays]

SAMPLES = 3000
WORDS_SAMPLES = 2000  # a third or so become support vectors, which set the model's size

fit_dynamics = partial(fitting.fit_svm, standardise=True, gamma=0.5, cost=1.0)
fit_words = partial(fitting.fit_svm, standardise=False, gamma=1.0, cost=0.5)


def train_methods(clips: Sequence[Clip], out: Path, held_out: Sequence[int | None], work: Path) -> None:
    """Write flow.npz, dynamics.npz and words.npz in `out`. It resumes from `work`."""
    labeller = FlameLabeller()
    burning = [clip for clip in clips if clip.fire]
    pixels = dict(
        zip(burning, gather(partial(sample_flame, labeller), burning, work / "flame-pixels"), strict=True)
    )
    colours = {
        fold: fit_colours(list((_learnable(pixels, fold) or pixels).values()))  # a user may bring one fire
        for fold in {*held_out, *(clip.fold for clip in clips)}
    }

    # Sped-up footage would teach motion wrongly. Each clip is seen by stages fitted without its fold.
    usable = [clip for clip in clips if clip.real_time]
    sample = partial(_examples, labeller, colours)
    examples = dict(zip(usable, gather(sample, usable, work / "methods"), strict=True))
    fits = [
        partial(_fit_methods, _learnable(examples, fold), colours[fold], model_folder(out, fold))
        for fold in held_out
    ]
    run_all(fits, "method models")


def _examples(labeller: FlameLabeller, colours: Mapping[int | None, FlameColours], clip: Clip) -> Arrays:
    return clip_examples(labeller, colours[clip.fold], clip)


def _learnable(results: ByClip, held_out: int | None) -> ByClip:
    return {clip: rows for clip, rows in results.items() if rows and clip.fold in training_folds(held_out)}


def _fit_methods(examples: ByClip, colours: FlameColours, folder: Path) -> None:
    codebook = fitting.fit_codebook(pool(examples, "words").draw(fitting.CODEBOOK_PICTURES).features)
    flows, flickers, shapes = (pool(examples, name).draw(SAMPLES) for name in ("flow", "dynamics", "shape"))
    save_arrays(folder / "flow.npz", True, **pack(fit_calibrated(fitting.fit_network, flows)))
    dynamics = pack(fit_calibrated(fit_dynamics, flickers))
    save_arrays(folder / "dynamics.npz", True, density=colours.density, **dynamics)
    crops = pool(examples, "words").draw(WORDS_SAMPLES)
    encoded = crops._replace(features=np.array([codebook.encode(picture) for picture in crops.features]))
    machine = fit_calibrated(fit_words, encoded)
    save_arrays(
        folder / "words.npz",
        True,
        thresholds=colours.thresholds,
        words=codebook.words,
        bandwidth=codebook.bandwidth,
        alone_limits=fitting.shape_limits(shapes),
        **pack(machine._replace(support=machine.support.astype(np.float16))),  # half the file
    )


def pool(examples: ByClip, kind: str) -> Samples:
    """The rows of one kind, from every clip."""
    having = {clip: rows for clip, rows in examples.items() if f"{kind}_flame" in rows}
    flames = [rows[f"{kind}_flame"] for rows in having.values()]
    if not any(flame.any() for flame in flames) or all(flame.all() for flame in flames):
        raise FlamewatchError("too little footage: it must show flames, and things that look like them")
    _, scenes = np.unique([clip.scene for clip in having], return_inverse=True)
    return Samples(
        np.concatenate([rows[f"{kind}_features"] for rows in having.values()]),
        np.concatenate(flames),
        np.repeat(scenes, [len(flame) for flame in flames]),
    )
