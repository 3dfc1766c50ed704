"""Telling a wrong password from a kind of login that FFmpeg cannot answer."""

import re
import socket
import ssl
from contextlib import ExitStack
from urllib.parse import urlsplit

import av

_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
_TIMEOUT_S = 2.0
_LONGEST_REPLY = 8192
_DIGEST = re.compile(r"^www-authenticate: *digest (.*)", re.IGNORECASE | re.MULTILINE)
_ALGORITHM = re.compile(r'\balgorithm *= *"?([\w-]{1,20})', re.IGNORECASE)
_KNOWS_SHA = av.library_versions["libavformat"] >= (63,)  # FFmpeg 9, which av 19 brings


def explain_refusal(url: str) -> str:
    algorithm = None if _KNOWS_SHA else _digest_algorithm(url)
    if algorithm and algorithm.startswith("SHA"):
        return (
            f"the camera asks for a {algorithm} login, which needs Python 3.12 or later; "
            "install Flamewatch on that, or set the camera's digest algorithm to MD5 alone"
        )
    return "the login was refused; check the user name and password"


def _digest_algorithm(url: str) -> str | None:
    """That of the last challenge, which is the one that FFmpeg answers."""
    try:
        challenges = _DIGEST.findall(_ask_without_login(url))
    except (OSError, ValueError, KeyError):
        return None
    found = _ALGORITHM.search(challenges[-1]) if challenges else None
    return found[1].upper() if found else None


def _ask_without_login(url: str) -> str:
    """The start of the reply. With no password in the request, it cannot count towards a lock-out."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    target = parts._replace(scheme="", netloc="").geturl() or "/"
    if parts.scheme.startswith("rtsp"):
        request = f"DESCRIBE {parts.scheme}://{host}{target} RTSP/1.0\r\nCSeq: 1\r\n\r\n"
    else:
        request = f"GET {target} HTTP/1.0\r\nHost: {host}\r\n\r\n"
    with ExitStack() as stack:
        address = parts.hostname, parts.port or _PORTS[parts.scheme]
        link = stack.enter_context(socket.create_connection(address, _TIMEOUT_S))
        if parts.scheme.endswith("s"):
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # as for its video
            link = stack.enter_context(context.wrap_socket(link))
        link.sendall(request.encode())
        return link.recv(_LONGEST_REPLY).decode("latin-1")
