"""Finding ONVIF cameras on the local network by WS-Discovery."""

import socket
import time
import uuid
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from edge.errors import FlamewatchError

_PROBE = """<?xml version="1.0" encoding="UTF-8"?>
<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"
 xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing"
 xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery" xmlns:dn="http://www.onvif.org/ver10/network/wsdl">
<s:Header><a:MessageID>urn:uuid:{id}</a:MessageID><a:To>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To>
<a:Action>http://schemas.xmlsoap.org/ws/2005/04/discovery/Probe</a:Action></s:Header>
<s:Body><d:Probe><d:Types>dn:NetworkVideoTransmitter</d:Types></d:Probe></s:Body></s:Envelope>"""
_NAME_SCOPE = "onvif://www.onvif.org/name/"


def discover(host: str, port: int, seconds: float) -> dict[str, str]:
    """The names of the cameras that answer a probe sent to that address, by the value for [ptz] port."""
    cameras: dict[str, str] = {}
    probe, deadline = _PROBE.format(id=uuid.uuid4()).encode(), time.monotonic() + seconds
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        try:
            for _ in range(2):  # datagrams get lost
                udp.sendto(probe, (host, port))
            while (left := deadline - time.monotonic()) > 0:
                udp.settimeout(left)
                answer, (sender, _) = udp.recvfrom(65535)
                cameras |= read_matches(answer, sender)
        except TimeoutError:
            pass
        except OSError as error:
            raise FlamewatchError(f"cannot probe {host}: {error.strerror}") from None
    return cameras


def read_matches(answer: bytes, sender: str) -> dict[str, str]:
    cameras = {}
    try:
        for match in ElementTree.fromstring(answer).iterfind(".//{*}ProbeMatch"):
            # Of the addresses that a camera lists, only the one it answered from is known to reach it.
            url = urlsplit(match.findtext("{*}XAddrs", "").split()[0])
            address = url._replace(netloc=f"{sender}:{url.port}" if url.port else sender).geturl()
            scopes = match.findtext("{*}Scopes", "").split()
            name = " ".join(unquote(s.removeprefix(_NAME_SCOPE)) for s in scopes if s.startswith(_NAME_SCOPE))
            cameras[address] = "".join(filter(str.isprintable, name))
    except (ElementTree.ParseError, LookupError, ValueError):
        pass  # anything on the network may answer
    return cameras
