"""Small versioned JSON files in the state folder."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from edge.errors import FlamewatchError
from edge.files import write_whole
from edge.section import Section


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
