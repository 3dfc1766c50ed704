"""The checkpoint's file, which serves one start only."""

import logging
import os
from pathlib import Path

from pydantic import ValidationError

from edge.errors import FlamewatchError
from edge.files import write_whole
from edge.model.stored import Checkpoint

log = logging.getLogger(__name__)


def save_checkpoint(state_dir: Path, checkpoint: Checkpoint) -> None:
    try:
        write_whole(_file(state_dir), checkpoint.model_dump_json().encode())
    except FlamewatchError as error:
        log.warning("Flame that still burns will alarm again after the restart: %s", error)


def take_checkpoint(state_dir: Path) -> Checkpoint | None:
    try:
        content = _file(state_dir).read_bytes()
        _file(state_dir).unlink()
        return Checkpoint.model_validate_json(content)
    except (OSError, ValidationError):
        return None


def _file(state_dir: Path) -> Path:
    """In memory if systemd offers that: on a card that went read-only it could not be spent."""
    return Path(os.environ.get("RUNTIME_DIRECTORY") or state_dir, "checkpoint.json")
