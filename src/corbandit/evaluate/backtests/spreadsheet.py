"""The rule that a careful shopkeeper keeps in a spreadsheet."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.evaluate.backtests.history import History
from corbandit.evaluate.backtests.plain_rules import PlainRule, marked_up
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Selection

_ANY_DAY = 7  # beside the weekdays, for one that hasn't been seen yet


class Spreadsheet(PlainRule):
    """Stock the critical quantile of the same weekday's recent sales."""

    name = "spreadsheet"

    def __init__(self, history: History, settings: Sequence[tuple[int, float]]) -> None:
        super().__init__(history, settings)
        lists = 8 * (len(history.groups.names) + 1)
        self._markups = np.array([[markup] for _, markup in settings])
        spans = np.array([weeks for weeks, _ in settings])
        self._alike = [np.flatnonzero(spans == weeks) for weeks in np.unique(spans)]
        self._recent = [np.full((lists, len(of), spans[of[0]]), np.inf) for of in self._alike]
        self._seen = np.zeros(lists, dtype=np.int64)

    @staticmethod
    def tried(history: History) -> list[tuple[int, float]]:
        """How many weeks it looks back on, and what it adds to a day that sold out."""
        return list(product((6, 12, 26), (0.1, 0.2, 0.4)))

    def wanted(self, rows: Selection, requests: Requests) -> Floats:
        own, general = self._lists(rows)
        lists = np.where(self._seen[own] > 0, own, general)
        seen, share, each = self._seen[lists], _critical_share(requests), np.arange(len(lists))
        wanted = np.empty((len(self.settings), len(lists)))
        for settings, recent in zip(self._alike, self._recent, strict=True):
            ordered, last = recent.take(lists, axis=0), np.clip(seen, 1, recent.shape[2]) - 1
            ordered.sort()
            ordered[seen == 0] = 0
            place = share * last  # as in a spreadsheet's PERCENTILE
            below = place.astype(np.int64)
            low, high = ordered[each, :, below].T, ordered[each, :, np.minimum(below + 1, last)].T
            wanted[settings] = low + (place - below) * (high - low)
        return wanted

    def learn(self, rows: slice, sales: Floats, sold_out: Any) -> None:
        guesses = marked_up(sales, sold_out, self._markups)
        for lists in self._lists(rows):
            seen = self._seen[lists]
            for settings, recent in zip(self._alike, self._recent, strict=True):
                recent[lists, :, seen % recent.shape[2]] = guesses[settings].T
            self._seen[lists] = seen + 1

    def describe(self) -> str:
        weeks, markup = self.settings[0]
        return (
            f"it looks at the same weekday's last {weeks} sales, and adds {markup:.0%} to a day "
            "that sold out"
        )

    def _lists(self, rows: Selection) -> tuple[Ints, Ints]:
        return 8 * self.series(rows) + self._weekdays(rows), 8 * self.series(rows) + _ANY_DAY

    def _weekdays(self, rows: Selection) -> Ints:
        """With no dates, a column called weekday says, or else the periods are days."""
        situations = self.history.requests.situations
        for name, column in situations.context.items() if np.isnan(situations.days[0]) else ():
            if name.casefold() == "weekday" and isinstance(column, Categories):
                return column.codes[rows] % 7
        return self.history.periods[rows] % (7 if self.history.period_days == 1 else 1)


def _critical_share(requests: Requests) -> Floats:
    """The share of days on which the best quantity covers the demand."""
    terms = requests.terms
    too_few = np.maximum(terms["price"] - terms["cost"], 0)
    either = too_few + np.maximum(terms["cost"] - terms["salvage"], 0)
    share = too_few / np.where(either > 0, either, 1)
    return np.where(terms["service_level"] > 0, terms["service_level"], share)
