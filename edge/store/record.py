"""Small versioned JSON files in the state folder."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from edge.errors import FlamewatchError
from edge.section import Section


def write_whole(path: Path, content: bytes) -> None:
    """For its owner's eyes only. After a power cut the file is either the old one or the new."""
    draft = path.with_suffix(".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise FlamewatchError(f"cannot write {path}: {error.strerror}") from None


class Record(Section):
    version: Literal[1] = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        """A file that is not there reads as an empty record."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except OSError as error:
            raise FlamewatchError(f"cannot read {path}: {error.strerror}") from None
        except ValidationError:
            raise FlamewatchError(f"{path} is damaged, or from a newer Flamewatch") from None

    def write(self, path: Path) -> None:
        write_whole(path, self.model_dump_json(indent=1, exclude_none=True).encode())
