"""Reading a TOML file of settings, with one clear line for whatever is wrong."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from edge.errors import FlamewatchError
from edge.section import Section

MAX_BYTES = 1_000_000
CREDENTIAL = "credential:"

_Model = TypeVar("_Model", bound=Section)


class SettingsError(FlamewatchError):
    def __init__(self, message: str, place: tuple[int | str, ...], unknown_key: bool = False) -> None:
        super().__init__(message)
        self.place = place  # the table, its number among its kind if it has one, and the key
        self.unknown_key = unknown_key


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Errors within it name the file."""
    try:
        yield
    except RecursionError:
        raise FlamewatchError(f"{path}: its values are nested too deeply") from None
    except FlamewatchError as error:
        raise FlamewatchError(f"{path}: {error}") from None


def load_settings(model: type[_Model], path: Path) -> _Model:
    """Relative paths in the file start from its folder."""
    with naming(path):
        return settings_from(model, read_tables(path), path.absolute().parent)


def settings_from(model: type[_Model], tables: dict[str, Any], folder: Path) -> _Model:
    try:
        settings = model.model_validate(with_credentials(tables, folder, ()), context={"folder": folder})
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and the misspelling is the cause.
        first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        raise SettingsError(
            _explain(first, model, tables), first["loc"], first["type"] == "extra_forbidden"
        ) from None
    return cast(_Model, _anchored(settings, folder))


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FlamewatchError(error.strerror) from None
    except UnicodeDecodeError:
        raise FlamewatchError("not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_BYTES:
        raise FlamewatchError(f"larger than {MAX_BYTES // 10**6} MB")
    return text


def read_tables(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except ValueError as error:
        hint = "; text goes in straight quotes, 'like this'" if re.search("value|string", str(error)) else ""
        raise FlamewatchError(f"not valid TOML: {error}{hint}") from None


def with_credentials(value: Any, folder: Path, place: tuple[int | str, ...]) -> Any:
    """Replace each "credential:NAME" with what that file holds."""
    match value:
        case dict():
            return {name: with_credentials(item, folder, (*place, name)) for name, item in value.items()}
        case list():
            return [with_credentials(item, folder, (*place, index)) for index, item in enumerate(value)]
        case str() if value.startswith(CREDENTIAL):
            try:
                return _credential(value.removeprefix(CREDENTIAL), folder)
            except FlamewatchError as error:
                raise SettingsError(str(error), place) from None
        case str() if place[-1] not in ("name", "camera", "body") and re.search(r"[\x00-\x1f]", value):
            key = next(part for part in reversed(place) if isinstance(part, str))
            raise SettingsError(f"{key} holds a control character; put a backslash in 'single quotes'", place)
    return value


def _credential(name: str, folder: Path) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise FlamewatchError("a credential's name is a plain file name, as in credential:camera")
    path = folder / "credentials" / name
    if loaded := os.environ.get("CREDENTIALS_DIRECTORY"):
        # systemd's copies date from the start, so the file itself comes first: a reload should see a change.
        places = path, Path(loaded, f"flamewatch_{name}"), Path(loaded, name)
        path = next((place for place in places if os.access(place, os.R_OK)), path)
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        raise FlamewatchError(f"credential {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise FlamewatchError(f"credential {path}: not UTF-8 text") from None


def _anchored(value: Any, folder: Path) -> Any:
    match value:
        case Path():
            return folder / value
        case Section():
            return value.model_copy(update={name: _anchored(item, folder) for name, item in value})
        case tuple():
            return tuple(_anchored(item, folder) for item in value)
    return value


def _explain(error: ErrorDetails, model: type[Section], tables: dict[str, Any]) -> str:
    place, table, given = _locate(error["loc"], model, tables)
    match error["type"]:
        case "extra_forbidden":
            problem = f"unknown key; {_suggest(str(error['loc'][-1]), table, given, model)}"
        case "missing":
            problem = "is required"
        case "union_tag_not_found":
            problem = "kind is required"
        case "union_tag_invalid":
            problem = f"kind should be one of {error['ctx']['expected_tags']}"
        case "string_type":
            problem = "should be text in quotes"
        case "dict_type":
            problem = 'should be a table in braces, such as { "name" = value }'
        case "tuple_type" if len(error["loc"]) == 1:
            problem = f"write each one under [[{error['loc'][0]}]], with two brackets"
        case "model_type" | "model_attributes_type":
            problem = "should be a table of keys under a heading"
        case _:
            problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{place}: {problem}" if place else problem


def _locate(
    loc: tuple[int | str, ...], table: type[Section], given: Any
) -> tuple[str, type[Section], Collection[str]]:
    """Name a place as the file does, such as "[[notify]] 2 url", with its table and the keys in that."""
    rest, words = list(loc), list[str]()
    while rest and (field := table.model_fields.get(str(rest[0]))):
        kinds = list(_sections(field.annotation))
        if not kinds:
            break
        name = rest.pop(0)
        heading, given = str(name) if words else f"[{name}]", given.get(name, {})
        if rest and isinstance(rest[0], int):
            index = int(rest.pop(0))
            heading, given = f"[{heading}] {index + 1}", given[index]
        if rest and len(kinds) > 1:
            kind = rest.pop(0)
            kinds = [each for each in kinds if _kind(each) == kind]
        table = kinds[0]
        words.append(heading)
        given = given if isinstance(given, dict) else {}
    if rest:
        key = str(rest[0])
        words.append(key if key.isprintable() and (words or key in table.model_fields) else repr(key))
    return " ".join(words), table, given


def _kind(table: type[Section]) -> str | None:
    field = table.model_fields.get("kind")
    return next(iter(get_args(field.annotation)), None) if field else None


def _sections(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for part in get_args(annotation):
        yield from _sections(part)


def _suggest(key: str, table: type[Section], given: Collection[str], model: type[Section]) -> str:
    """It guesses only at a slip of the hand. For another word it says what is so, and lists the keys."""
    word = key.lower().replace("-", "_")
    headings = {
        f"[[{name}]]" if get_origin(field.annotation) is tuple else f"[{name}]": list(
            _sections(field.annotation)
        )
        for name, field in model.model_fields.items()
    }
    homes = {
        heading: having
        for heading, kinds in headings.items()
        if (having := [each for each in kinds if word in each.model_fields])
    }
    free = [name for name in table.model_fields if name not in given]
    may_slip = table is model or not homes  # a real key is no slip: `host` is not meant for `hot`
    slips = [name for name in free if name == word or (may_slip and _is_slip(word, name))]
    if close := difflib.get_close_matches(word, slips, n=1, cutoff=0):
        return f"did you mean {close[0]}?"
    known = f"known here: {', '.join(table.model_fields)}"
    if word in table.model_fields or not homes:
        return known
    if own := next((kinds for heading, kinds in homes.items() if table in headings[heading]), None):
        return f"it goes only with kind = {' or '.join(repr(_kind(each)) for each in own)}; {known}"
    return f"there is one of that name under {' and '.join(homes)}; {known}"


def _is_slip(word: str, name: str) -> bool:
    """Mistyped or cut short. Another first letter makes another word, as in altitude and latitude."""
    alike = difflib.SequenceMatcher(None, word, name).ratio() >= 0.8 or sorted(word) == sorted(name)
    return word[:1] == name[:1] and (alike or (len(word) > 3 and name.startswith(word)))
