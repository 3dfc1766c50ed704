"""The steps of training, in order. Each fits one model for every held-out fold, and one on everything.

A later step learns from what earlier ones do on scenes they have not met, so the held-out models are always
needed. A step skips whatever is already on disk.
"""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np

from edge.choices import Backbone
from edge.detect.forest import Forest
from edge.detect.fusion import FUSION_FILE
from edge.detect.networks import APPEARANCE_FILE, MOTION_FILE
from edge.detect.proposer import CHAIN_FILE, FOREST_FILES
from edge.detect.scrutiny import DESCRIBER_FILE, PALETTES, SCRUTINY_FILE, pointer
from edge.detect.still import POINTER_FILE, STILL_FILE, VIEWS
from edge.detect.store import SHIPPED, load_arrays, save_arrays
from edge.errors import FlamewatchError
from edge.frame import Floats
from edge.learn.composite import Cutout, cut_flame
from edge.learn.corpus import FOLDS, TEST_FOLD, Clip, Still, model_folder, training_folds
from edge.learn.examples import APPEARANCE_MIX, MOTION_MIX, STILL_MIX, Mix, mix
from edge.learn.fit_chain import chain_moments, fit_memory
from edge.learn.fit_forest import fit_forest
from edge.learn.fit_fusion import fit_fusion, sample_looks
from edge.learn.fit_scrutiny import describe_crops, describe_frames, describe_photos, fit_weights
from edge.learn.labels import COLOURS_FILE, FlameLabeller, fit_flame_colours
from edge.learn.methods.train import train_methods
from edge.learn.patches import sample_patches
from edge.learn.renditions import Rendition, Take
from edge.learn.tubes import sample_still_crops, sample_tubes
from edge.learn.work import Arrays, Kept, gather, keep, run_all

HELD_OUT = (None, *reversed(FOLDS))
_STILLS = "stills"  # in place of a scene


@dataclass
class Training:
    clips: Sequence[Clip]
    stills: Sequence[Still]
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
    def cutouts(self) -> list[Cutout]:
        burning = [clip for clip in self.clips if clip.fire]
        cuts = gather(partial(_cut, self.labeller), burning, self.work / "flames")
        return [
            Cutout(clip.name, clip.fold, tuple(cut["times"].tolist()), cut["pictures"])
            for clip, cut in zip(burning, cuts, strict=True)
            if cut
        ]

    def forests(self) -> None:
        # In one patch, shake and noise look like flicker: rough takes would teach a forest to ignore it.
        samples = self._from_takes(sample_patches, "patches", Rendition.PLAIN, Rendition.ALTERED)
        for monochrome, name in FOREST_FILES.items():
            self._fit_each(name, partial(_fit_forest, monochrome), samples)

    def chains(self) -> None:
        self._fit_each(
            CHAIN_FILE, _fit_chain, self._from_takes(partial(_moments, self.out), "chain", Rendition.PLAIN)
        )

    def networks(self, backbone: Backbone, effort: float) -> None:
        """The only step that needs torch."""
        from edge.learn.networks.describer import export_describer

        fit = partial(_fit_network, backbone, effort)
        self._fit_each(MOTION_FILE, partial(fit, "glows", MOTION_MIX), self._tubes())
        self._fit_each(
            APPEARANCE_FILE, partial(fit, "colours", APPEARANCE_MIX), self._tubes() + self._crops()
        )
        if not (self.out / DESCRIBER_FILE).exists():
            export_describer(self.out / DESCRIBER_FILE)
        self.borrow(self.out, DESCRIBER_FILE)

    def borrow(self, folder: Path, *names: str) -> None:
        """Use these models as they are, for every held-out fold."""
        for held_out, name in product(HELD_OUT, names):
            if not (path := model_folder(self.out, held_out) / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / name, path)

    def scrutinies(self) -> None:
        fit = partial(_fit_weights, list(PALETTES.values()), APPEARANCE_MIX)
        self._fit_each(SCRUTINY_FILE, fit, self._described())

    def still_pictures(self) -> None:
        # Fitted on clips alone, so that it has met no source of the stills that are scored.
        clips = [kept for kept in self._described() if kept.scene != _STILLS and kept.fold != TEST_FOLD]
        save_arrays(self.out / POINTER_FILE, pointer=pointer(_weights("colour", APPEARANCE_MIX, clips)))
        self.borrow(self.out, POINTER_FILE)
        frames = self._from_takes(partial(describe_frames, self.out), "frames", Rendition.PLAIN)
        photos = self._from_stills(
            partial(describe_photos, self.out), "photos", lambda still: still.source_fold
        )
        self._fit_each(STILL_FILE, partial(_fit_weights, VIEWS, STILL_MIX), frames + photos)

    def fusions(self) -> None:
        self._fit_each(
            FUSION_FILE, _fit_fusion, self._from_takes(partial(sample_looks, self.out), "looks", *Rendition)
        )

    def methods(self) -> None:
        train_methods(self.clips, self.out, HELD_OUT, self.work)

    def _tubes(self) -> list[Kept]:
        return self._from_takes(partial(sample_tubes, self.out), "tubes", *Rendition)

    def _crops(self) -> list[Kept]:
        return self._from_stills(
            partial(sample_still_crops, self.labeller), "crops", lambda still: still.fold
        )

    def _described(self) -> list[Kept]:
        batches = self._tubes() + self._crops()
        paths = keep(
            partial(describe_crops, self.out), [batch.path for batch in batches], self.work / "described"
        )
        return [batch._replace(path=path) for batch, path in zip(batches, paths, strict=True)]

    def _from_takes(self, sample: Callable[[Take], Arrays], name: str, *renditions: Rendition) -> list[Kept]:
        takes = [
            Take(clip, rendition, self.cutouts, self.labeller)
            for rendition in renditions
            for clip in self.clips
        ]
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
            partial(fit, [sample for sample in samples if sample.fold in training_folds(held_out)], path)
            for held_out in HELD_OUT
            if not (path := model_folder(self.out, held_out) / name).exists()
        ]
        run_all(fits, name)


def _cut(labeller: FlameLabeller, clip: Clip) -> Arrays:
    cutout = cut_flame(clip, labeller)
    return {"times": np.array(cutout.times), "pictures": cutout.pictures} if cutout else {}


def _moments(out: Path, take: Take) -> Arrays:
    return {
        "moments": chain_moments(take, Forest.load(model_folder(out, take.clip.fold) / FOREST_FILES[False]))
    }


def _loaded(samples: Sequence[Kept]) -> Iterator[tuple[str, Arrays]]:
    return ((sample.scene, load_arrays(sample.path)) for sample in samples)


def _fit_forest(monochrome: bool, samples: Sequence[Kept], path: Path) -> None:
    scenes = defaultdict(list)
    for scene, tables in _loaded(samples):
        scenes[scene].append(tables)
    flame, clear = (
        [
            np.concatenate([tables["grey_" * monochrome + kind] for tables in takes])
            for takes in scenes.values()
        ]
        for kind in ("flame", "clear")
    )
    if not any(map(len, flame)):
        raise FlamewatchError("too few of the fire clips show a moving flame to train on")
    fit_forest(flame, clear, monochrome).save(path)


def _fit_chain(samples: Sequence[Kept], path: Path) -> None:
    save_arrays(path, memory=fit_memory([arrays["moments"] for _, arrays in _loaded(samples)]))


def _fit_fusion(samples: Sequence[Kept], path: Path) -> None:
    save_arrays(path, **fit_fusion([arrays for _, arrays in _loaded(samples)]))


def _weights(name: str, shares: Mix, samples: Sequence[Kept]) -> Floats:
    tables = [(scene, arrays[name]) for scene, arrays in _loaded(samples) if len(arrays[name])]
    return fit_weights(mix(((scene, rows[:, -1], rows[:, :-1]) for scene, rows in tables), shares))


def _fit_weights(names: Iterable[str], shares: Mix, samples: Sequence[Kept], path: Path) -> None:
    save_arrays(path, **{name: _weights(name, shares, samples) for name in names})


def _fit_network(
    backbone: Backbone, effort: float, key: str, shares: Mix, samples: Sequence[Kept], path: Path
) -> None:
    from edge.learn.networks.fit import fit_network

    examples = mix(((scene, arrays["kinds"], arrays[key]) for scene, arrays in _loaded(samples)), shares)
    fit_network(examples, path, backbone, effort)
