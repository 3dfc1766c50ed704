"""Faults, as the room should hear of them: when they start or change, and when they are really over."""

import re
from dataclasses import dataclass

CLEAR_AFTER_S = 3.0
LONGEST_HOLD_S = 300.0
REDISCOVERY_S = 30.0
FLAP_MEMORY_S = 600.0  # a fault that returns within this is the same one, flapping
# Each telling rings a phone, so a message that keeps changing is told ever less often.
RETELL_AFTER_S = 2.0
RETELL_FIGURES_AFTER_S = 900.0
LONGEST_RETELL_S = 3600.0


@dataclass(slots=True)
class Trouble:
    key: str
    message: str
    count: int = 1  # how often the fault has come
    ended: float | None = None
    told: str | None = None
    told_at: float = 0.0
    tellings: int = 0

    def away(self, t: float) -> float:
        return 0.0 if self.ended is None else t - self.ended

    def is_over(self, t: float) -> bool:
        """Each return quadruples how long the fault must stay away, so flapping stays raised."""
        return self.away(t) >= min(CLEAR_AFTER_S * 4.0 ** min(self.count - 1, 8), LONGEST_HOLD_S)

    def is_news(self, t: float) -> bool:
        if self.told in (None, self.message):
            return self.told is None
        patience = min(RETELL_AFTER_S * 4.0 ** min(self.tellings - 1, 8), LONGEST_RETELL_S)
        if _words(self.message) == _words(self.told or ""):
            patience = max(patience, RETELL_FIGURES_AFTER_S)
        return t - self.told_at >= patience


class Troubles:
    def __init__(self) -> None:
        self.raised: dict[str, Trouble] = {}
        self._cleared: dict[str, Trouble] = {}

    def report(self, key: str, message: str | None, t: float) -> None:
        """Take a fault's message, or None once it is over."""
        known = self.raised.get(key)
        if message is None:
            if known and known.ended is None:
                known.ended = t
        elif known:
            known.count += known.ended is not None and known.ended <= t
            known.message, known.ended = message, None
        else:
            earlier = self._cleared.pop(key, None)
            self.raised[key] = Trouble(key, message, earlier.count + 1 if earlier else 1)

    def adopt(self, key: str, message: str, t: float) -> None:
        """Take over a trouble from before a restart. It clears unless the fault is soon found again."""
        self.raised.setdefault(key, Trouble(key, message, 1, t + REDISCOVERY_S, message, t, 1))

    def news(self, t: float) -> list[Trouble]:
        """Those to be told now, as new or as changed."""
        news = [trouble for trouble in self.raised.values() if trouble.is_news(t)]
        for trouble in news:
            trouble.told, trouble.told_at, trouble.tellings = trouble.message, t, trouble.tellings + 1
        return news

    def clear(self, t: float) -> list[Trouble]:
        """Drop and return the troubles that have stayed away for long enough."""
        over = [trouble for trouble in self.raised.values() if trouble.is_over(t)]
        for trouble in over:
            self._cleared[trouble.key] = self.raised.pop(trouble.key)
        self._cleared = {key: old for key, old in self._cleared.items() if old.away(t) < FLAP_MEMORY_S}
        return over


def _words(message: str) -> str:
    return re.sub(r"[\d.]+", "", message)
