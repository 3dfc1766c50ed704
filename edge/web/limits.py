"""Limits on how often something may be tried. Pure."""

from collections.abc import Hashable

_MOST_KEYS = 10_000


class Allowance:
    """Each key has `burst` turns, and earns one back every `every` seconds."""

    def __init__(self, burst: int, every: float) -> None:
        self._burst = burst
        self._every = every
        self._full_at: dict[Hashable, float] = {}  # least recently used first

    def take(self, key: Hashable, t: float) -> float:
        """Use a turn and give 0, or give the seconds until there is one."""
        full_at = max(self._full_at.pop(key, t), t)
        wait = max(full_at - t - (self._burst - 1) * self._every, 0.0)
        self._full_at[key] = full_at if wait else full_at + self._every
        if len(self._full_at) > _MOST_KEYS:
            del self._full_at[next(iter(self._full_at))]
        return wait

    def give_back(self, key: Hashable) -> None:
        if key in self._full_at:
            self._full_at[key] -= self._every


class Guesses:
    """Wrong passwords, by address and by name. Strangers cannot lock a user out of their usual desk."""

    def __init__(self) -> None:
        self._by_address = Allowance(5, 30.0)
        self._by_name = Allowance(20, 30.0)
        self._usual: set[tuple[str, str]] = set()

    def attempt(self, address: str, name: str, t: float) -> float:
        """Counts as wrong until it proves `right`. Gives the seconds to wait, or 0 to go ahead."""
        wait = self._by_address.take(address, t)
        return wait if wait or (address, name) in self._usual else self._by_name.take(name, t)

    def right(self, address: str, name: str) -> None:
        self._by_address.give_back(address)
        if (address, name) not in self._usual:
            self._by_name.give_back(name)
            self._usual.add((address, name))
