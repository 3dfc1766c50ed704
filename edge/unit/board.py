"""What tells this unit from another with the same name, as when boards are flashed from one image."""

import hashlib
import socket
from contextlib import suppress
from pathlib import Path

_PORTS = Path("/sys/class/net")


def board_id(state_dir: Path) -> str:
    """Nothing on the card would do, since an image copies it."""
    addresses = []
    for device in sorted(_PORTS.glob("*/device")):  # only real ports have one
        with suppress(OSError):
            addresses.append((device.parent / "address").read_text())
    facts = repr((addresses, socket.gethostname(), state_dir.absolute()))
    return hashlib.sha256(facts.encode()).hexdigest()[:6]
