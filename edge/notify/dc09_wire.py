"""SIA DC-09 frames: bytes in, bytes out."""

import re
import secrets
import string
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

TIME = "%H:%M:%S,%m-%d-%Y"
MAX_FRAME = 4096
_MAX_TEXT = 300  # doubled by encryption, and still within the kilobyte that some receivers read
_PLAIN = " " + "".join(set(string.punctuation) - set('[]|"%'))
_FRAME = re.compile(
    rb"\n?(?P<crc>[0-9A-F]{4})(?P<length>[0-9A-F]{4})(?P<body>.*)\r", re.DOTALL | re.IGNORECASE
)
_REPLY = re.compile(r'"(\*?)(ACK|NAK|DUH)"(\d{4})[^#\[]*(?:#(\w+))?\[(.*)', re.DOTALL)
_STAMP = re.compile(r"\]_(\d\d:\d\d:\d\d,\d\d-\d\d-\d{4})$")


@dataclass(frozen=True, slots=True)
class Dc09Reply:
    kind: str  # ACK, NAK or DUH
    sequence: int
    account: str | None
    encrypted: bool
    time: datetime | None


def crc(body: bytes) -> int:
    """CRC-16/ARC."""
    value = 0
    for byte in body:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ (0xA001 if value & 1 else 0)
    return value


def text_block(text: str) -> str:
    """What the frame reserves, and all beyond ASCII, is percent-encoded UTF-8. A long text is cut short."""
    block = ""
    for character in text:
        escaped = quote(character, safe=_PLAIN)
        if len(block) + len(escaped) > _MAX_TEXT:
            break
        block += escaped
    return f"[I{block}]"


def encode(
    token: str,
    sequence: int,
    address: str,
    data: str,
    extras: str,
    now: datetime,
    key: bytes | None = None,
    filler: str | None = None,
) -> bytes:
    """`address` is like R0L0#1234. Padding is random unless a `filler` is given."""
    content = f"{data}]{extras}_{now:{TIME}}"
    if key:
        content = f"|{content}" if data else content
        count = 16 + -len(content) % 16
        padding = "".join(secrets.choice(filler or string.ascii_letters) for _ in range(count))
        encryptor = _cipher(key).encryptor()
        content = (encryptor.update((padding + content).encode("ascii")) + encryptor.finalize()).hex().upper()
    body = f'"{"*" if key else ""}{token}"{sequence:04}{address}[{content}'.encode("ascii")
    return b"\n%04X%04X%b\r" % (crc(body), len(body), body)


def decode(frame: bytes, key: bytes | None) -> Dc09Reply:
    """Raises ValueError with what is wrong."""
    framed = _FRAME.fullmatch(frame)
    if not framed:
        raise ValueError("it is not a DC-09 frame")
    body = framed["body"]
    if (int(framed["crc"], 16), int(framed["length"], 16)) != (crc(body), len(body)):
        raise ValueError("its checksum is wrong")
    reply = _REPLY.fullmatch(body.decode("latin-1"))
    if not reply:
        raise ValueError("it is no ACK, NAK or DUH")
    star, kind, sequence, account, content = reply.groups()
    if star:
        if not key or not re.fullmatch(r"([0-9A-Fa-f]{32})+", content):
            raise ValueError("it cannot be decrypted")
        content = _cipher(key).decryptor().update(bytes.fromhex(content)).decode("latin-1")
    stamp = _STAMP.search(content)
    if star and not stamp:
        raise ValueError("it is encrypted with another key")
    time = datetime.strptime(stamp[1], TIME).replace(tzinfo=UTC) if stamp else None
    return Dc09Reply(kind, int(sequence), account, bool(star), time)


def _cipher(key: bytes) -> Cipher[modes.CBC]:
    return Cipher(algorithms.AES(key), modes.CBC(bytes(16)))  # the standard's zero IV; the padding is random
