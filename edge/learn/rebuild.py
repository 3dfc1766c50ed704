"""One whole training run: checks what it was given, runs the steps, and tidies up."""

import hashlib
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from edge.detect.folder import BACKBONE_FILE, DECISION_FILE, VERIFIER_FILE
from edge.detect.still import POINTER_FILE, STILL_FILE
from edge.detect.store import SHIPPED
from edge.errors import FlamewatchError
from edge.learn.corpus import FOLDS, Clip, Overlay, Still, model_folder
from edge.learn.training import Training


class Recipe(NamedTuple):
    networks: bool
    effort: float


def rebuild(
    clips: Sequence[Clip],
    stills: Sequence[Still],
    overlays: Sequence[Overlay],
    recipe: Recipe,
    out: Path,
    *,
    keep_held_out: bool,
) -> None:
    for fire, kind in ((True, "with fire"), (False, "without fire")):
        if {clip.fold for clip in clips if clip.fire == fire} != set(FOLDS):
            raise FlamewatchError(f"training needs at least {len(FOLDS)} clips {kind}, one in each fold")
    if recipe.networks and not all(map(find_spec, ("torch", "timm", "onnx"))):
        raise FlamewatchError("training the networks needs the `train` extra; or pass --keep-networks")
    training = Training(clips, stills, overlays, out, out / "unfinished")
    try:
        _claim(
            out, training.work / hashlib.sha256(repr((clips, stills, overlays, recipe)).encode()).hexdigest()
        )
        training.forests()
        training.chains()
        if recipe.networks:
            training.backbone()
            training.verifiers(recipe.effort)
            training.decisions()
        else:  # a decision fitted on a few clips could not know how rare false alarms must be
            training.borrow(SHIPPED, VERIFIER_FILE, BACKBONE_FILE, DECISION_FILE)
        if recipe.networks and stills:
            training.still_pictures()
        else:
            training.borrow(SHIPPED, POINTER_FILE, STILL_FILE)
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
