"""The clips of alarms marked false, gathered in one folder."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from edge.store.evidence import CLIP

FOLDER = "false-alarms"
QUOTA_SHARE = 0.25  # of the evidence quota, and on top of it


def delete_negatives(state_dir: Path, is_due: Callable[[int], bool]) -> int:
    """`is_due` gets each one's incident number. Returns how many went."""
    clips = {clip: clip.name.partition("-")[0] for clip in (state_dir / FOLDER).glob(f"*-{CLIP}")}
    due = [clip for clip, number in clips.items() if number.isdecimal() and is_due(int(number))]
    for clip in due:
        clip.unlink(missing_ok=True)
    return len(due)


def keep_as_negative(state_dir: Path, incident_folder: Path, quota: float) -> None:
    """Call it again when one of the incident's clips is replaced. The oldest negatives make way."""
    folder = state_dir / FOLDER
    for clip in incident_folder.glob(f"*-{CLIP}"):
        folder.mkdir(exist_ok=True)
        kept = folder / f"{incident_folder.name.partition('-')[0]}-{clip.name}"
        kept.unlink(missing_ok=True)
        try:
            kept.hardlink_to(clip)  # takes no room until the evidence is pruned
        except OSError:
            shutil.copyfile(clip, kept)
    size = 0
    for negative in sorted(folder.glob(f"*-{CLIP}"), reverse=True):
        with suppress(FileNotFoundError):
            size += negative.stat().st_size
            if size > QUOTA_SHARE * quota:
                negative.unlink()
