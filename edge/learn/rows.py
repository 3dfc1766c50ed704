"""The lines of a corpus's index files, checked: a wrong label would mislead in silence."""

import difflib
import json
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from edge.errors import FlamewatchError

_Fraction: TypeAlias = Annotated[float, Field(ge=0, le=1)]


def _rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if any(first > last for first, last in zip(edges, edges[len(edges) // 2 :], strict=False)):
        raise ValueError("it ends before it starts")
    return edges


_Interval: TypeAlias = Annotated[tuple[float, float], AfterValidator(_rising)]
_Box: TypeAlias = Annotated[tuple[_Fraction, _Fraction, _Fraction, _Fraction], AfterValidator(_rising)]


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    file: str
    fold: int = Field(ge=0, le=3, strict=True)

    @model_validator(mode="after")
    def _no_misspelling(self) -> Self:
        """Other keys are the user's own notes."""
        for key in self.model_extra or ():
            for meant in difflib.get_close_matches(key.lower(), type(self).model_fields, 1, 0.85):
                raise ValueError(f"unknown key {key!r}; did you mean {meant!r}?")
        return self


class ClipRow(_Row):
    label: Literal["fire", "none"]
    scene: str
    camera: Literal["fixed", "moving"]
    fire_intervals_s: tuple[_Interval, ...] | None = None
    unsure_intervals_s: tuple[_Interval, ...] | None = None
    fire_box: _Box | None = None
    light: str | None = None
    cuts: bool | None = None
    playback: str | bool | None = None

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if (self.label == "fire") != bool(self.fire_intervals_s):
            raise ValueError("a clip labelled fire needs fire_intervals_s, and no other may have any")
        return self


class OverlayRow(_Row):
    label: Literal["flame", "smoke"]
    playback: str | bool | None = None


class StillRow(_Row):
    label: Literal["fire", "none"]
    source: str
    boxes: tuple[_Box, ...] | None = None
    mask: str | None = None


Row = TypeVar("Row", bound=_Row)


def read_rows(index: Path, model: type[Row]) -> list[Row]:
    try:
        lines = index.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise FlamewatchError(f"{index}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FlamewatchError(f"{index}: not UTF-8 text; save it as UTF-8") from error
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            rows += [model.model_validate(json.loads(line))] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])
            raise FlamewatchError(f"{index}, line {number}: {cause}") from error
        except (ValueError, RecursionError) as error:
            raise FlamewatchError(f"{index}, line {number}: not valid JSON: {error}") from error
    return rows
