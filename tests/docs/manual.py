"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))
}
_FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")


def blocks(language):
    return [body for text in PAGES.values() for name, body in _FENCE.findall(text) if name == language]


def prose(text):
    return _FENCE.sub("", text)


def shell_text():
    """Each line of a shell block, and each span of code in the prose."""
    spans = [span for text in PAGES.values() for span in re.findall(r"`([^`]+)`", prose(text))]
    lines = [line for block in blocks("") for line in block.splitlines()]
    return sorted({" ".join(each.split()) for each in (*spans, *lines)})
