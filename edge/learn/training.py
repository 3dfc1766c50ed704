"""The steps of training, in order. Each fits one model for every held-out fold, and one on everything.

A later step learns from what earlier ones do on scenes they have not met, so the held-out models are always
needed. A step skips whatever is already on disk.
"""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np

from edge.detect.backbone import pointer
from edge.detect.folder import BACKBONE_FILE, CHAIN_FILE, DECISION_FILE, FOREST_FILE, VERIFIER_FILE
from edge.detect.forest import Forest
from edge.detect.still import POINTER_FILE, STILL_FILE
from edge.detect.store import SHIPPED, load_arrays, save_arrays
from edge.errors import FlamewatchError
from edge.learn.corpus import FOLDS, TEST_FOLD, Clip, Overlay, Still, model_folder, training_folds
from edge.learn.fit_chain import chain_moments, fit_memory
from edge.learn.fit_decision import describe_photos, fit_decision, fit_window_reader, sample_looks
from edge.learn.fit_forest import fit_forest
from edge.learn.fit_stills import describe_frames, describe_stills, fit_still_readers
from edge.learn.labels import COLOURS_FILE, FlameLabeller, fit_flame_colours
from edge.learn.methods.train import train_methods
from edge.learn.patches import sample_patches
from edge.learn.stock import Stock
from edge.learn.takes import Take, film_all
from edge.learn.tubes import sample_still_crops, sample_tubes
from edge.learn.work import Arrays, Kept, keep, run_all

HELD_OUT = (None, *reversed(FOLDS))
# Each verifier in turn, and the one that it starts from, which has met only folds that it may meet too.
_VERIFIER_ROUNDS: tuple[dict[int | None, int | None], ...] = (
    {0: None, 1: None},
    {2: None, TEST_FOLD: 0},
    {None: TEST_FOLD},
)
_STILLS = "stills"  # in place of a scene


@dataclass
class Training:
    clips: Sequence[Clip]
    stills: Sequence[Still]
    overlays: Sequence[Overlay]
    out: Path
    work: Path

    @cached_property
    def labeller(self) -> FlameLabeller:
        if not any(still.mask for still in self.stills):
            return FlameLabeller(SHIPPED)
        if not (self.out / COLOURS_FILE).exists():
            fit_flame_colours([still for still in self.stills if still.fold != TEST_FOLD], self.out)
        return FlameLabeller(self.out)

    @cached_property
    def takes(self) -> list[Take]:
        stock = Stock(self.clips, self.overlays, self.labeller, self.work / "stock")
        return film_all(self.clips, stock, self.labeller, self.work / "takes")

    def forests(self) -> None:
        self._fit_each(FOREST_FILE, _fit_forest, self._from_takes(sample_patches, "patches", self.takes))

    def chains(self) -> None:
        takes = [take for take in self.takes if take.number == 1]
        self._fit_each(CHAIN_FILE, _fit_chain, self._from_takes(partial(_moments, self.out), "chain", takes))

    def verifiers(self, effort: float) -> None:
        """It needs torch."""
        samples = self._from_takes(partial(sample_tubes, self.out), "tubes", self.takes)
        samples += self._from_stills(partial(sample_still_crops, self.labeller), "crops", lambda s: s.fold)
        for fits in _VERIFIER_ROUNDS:
            calls = [
                partial(
                    _fit_verifier, _learnable(samples, held_out), path, effort, self.work, held_out, start
                )
                for held_out, start in fits.items()
                if not (path := model_folder(self.out, held_out) / VERIFIER_FILE).exists()
            ]
            run_all(calls, VERIFIER_FILE)

    def backbone(self) -> None:
        """It needs torch, and downloads the pretrained weights."""
        if not (self.out / BACKBONE_FILE).exists():
            from edge.learn.networks.backbone import export_backbone

            export_backbone(self.out / BACKBONE_FILE)
        self.borrow(self.out, BACKBONE_FILE)

    def decisions(self) -> None:
        describe = partial(describe_photos, self.out / BACKBONE_FILE, self.labeller)
        photos = self._from_stills(describe, "described", lambda still: still.fold)
        self._fit_each(DECISION_FILE, _fit_decision, self._looks() + photos)

    def still_pictures(self) -> None:
        # Fitted on clips alone, so that it has met no source of the stills that are scored.
        looks = [arrays for _, arrays in _loaded(_learnable(self._looks(), TEST_FOLD))]
        save_arrays(self.out / POINTER_FILE, pointer=pointer(fit_window_reader(looks)))
        self.borrow(self.out, POINTER_FILE)
        plain = [take for take in self.takes if not take.number]
        frames = self._from_takes(partial(describe_frames, self.out), "frames", plain)
        photos = self._from_stills(partial(describe_stills, self.out), "photos", lambda s: s.source_fold)
        self._fit_each(STILL_FILE, _fit_stills, frames + photos)

    def borrow(self, folder: Path, *names: str) -> None:
        """Use these models as they are, for every held-out fold."""
        for held_out, name in product(HELD_OUT, names):
            if not (path := model_folder(self.out, held_out) / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / name, path)

    def methods(self) -> None:
        train_methods(self.clips, self.out, HELD_OUT, self.work)

    def _looks(self) -> list[Kept]:
        return self._from_takes(partial(sample_looks, self.out), "looks", self.takes)

    def _from_takes(self, sample: Callable[[Take], Arrays], name: str, takes: Sequence[Take]) -> list[Kept]:
        paths = keep(sample, takes, self.work / name)
        return [Kept(take.clip.scene, take.clip.fold, path) for take, path in zip(takes, paths, strict=True)]

    def _from_stills(
        self, sample: Callable[[Sequence[Still]], Arrays], name: str, fold_of: Callable[[Still], int]
    ) -> list[Kept]:
        folds = [[still for still in self.stills if fold_of(still) == fold] for fold in FOLDS]
        return [
            Kept(_STILLS, fold, path)
            for fold, path in zip(FOLDS, keep(sample, folds, self.work / name), strict=True)
        ]

    def _fit_each(
        self, name: str, fit: Callable[[Sequence[Kept], Path], None], samples: Sequence[Kept]
    ) -> None:
        fits = [
            partial(fit, _learnable(samples, held_out), path)
            for held_out in HELD_OUT
            if not (path := model_folder(self.out, held_out) / name).exists()
        ]
        run_all(fits, name)


def _learnable(samples: Sequence[Kept], held_out: int | None) -> list[Kept]:
    return [sample for sample in samples if sample.fold in training_folds(held_out)]


def _moments(out: Path, take: Take) -> Arrays:
    return {"moments": chain_moments(take, Forest.load(model_folder(out, take.clip.fold) / FOREST_FILE))}


def _loaded(samples: Sequence[Kept]) -> Iterator[tuple[str, Arrays]]:
    return ((sample.scene, load_arrays(sample.path)) for sample in samples)


def _fit_forest(samples: Sequence[Kept], path: Path) -> None:
    scenes = defaultdict(list)
    for scene, tables in _loaded(samples):
        scenes[scene].append(tables)
    flame, clear = (
        [np.concatenate([tables[kind] for tables in takes]) for takes in scenes.values()]
        for kind in ("flame", "clear")
    )
    if not any(map(len, flame)):
        raise FlamewatchError("too few of the fire clips show a moving flame to train on")
    fit_forest(flame, clear).save(path)


def _fit_chain(samples: Sequence[Kept], path: Path) -> None:
    save_arrays(path, memory=fit_memory([arrays["moments"] for _, arrays in _loaded(samples)]))


def _fit_decision(samples: Sequence[Kept], path: Path) -> None:
    folds = defaultdict(list)
    for sample in samples:
        folds[sample.fold].append(load_arrays(sample.path))
    save_arrays(path, **fit_decision(folds))


def _fit_stills(samples: Sequence[Kept], path: Path) -> None:
    save_arrays(path, **fit_still_readers(_loaded(samples)))


def _fit_verifier(
    samples: Sequence[Kept], path: Path, effort: float, work: Path, held_out: int | None, start: int | None
) -> None:
    from edge.learn.networks.fit import fit_verifier

    weights, earlier = (work / f"verifier-{fold}.npz" for fold in (held_out, start))
    fit_verifier(samples, path, effort, weights, None if start is None else earlier)
