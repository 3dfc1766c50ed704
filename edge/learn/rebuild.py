"""One whole training run: checks what it was given, runs the steps, and tidies up."""

import hashlib
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from edge.choices import Backbone
from edge.detect.networks import APPEARANCE_FILE, MOTION_FILE
from edge.detect.scrutiny import DESCRIBER_FILE
from edge.detect.still import POINTER_FILE, STILL_FILE
from edge.detect.store import SHIPPED
from edge.errors import FlamewatchError
from edge.learn.corpus import FOLDS, Clip, Still, model_folder
from edge.learn.training import Training


class Recipe(NamedTuple):
    networks: bool
    backbone: Backbone
    effort: float


def rebuild(
    clips: Sequence[Clip], stills: Sequence[Still], recipe: Recipe, out: Path, *, keep_held_out: bool
) -> None:
    for fire, kind in ((True, "with fire"), (False, "without fire")):
        if {clip.fold for clip in clips if clip.fire == fire} != set(FOLDS):
            raise FlamewatchError(f"training needs at least {len(FOLDS)} clips {kind}, one in each fold")
    if recipe.networks and not all(map(find_spec, ("torch", "timm", "onnx"))):
        raise FlamewatchError("training the networks needs the `train` extra; or pass --keep-networks")
    training = Training(clips, stills, out, out / "unfinished")
    try:
        _claim(out, training.work / hashlib.sha256(repr((clips, stills, recipe)).encode()).hexdigest())
        training.forests()
        training.chains()
        if recipe.networks:
            training.networks(recipe.backbone, recipe.effort)
        else:
            training.borrow(SHIPPED, APPEARANCE_FILE, MOTION_FILE, DESCRIBER_FILE)
        training.scrutinies()
        if stills:
            training.still_pictures()
        else:
            training.borrow(SHIPPED, POINTER_FILE, STILL_FILE)
        training.fusions()
        training.methods()
    except OSError as error:
        raise FlamewatchError(f"{error.filename or out}: {error.strerror or error}") from error
    for folder in (training.work, *(model_folder(out, fold) for fold in FOLDS if not keep_held_out)):
        shutil.rmtree(folder)


def _claim(out: Path, mark: Path) -> None:
    """Only the run that left this mark may go on in the folder: steps reuse whatever they find there."""
    if not mark.exists() and out.exists() and any(out.iterdir()):
        raise FlamewatchError(
            f"{out}: it already holds other files or models; choose a new folder with --out"
        )
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()
