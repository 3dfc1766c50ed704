"""Faults, as the room should hear of them: once when they start, once when they are really over."""

from dataclasses import dataclass, replace

CLEAR_AFTER_S = 3.0
LONGEST_HOLD_S = 300.0
REDISCOVERY_S = 30.0
FLAP_MEMORY_S = 600.0  # a fault that returns within this is the same one, flapping


@dataclass(frozen=True, slots=True)
class Trouble:
    key: str
    message: str
    since: float
    count: int = 1  # how often the fault has come
    ended: float | None = None

    @property
    def hold(self) -> float:
        """How long the fault must stay away. Each return quadruples it, so flapping stays raised."""
        return float(min(CLEAR_AFTER_S * 4 ** min(self.count - 1, 8), LONGEST_HOLD_S))


class Troubles:
    def __init__(self) -> None:
        self.raised: dict[str, Trouble] = {}
        self._cleared: dict[str, Trouble] = {}

    def report(self, key: str, message: str | None, t: float) -> Trouble | None:
        """Take a fault's message, or None once it is over. Returns the trouble if it is news."""
        known = self.raised.get(key)
        if message is None:
            if known and known.ended is None:
                self.raised[key] = replace(known, ended=t)
            return None
        if known:
            count = known.count + (known.ended is not None)
            self.raised[key] = replace(known, message=message, count=count, ended=None)
            return None
        earlier = self._cleared.pop(key, None)
        self.raised[key] = Trouble(key, message, t, earlier.count + 1 if earlier else 1)
        return self.raised[key]

    def adopt(self, key: str, message: str, t: float) -> None:
        """Take over a trouble from before a restart. It clears unless the fault is soon found again."""
        self.raised[key] = Trouble(key, message, t, ended=t + REDISCOVERY_S)

    def clear(self, t: float) -> list[Trouble]:
        """Drop and return the troubles that have stayed away for long enough."""
        over = [trouble for trouble in self.raised.values() if _away(trouble, t) >= trouble.hold]
        for trouble in over:
            self._cleared[trouble.key] = self.raised.pop(trouble.key)
        self._cleared = {key: old for key, old in self._cleared.items() if _away(old, t) < FLAP_MEMORY_S}
        return over


def _away(trouble: Trouble, t: float) -> float:
    return 0.0 if trouble.ended is None else t - trouble.ended
