"""The steps of training, in order. Each fits one model for every held-out fold, and one on everything."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from edge.detect.forest import Forest
from edge.detect.proposer import CHAIN_FILE, FOREST_FILES
from edge.detect.store import SHIPPED, save_arrays
from edge.frame import Floats
from edge.learn.composite import Cutout, cut_flame
from edge.learn.corpus import FOLDS, Clip, Still, model_folder, training_folds
from edge.learn.fit_chain import chain_moments, fit_memory
from edge.learn.fit_forest import fit_forest
from edge.learn.labels import FlameLabeller
from edge.learn.patches import sample_patches
from edge.learn.renditions import Rendition, Take
from edge.learn.work import Arrays, gather

HELD_OUT = (*FOLDS, None)


@dataclass
class Training:
    clips: Sequence[Clip]
    stills: Sequence[Still]
    out: Path
    work: Path

    @cached_property
    def labeller(self) -> FlameLabeller:
        return FlameLabeller(SHIPPED)

    @cached_property
    def cutouts(self) -> list[Cutout]:
        burning = [clip for clip in self.clips if clip.fire]
        cuts = gather(partial(_cut, self.labeller), burning, self.work / "flames")
        return [
            Cutout(clip.name, clip.fold, tuple(cut["times"].tolist()), cut["pictures"])
            for clip, cut in zip(burning, cuts, strict=True)
            if cut
        ]

    def takes(self, *renditions: Rendition) -> list[Take]:
        return [
            Take(clip, rendition, self.cutouts, self.labeller)
            for rendition in renditions
            for clip in self.clips
        ]

    def forests(self) -> None:
        takes = self.takes(*Rendition)
        samples = gather(sample_patches, takes, self.work / "patches")

        def by_scene(name: str, held_out: int | None) -> list[Floats]:
            scenes = defaultdict(list)
            for take, sample in _learnable(takes, samples, held_out):
                scenes[take.clip.scene].append(sample[name])
            return [np.concatenate(tables) for tables in scenes.values()]

        def fit(path: Path, prefix: str, held_out: int | None) -> None:
            fit_forest(by_scene(prefix + "flame", held_out), by_scene(prefix + "clear", held_out)).save(path)

        Parallel(n_jobs=-1, prefer="threads")(
            delayed(fit)(path, "grey_" * monochrome, held_out)
            for held_out in HELD_OUT
            for monochrome, name in FOREST_FILES.items()
            if not (path := model_folder(self.out, held_out) / name).exists()
        )

    def chains(self) -> None:
        takes = self.takes(Rendition.PLAIN)
        moments = gather(partial(_moments, self.out), takes, self.work / "chain")
        for held_out in HELD_OUT:
            memory = fit_memory(clip["moments"] for _, clip in _learnable(takes, moments, held_out))
            save_arrays(model_folder(self.out, held_out) / CHAIN_FILE, memory=memory)


def _learnable(
    takes: Sequence[Take], results: Sequence[Arrays], held_out: int | None
) -> Iterator[tuple[Take, Arrays]]:
    return (
        pair for pair in zip(takes, results, strict=True) if pair[0].clip.fold in training_folds(held_out)
    )


def _cut(labeller: FlameLabeller, clip: Clip) -> Arrays:
    cutout = cut_flame(clip, labeller)
    return {"times": np.array(cutout.times), "pictures": cutout.pictures} if cutout else {}


def _moments(out: Path, take: Take) -> Arrays:
    return {
        "moments": chain_moments(take, Forest.load(model_folder(out, take.clip.fold) / FOREST_FILES[False]))
    }
