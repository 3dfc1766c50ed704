"""A recorder's files: finding them, and when each began."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from edge.capture.source import is_url
from edge.capture.video import videos_in

_MOMENT = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ T]?(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)(?!\d)(Z?)"
)


def without_folders(sources: Iterable[str]) -> list[str]:
    """Each folder makes way for the videos in and below it."""
    return [
        str(path)
        for source in sources
        for path in (
            videos_in(Path(source)) if source and not is_url(source) and Path(source).is_dir() else [source]
        )
    ]


def began(source: str) -> datetime | None:
    """From its name, as a file's own dates are those of its export. Local time, unless it ends in Z."""
    if found := _MOMENT.search(Path(source).name):
        with suppress(ValueError):
            return datetime.fromisoformat("{}{}{}T{}{}{}{}".format(*found.groups())).astimezone()
    return None
