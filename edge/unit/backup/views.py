"""Whether a camera is the one in the backup. Another's masks would blind it, and its calibration mislead."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

from edge.capture.tamper import REFERENCE_FILE, TamperReference
from edge.config import Config, WideCamera
from edge.errors import FlamewatchError
from edge.ptz import calibration_file
from edge.unit.backup.archive import VIEW_FILES, BackedUpCamera, Manifest, head_digest
from edge.unit.camera_folders import match_cameras, source_digest

Cameras: TypeAlias = Literal["same", "other"] | None  # the user's word, or None to work it out


def sort_views(
    manifest: Manifest, views: Path, config: Config, folders: dict[str, Path], told: Cameras
) -> tuple[dict[str, int], list[str]]:
    """Gives each camera's folder under `views`, if it has one there, and what to tell the user."""
    matches = match_cameras([(old.name, old.source) for old in manifest.cameras], config)
    taken, said = {}, []
    for index, old in enumerate(manifest.cameras):
        folder, camera = views / str(index), matches.get(index)
        if not (files := [name for name in VIEW_FILES if (folder / name).exists()]):
            continue
        if not camera:
            why: str | None = "this unit has no such camera"
        elif told:
            why = "you said that the cameras are others" if told == "other" else None
        else:
            why = _difference(manifest, old, config, camera) or _seen_difference(folder, folders[camera.name])
        if camera and not why:
            taken[camera.name] = index
            if not told and manifest.head != head_digest(config) and calibration_file.FILE_NAME in files:
                (folder / calibration_file.FILE_NAME).unlink()
                files.remove(calibration_file.FILE_NAME)
                said.append(f"Camera {old.name!r}: left behind its calibration, as [zoom] or [ptz] differs.")
        if files:
            what = ", ".join(VIEW_FILES[name] for name in files)
            outcome = f"left behind its {what}, as {why}" if why else f"restored its {what}"
            said.append(f"Camera {old.name!r}: {outcome}.")
    if not told and len(taken) < sum((views / str(index)).exists() for index in matches):
        said.append("If they are the same cameras, unmoved, restore again with --cameras same.")
    return taken, said


def _difference(manifest: Manifest, old: BackedUpCamera, config: Config, camera: WideCamera) -> str | None:
    if manifest.unit != config.unit.name:  # units built alike have the same addresses
        return f"the backup is of the unit {manifest.unit!r}"
    if old.source != source_digest(camera):
        return "its source differs"
    return "its rotation differs" if old.rotate != camera.rotate else None


def _seen_difference(restored: Path, own: Path) -> str | None:
    with suppress(FlamewatchError):  # without both, a wrong view is a trouble once the unit runs
        then, now = (TamperReference.load(folder / REFERENCE_FILE) for folder in (restored, own))
        if then.differs(now.memory[0]):
            return "it now shows another view"
    return None
