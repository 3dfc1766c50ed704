"""Text with {{fields}} of an event in it, each escaped for the place where it stands."""

import base64
import json
import re
import string
import uuid
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias
from urllib.parse import quote
from xml.etree.ElementTree import ParseError, fromstring
from xml.sax.saxutils import escape

from edge.model.events import Event
from edge.model.wording import one_line, place_of

Values: TypeAlias = Callable[[str], Any]  # a field's value, by name
Fill: TypeAlias = Callable[[str, Values], str]

FIELDS = (
    "id", "uuid", "type", "time", "unit", "camera", "camera_id", "zone", "place", "summary", "by",
    "incident", "confidence", "bearing", "distance", "latitude", "longitude", "key", "message", "until",
)  # fmt: skip
PICTURES = {"wide_picture": "wide", "zoom_picture": "zoom"}

_FIELD = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
_HALF_BRACED = re.compile(rf"(?<!\{{)\{{({'|'.join((*FIELDS, *PICTURES))})\}}")
_JSON_STRING_OR_FIELD = re.compile(rf'"(?:[^"\\]|\\.)*"|{_FIELD.pattern}')
_HEADER_SAFE = " " + string.punctuation.replace("%", "")
_AWKWARD = "--a b"  # breaks any place that no escape could make safe, such as a tag's name or a comment


def values_of(event: Event, camera_ids: Mapping[str, str], with_pictures: bool) -> Values:
    """A field that the event lacks is None. A picture is encoded only if it is asked for."""
    first_id = next(iter(camera_ids.values()), None)
    fields = event.to_json() | {
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, event.id)),
        "place": place_of(event),
        "camera_id": camera_ids.get(event.camera or "", first_id),
    }

    def value(name: str) -> Any:
        if name not in PICTURES:
            return fields.get(name)
        picture = event.pictures.get(PICTURES[name]) if with_pictures else None
        return base64.b64encode(picture).decode() if picture else None

    return value


def fields_in(template: str) -> set[str]:
    return set(_FIELD.findall(template))


def check_fields(template: str, known: tuple[str, ...] = FIELDS) -> None:
    """Raises ValueError, which never quotes the template: that may hold a token."""
    if fields_in(template) - set(known) or "{{" in _FIELD.sub("", template):
        raise ValueError(f"has a {{{{field}}}} that is none of {', '.join(known)}")
    if half := _HALF_BRACED.search(_FIELD.sub("", template)):
        raise ValueError(f"a field takes two braces, as in {{{{{half[1]}}}}}")


def check_body(template: str, content_type: str) -> None:
    fill = fill_for(content_type)
    try:
        if fill is fill_json:
            json.loads(fill(template, lambda _: _AWKWARD))
        elif fill is fill_xml:
            fromstring(fill(template, lambda _: _AWKWARD).strip())
    except (ValueError, ParseError) as error:
        hint = ". For another format, give a Content-Type in headers" if fill is fill_json else ""
        raise ValueError(f"body is not valid {content_type}: {error}{hint}") from None
    if fill is fill_xml and any(map(fields_in, re.findall(r"(?s)<!\[CDATA\[.*?]]>|<\?.*?\?>", template))):
        raise ValueError("body has a field within CDATA or <? ?>. Put it in plain text, where it is escaped")


def fill_for(content_type: str) -> Fill:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type.endswith(("/json", "+json")):
        return fill_json
    if media_type.endswith(("/xml", "+xml")):
        return fill_xml
    if media_type == "application/x-www-form-urlencoded":
        return fill_url
    if media_type == "text/plain":
        return fill_text
    raise ValueError(
        "a body's Content-Type must be JSON, XML, application/x-www-form-urlencoded or text/plain"
    )


def fill_json(template: str, values: Values) -> str:
    """Within quotes a field is part of the text. Outside them it is a whole value: text, a number or null."""

    def fill(match: re.Match[str]) -> str:
        if match[1] is not None:
            return json.dumps(values(match[1]))
        return _filled(match[0], values, lambda text: json.dumps(text)[1:-1])

    return _JSON_STRING_OR_FIELD.sub(fill, template)


def fill_xml(template: str, values: Values) -> str:
    def escaped(text: str) -> str:
        text = escape(one_line(text), {'"': "&quot;", "'": "&apos;"})
        return text.encode("ascii", "xmlcharrefreplace").decode()  # right in whatever encoding is declared

    return _filled(template, values, escaped)


def fill_url(template: str, values: Values) -> str:
    def escaped(text: str) -> str:  # a bare ".." would climb the path
        return quote(text, safe="") if text.strip(".") else "%2E" * len(text)

    return _filled(template, values, escaped)


def fill_header(template: str, values: Values) -> str:
    return _filled(template, values, lambda text: quote(text, safe=_HEADER_SAFE)).strip()


def fill_text(template: str, values: Values) -> str:
    return _filled(template, values, one_line)


def _filled(template: str, values: Values, escaped: Callable[[str], str]) -> str:
    return _FIELD.sub(lambda field: "" if (v := values(field[1])) is None else escaped(str(v)), template)
