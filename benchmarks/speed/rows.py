"""One line of the benchmark's table."""

from typing import NamedTuple

HEAD = "| what | measured | from |\n|---|---|---|"


class Row(NamedTuple):
    what: str
    value: float
    detail: str = ""

    def __str__(self):
        digits = 0 if self.value >= 20 else 1 if self.value >= 5 else 2
        return f"| {self.what} | {self.value:.{digits}f} | {self.detail} |"
