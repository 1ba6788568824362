"""Choices made ahead for a request that keeps coming, as a busy experiment keeps its allocation."""

import math
from collections import Counter
from collections.abc import Callable, Hashable

from corbandit.live.inquiries import Inquiry

_GROWTH = 0.04  # of a request's choices so far: how many are made at once, and results they outlast
_MOST_AHEAD = 500
_MOST_REQUESTS = 1024


class Lookahead:
    def __init__(self) -> None:
        self._served = Counter[Hashable]()
        self._ahead: dict[Hashable, tuple[int, list[float]]] = {}  # until how many results
        self.results = 0

    def take(self, inquiry: Inquiry, choose: Callable[[int], list[float]]) -> float:
        available, context, group, time, terms = inquiry
        key = available, context, group, time and math.floor(time.day), *terms.items()
        until, arms = self._ahead.get(key, (0, []))
        if not arms or self.results >= until:
            if len(self._served) >= _MOST_REQUESTS:
                self.forget()
            count = max(min(int(_GROWTH * min(self._served[key], self.results)), _MOST_AHEAD), 1)
            self._ahead[key] = self.results + count, (arms := choose(count))
        self._served[key] += 1
        return arms.pop()

    def forget(self) -> None:
        self._served.clear()
        self._ahead.clear()
