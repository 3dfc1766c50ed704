"""What lies between an RTSP server and one viewer: a login of its own, and ways to lose video."""

import hashlib
import random
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass

_KEY_FRAME, _FRAGMENT, _AGGREGATE = 5, 28, 24  # types of H.264 unit


@dataclass(frozen=True)
class VideoFaults:
    """Those of a connection are the ones that were set when it was made."""

    loss: float = 0.0  # the share of packets
    silent_s: float = 0.0  # after the handshake
    no_key_frame_s: float = 0.0  # H.264 only


class Downlink:
    """Takes the server's bytes, cut anywhere, and gives the messages that reach the viewer."""

    def __init__(self, faults: VideoFaults) -> None:
        self._faults = faults
        self._random = random.Random(0)
        self._pending = b""

    def carry(self, data: bytes, age: float) -> bytes:
        self._pending += data
        return b"".join(each for each in self._messages() if each[:2] != b"$\0" or self._arrives(each, age))

    def _messages(self) -> Iterator[bytes]:
        while 0 < (length := _length(self._pending)) <= len(self._pending):
            message, self._pending = self._pending[:length], self._pending[length:]
            yield message

    def _arrives(self, message: bytes, age: float) -> bool:
        unit = message[16:]  # after the interleaving's header and RTP's
        kind = unit[0] & 31
        key = kind in (_KEY_FRAME, _AGGREGATE) or (kind == _FRAGMENT and unit[1] & 31 == _KEY_FRAME)
        if age < self._faults.silent_s or (key and age < self._faults.no_key_frame_s):
            return False
        return self._random.random() >= self._faults.loss


def _length(data: bytes) -> int:
    """Of the first message, or 0 while that cannot be told."""
    if data.startswith(b"$"):
        return 4 + int.from_bytes(data[2:4]) if len(data) >= 4 else 0
    head, ended, _ = data.partition(b"\r\n\r\n")
    body = re.search(rb"(?i)content-length: *(\d+)", head)
    return len(head) + 4 + (int(body[1]) if body else 0) if ended else 0


class DigestLogin:
    """RFC 7616 without qop, as cameras use it. MediaMTX itself offers only MD5."""

    def __init__(self, login: tuple[str, str], algorithm: str) -> None:
        self._login, self._algorithm = login, algorithm
        self._nonce = secrets.token_hex(8)

    def refusal(self, request: bytes) -> bytes | None:
        """The reply to a request that lacks the right login."""
        text = request.decode("latin-1")
        sequence = re.search(r"(?i)cseq: *(\d+)", text)
        if not sequence or text.startswith("$"):
            return None
        fields = dict(re.findall(r'(\w+)="([^"]*)"', text))
        user, password = self._login
        secret, asked = (
            self._hash(user, "camera", password),
            self._hash(text.split()[0], fields.get("uri", "")),
        )
        if fields.get("response") == self._hash(secret, self._nonce, asked):
            return None
        challenge = f'Digest realm="camera", nonce="{self._nonce}", algorithm="{self._algorithm}"'
        headers = f"CSeq: {sequence[1]}\r\nWWW-Authenticate: {challenge}\r\n"
        return f"RTSP/1.0 401 Unauthorized\r\n{headers}\r\n".encode()

    def _hash(self, *parts: str) -> str:
        return hashlib.new(self._algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()
