"""The checklist's lines, and how a running unit's troubles overrule them."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from edge.model.advice import advised
from edge.model.trouble import DEFAULT_CAMERA

# The line on which a trouble shows, and then any others that it puts in doubt. The first match counts.
_LINES = {
    r"wide\.(lost|damaged|slow|unusable)|worker\.(capture|analysis)": (
        "wide camera{camera}",
        "wide picture{camera}",
        "coverage{camera}",
    ),
    r"wide\..*": ("wide picture{camera}", "coverage{camera}"),
    r"areas\..*": ("masks{camera}", "coverage{camera}"),
    r"zoom\.(lost|damaged)|worker\.zoom capture": ("zoom camera", "zoom picture"),
    r"zoom\..*": ("zoom picture",),
    r"ptz\.(calibration|drift)": ("calibration{camera}",),
    r"ptz\..*|worker\.ptz": ("head",),
    r"notify\.none": ("channels",),
    r"analysis\..*": ("CPU headroom",),
    r"store\..*|thermal\.log|worker\.store": ("disk",),
    r"thermal\..*": ("temperature",),
    r"config.*": ("settings",),
}


class Grade(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAIL = "FAIL"


class Finding(NamedTuple):
    name: str
    grade: Grade
    text: str


def passed(name: str, fact: str) -> Finding:
    return Finding(name, Grade.OK, fact)


def noted(key: str, name: str, fact: str) -> Finding:
    return Finding(name, Grade.NOTE, advised(key, fact))


def failed(key: str, name: str, fact: str) -> Finding:
    return Finding(name, Grade.FAIL, advised(key, fact))


def in_doubt(line: Finding, failure: str) -> Finding:
    doubted = Finding(line.name, Grade.NOTE, f"{line.text}. In doubt until {failure} passes")
    return doubted if line.grade is Grade.OK else line


def named(what: str, camera: str) -> str:
    return what if camera in (DEFAULT_CAMERA, "") else f"{what} {camera!r}"


def lines_of(key: str) -> list[str]:
    """A trouble that no line is about gets one of its own."""
    if channel := key != "notify.none" and re.fullmatch(r"(?s)(?:notify\.|worker\.notify )(.*)", key):
        return [f"channel {channel[1]}"]
    kind, _, camera = key.partition("@")
    lines = next((lines for pattern, lines in _LINES.items() if re.fullmatch(pattern, kind)), ())
    return [line.format(camera=named("", camera)) for line in lines] or [key]


def against(
    findings: Sequence[Finding], troubles: Mapping[str, str], grade: Grade = Grade.FAIL
) -> list[Finding]:
    """Every trouble gives a line that grade, and no line that it bears on stays OK."""
    lines = {each.name: each for each in findings}
    for key, message in troubles.items():
        name = lines_of(key)[0]
        line = lines.get(name)
        if not line or line.grade not in (grade, Grade.FAIL):
            lines[name] = Finding(name, grade, message)
        elif message.rpartition(". ")[2] not in line.text:  # the same advice, so the same fault
            lines[name] = line._replace(text=f"{line.text}. {message}")
    for name, *doubted in map(lines_of, troubles):
        lines |= {each: in_doubt(lines[each], name) for each in doubted if each in lines}
    return list(lines.values())
