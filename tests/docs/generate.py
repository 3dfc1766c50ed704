"""Writes the parts of the manual that come from the code: `make docs`."""

import ast
import inspect
import json
import re
from enum import Enum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from edge.config import Config
from edge.model.advice import TABLE
from edge.ptz.profile import Profile
from edge.room.settings import RoomConfig
from edge.section import Section

DOCS = Path(__file__).parents[2] / "docs"

_SIGNS = {"ge": "≥", "gt": ">", "le": "≤"}

INTRODUCTION = """\
# Settings

<!-- `make docs` writes this page from the settings classes. Edit the string below a key there. -->

Every key of unit.toml, a head profile and room.toml. [Configure](configure.md) has examples. A key is
optional unless it is marked as required. Any text may be a [secret](configure.md#secrets).
"""


def tables_in(annotation: object) -> list[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return [annotation]
    return [table for part in get_args(annotation) for table in tables_in(part)]


@cache
def _strings_below_keys(table: type) -> dict[str, str]:
    # Pydantic can read these too, but would parse the source at every start of the product.
    body = ast.parse(inspect.getsource(table)).body[0].body
    return {
        key.target.id: " ".join(below.value.value.split())
        for key, below in pairwise(body)
        if isinstance(key, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _owner(table: type[Section], key: str) -> type:
    return next(each for each in table.__mro__ if key in inspect.get_annotations(each))


def _as_toml(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return f"`{json.dumps(int(value) if whole else value, default=str)}`"


def _default(table: type[Section], field: FieldInfo) -> str:
    if field.is_required():
        return "the protocol's" if table is Profile else "required"
    value = field.default
    unsaid = field.default_factory or value is None or isinstance(value, SecretStr | frozenset | dict)
    return "" if unsaid or value == "" else _as_toml(value)


def _choices(annotation: object) -> list[object]:
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [each.value for each in annotation]
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if get_origin(annotation) in (frozenset, dict, tuple, Annotated):
        return []
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _allowed(field: FieldInfo) -> str:
    if choices := _choices(field.annotation):
        return ", ".join(map(_as_toml, choices))
    limits = {name: getattr(each, name) for each in field.metadata for name in _SIGNS if hasattr(each, name)}
    if {"ge", "le"} <= limits.keys():
        return f"{limits['ge']} to {limits['le']}"
    return ", ".join(f"{_SIGNS[name]}{limit}" for name, limit in limits.items())


class Reference:
    """Each key is described under the first heading that has it, and only named under later ones."""

    def __init__(self) -> None:
        self.text = INTRODUCTION
        self._described: dict[tuple[type, str], str] = {}

    def add_heading(self, level: int, title: str) -> None:
        self.text += f"\n{'#' * level} {title}\n"

    def add_table(self, level: int, title: str, table: type[Section], keys: list[str] | None = None) -> None:
        rows, elsewhere = "", dict[str, list[str]]()
        for key in keys or [key for key in table.model_fields if key != "kind"]:
            owner, field = _owner(table, key), table.model_fields[key]
            home = self._described.setdefault((owner, key), title)
            if home != title:
                elsewhere.setdefault(home, []).append(f"`{key}`")
            elif meaning := _strings_below_keys(owner).get(key):
                default = _default(table, field)
                rows += f"| `{key}` | {default} | {_allowed(field)} | {meaning.removesuffix('.')} |\n"
            else:
                raise LookupError(f"{owner.__name__}.{key} needs a string below it that describes it")
        self.add_heading(level, title)
        if elsewhere:
            said = (f"{', '.join(names)} as in `{home}`" for home, names in elsewhere.items())
            self.text += f"\nTakes {'; '.join(said)}.\n"
        if rows:
            self.text += "\n| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n" + re.sub(
                " +", " ", rows
            )

    def add_file(self, name: str, model: type[Section]) -> None:
        self.add_heading(2, name)
        for key, field in model.model_fields.items():
            title = f"[[{key}]]" if get_origin(field.annotation) is tuple else f"[{key}]"
            title += "" if model is Config else f" of {name}"
            first, *others = kinds = tables_in(field.annotation)
            if not others:
                self.add_table(3, title, first)
                continue
            shared = [key for key in first.model_fields if all(key in each.model_fields for each in others)]
            self.add_table(3, title, first, [key for key in shared if key != "kind"])
            self.text += "\nEach table also needs a `kind`, which decides its other keys.\n"
            for kind in kinds:
                self.add_table(4, f'kind = "{kind.model_fields["kind"].default}"', kind)


def settings_page() -> str:
    reference = Reference()
    reference.add_file("unit.toml", Config)
    reference.add_table(2, "Head profile", Profile)
    reference.add_file("room.toml", RoomConfig)
    return reference.text


def troubleshoot_page() -> str:
    rows = "".join(
        f"| {', '.join(f'`{key}`' for key in row.keys.split())} | {row.when} | {row.action} |\n"
        for row in TABLE
    )
    before, after = re.split(r"(?m)^\| Key \|.*\n(?:\|.*\n)+", (DOCS / "troubleshoot.md").read_text("utf-8"))
    return f"{before}| Key | When | What to do |\n|---|---|---|\n{rows}{after}"


PAGES = {"settings.md": settings_page, "troubleshoot.md": troubleshoot_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), "utf-8")
