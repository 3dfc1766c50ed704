"""The one table of troubles, against the code."""

import ast
import re
from pathlib import Path

from edge.capture.health import Fault
from edge.model.advice import TABLE, action_for, advised
from edge.model.event_type import EventType

ROOT = Path(__file__).parents[2]
KEYS = [key for row in TABLE for key in row.keys.split()]
FAMILIES = {key.partition(".")[0] for key in KEYS}
REPORTERS = re.compile(r"_?(report(_trouble)?|tell|attempt|advised|failed|noted)")
FILE_TYPES = re.compile(r".*\.(json|toml|jpg|mp4|db|npz|csv|html|part|sock|key|crt|pem)")


def text_of(node):
    """A string, or an f-string with NAME for each field."""
    if isinstance(node, ast.JoinedStr):
        return "".join(getattr(part, "value", "") if text_of(part) else "NAME" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def keys_in(source):
    """What is handed to a reporter, and whatever else looks like one of a known family."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and node.args:
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            if REPORTERS.fullmatch(called) and re.fullmatch(r"[a-z][\w.]*", key := text_of(node.args[0])):
                yield key
        elif (key := re.fullmatch(r"(\w+)\.\w+", text_of(node))) and not FILE_TYPES.fullmatch(key[0]):
            if key[1] == "NAME" and key[0] != "NAME.NAME":  # of either camera
                yield from (key[0].replace("NAME", role) for role in ("wide", "zoom"))
            elif key[1] in FAMILIES and key[0] not in list(EventType):
                yield key[0]


def keys_in_the_code():
    sources = [path for path in (ROOT / "edge").rglob("*.py") if not {"learn", "advice.py"} & {*path.parts}]
    keys = {key for path in sources for key in keys_in(path.read_text("utf-8"))}
    of_the_zoom = (Fault.DARK, Fault.GLARE, Fault.COVERED, Fault.FROZEN)
    keys = {"worker.NAME" if key.startswith("worker.") else key for key in keys}
    keys -= {"wide.NAME", "zoom.NAME"}  # which stand for these:
    return keys | {f"wide.{each}" for each in Fault} | {f"zoom.{each}" for each in of_the_zoom}


def test_the_table_has_each_key_that_the_code_can_raise_once_and_no_other():
    assert set(KEYS) == keys_in_the_code(), "edge/model/advice.py needs a row for each; then run `make docs`"
    assert len(KEYS) == len(set(KEYS))


def test_a_new_key_would_be_noticed():
    source = 'self._report("fan", why); report(f"pump.{name}", None); faults["wide.wet"] = why'
    assert set(keys_in(source)) == {"fan", "pump.NAME", "wide.wet"}


def test_a_name_in_a_key_does_not_hide_its_advice():
    assert action_for("wide.lost@Hall.north") == action_for("wide.lost")
    assert action_for("notify.a@b.c") == action_for("notify.NAME") != action_for("notify.none")
    assert len(advised("worker.analysis@Hall", "x" * 5000)) <= 1000
