"""What systemd expects of a service: notifications on its socket, and log lines that suit the journal."""

import contextlib
import logging
import logging.handlers
import os
import queue
import socket
import sys
from collections.abc import Iterator

_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


def notify(message: str) -> None:
    """Does nothing outside systemd, and never blocks or fails."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.setblocking(False)
            link.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)


class _JournalFormatter(logging.Formatter):
    """The journal adds the time itself, and reads each line's priority from a prefix."""

    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITIES.get(record.levelno, 7)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


@contextlib.contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Lines are written by a thread of their own, so that a stalled journal cannot hold up an alarm."""
    output = logging.StreamHandler(sys.stderr)
    plain = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S")
    output.setFormatter(_JournalFormatter() if "JOURNAL_STREAM" in os.environ else plain)
    lines: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    # Libraries stay at WARNING: below it they log URLs, which may hold secrets.
    logging.basicConfig(
        level=logging.WARNING,
        format="%(message)s",
        handlers=[logging.handlers.QueueHandler(lines)],
        force=True,
    )
    logging.getLogger("edge").setLevel(logging.INFO)
    writer = logging.handlers.QueueListener(lines, output)
    writer.start()
    try:
        yield
    finally:
        writer.stop()
