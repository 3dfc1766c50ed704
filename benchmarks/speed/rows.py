"""One line of the benchmark's table."""

from typing import NamedTuple

HEAD = "| what | measured | target | from |\n|---|---|---|---|"


class Row(NamedTuple):
    what: str
    value: float
    detail: str
    target: str = ""
    met: bool = True

    @classmethod
    def at_least(cls, what, value, target, detail):
        return cls(what, value, detail, f"≥ {target}", value >= target)

    @classmethod
    def at_most(cls, what, value, target, detail):
        return (
            cls(what, value, detail, f"≤ {target}", value <= target) if target else cls(what, value, detail)
        )

    def __str__(self):
        value = f"{self.value:.{0 if self.value >= 20 else 1 if self.value >= 5 else 2}f}"
        return f"| {self.what} | {value} | {self.target}{'' if self.met else ' **missed**'} | {self.detail} |"
