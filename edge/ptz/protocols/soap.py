"""ONVIF's SOAP messages. Answers are read by name alone, since cameras order and qualify elements freely."""

import base64
import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple, TypeAlias
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

NAMESPACES = {
    "device": "http://www.onvif.org/ver10/device/wsdl",
    "media": "http://www.onvif.org/ver10/media/wsdl",
    "media2": "http://www.onvif.org/ver20/media/wsdl",
    "ptz": "http://www.onvif.org/ver20/ptz/wsdl",
}
_SCHEMA = "http://www.onvif.org/ver10/schema"
_ENVELOPE = "http://www.w3.org/2003/05/soap-envelope"
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss"
_SECURITY, _UTILITY = f"{_WSS}-wssecurity-secext-1.0.xsd", f"{_WSS}-wssecurity-utility-1.0.xsd"
_REFUSED_LOGIN = ("notauthorized", "unauthorized", "failedauthentication")

# Elements in the schema's order. A name that begins with a small letter is an attribute.
Content: TypeAlias = "Mapping[str, Content] | str | float | bool"


class UsernameToken(NamedTuple):
    username: str
    password: str
    nonce: bytes
    created: datetime  # UTC, by the camera's clock


class SoapFault(NamedTuple):
    reason: str
    refuses_login: bool


def request(
    service: str, operation: str, arguments: Mapping[str, Content], token: UsernameToken | None
) -> bytes:
    envelope = Element(f"{{{_ENVELOPE}}}Envelope")
    if token:
        _sign(SubElement(envelope, f"{{{_ENVELOPE}}}Header"), token)
    call = SubElement(SubElement(envelope, f"{{{_ENVELOPE}}}Body"), f"{{{NAMESPACES[service]}}}{operation}")
    _fill(call, arguments, NAMESPACES[service])
    return bytes(ElementTree.tostring(envelope, "utf-8", xml_declaration=True))


def read_answer(data: bytes) -> Element | SoapFault | None:
    """The answer's body with its namespaces dropped, or None if it is not SOAP."""
    try:
        envelope = ElementTree.fromstring(data.decode("utf-8-sig", "replace").strip())
    except ElementTree.ParseError:
        return None
    for element in envelope.iter():
        element.tag, element.text = element.tag.rpartition("}")[2], (element.text or "").strip()
    body = envelope.find("Body")
    if body is None or (fault := body.find("Fault")) is None:
        return body
    said = "".join("".join(fault.itertext()).lower().split())
    reason = fault.findtext("Reason/Text") or fault.findtext("faultstring") or "it gives no reason"
    return SoapFault(" ".join(reason.split())[:100], any(words in said for words in _REFUSED_LOGIN))


def _fill(element: Element, content: Mapping[str, Content], namespace: str) -> None:
    for name, value in content.items():
        if isinstance(value, Mapping):
            _fill(SubElement(element, f"{{{namespace}}}{name}"), value, _SCHEMA)
        elif name[0].islower():
            element.set(name, _text(value))
        else:
            SubElement(element, f"{{{namespace}}}{name}").text = _text(value)


def _text(value: str | float | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else f"{value:z.4f}"  # some cameras cannot read an exponent


def _sign(header: Element, token: UsernameToken) -> None:
    created = f"{token.created:%Y-%m-%dT%H:%M:%SZ}"
    digest = hashlib.sha1(token.nonce + (created + token.password).encode()).digest()
    signed = SubElement(SubElement(header, f"{{{_SECURITY}}}Security"), f"{{{_SECURITY}}}UsernameToken")
    SubElement(signed, f"{{{_SECURITY}}}Username").text = token.username
    for name, kind, value in (
        ("Password", {"Type": f"{_WSS}-username-token-profile-1.0#PasswordDigest"}, digest),
        ("Nonce", {"EncodingType": f"{_WSS}-soap-message-security-1.0#Base64Binary"}, token.nonce),
    ):
        SubElement(signed, f"{{{_SECURITY}}}{name}", kind).text = base64.b64encode(value).decode()
    SubElement(signed, f"{{{_UTILITY}}}Created").text = created


# The customary prefixes, for cameras that search the text instead of parsing it.
for _prefix, _uri in zip(
    ("tds", "trt", "tr2", "tptz", "tt", "s", "wsse", "wsu"),
    (*NAMESPACES.values(), _SCHEMA, _ENVELOPE, _SECURITY, _UTILITY),
    strict=True,
):
    ElementTree.register_namespace(_prefix, _uri)
