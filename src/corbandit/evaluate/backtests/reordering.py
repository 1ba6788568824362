"""The two usual rules for stock that keeps. Each tops the position up to a level."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.evaluate.backtests.history import History
from corbandit.evaluate.backtests.plain_rules import PlainRule, marked_up
from corbandit.model.requests import Requests
from corbandit.model.situations import Selection
from corbandit.policies.ordering.ladders import periods_covered

_MARKUP = 0.2


class _SmoothedRule(PlainRule):
    """A setting is the span of a moving mean and variance of sales, in periods, and a level."""

    def __init__(self, history: History, settings: Sequence[tuple[int, float]]) -> None:
        super().__init__(history, settings)
        self._spans, self._levels = np.array(settings).T[:, :, None]
        series = len(history.groups.names) + 1
        self._mean, self._variance = np.zeros((2, len(settings), series))
        self._seen = np.zeros(series)

    def learn(self, rows: slice, sales: Floats, sold_out: Any) -> None:
        series = self.series(rows)
        self._seen[series] += 1
        rate = np.maximum(2 / (self._spans + 1), 1 / self._seen[series])
        error = marked_up(sales, sold_out, _MARKUP) - self._mean[:, series]
        error = np.where(sold_out, np.maximum(error, 0), error)  # an empty shelf is no bad news
        self._mean[:, series] += rate * error
        self._variance[:, series] = (1 - rate) * (self._variance[:, series] + rate * error**2)

    def _periods_at_risk(self, requests: Requests) -> Ints:
        """From now until the delivery after this order's."""
        covers = periods_covered(requests, self.history.period_days == 1)
        return np.asarray(requests.terms["lead_time"] + covers)


class WeeksOfCover(_SmoothedRule):
    name = "weeks-of-cover"

    @staticmethod
    def tried(history: History) -> list[tuple[int, float]]:
        """The level is the cover, as a multiple of the periods at risk."""
        return list(product(_spans(history), np.geomspace(0.7, 3.5, 16).round(2).tolist()))

    def wanted(self, rows: Selection, requests: Requests) -> Floats:
        mean = self._mean[:, self.series(rows)]
        return np.asarray(self._levels * self._periods_at_risk(requests) * mean)

    def describe(self) -> str:
        span, cover = self.settings[0]
        return (
            f"it keeps {cover:g} times what would sell until the delivery after next, at the mean "
            f"of about {span} periods"
        )


class OrderUpTo(_SmoothedRule):
    name = "order-up-to"

    @staticmethod
    def tried(history: History) -> list[tuple[int, float]]:
        """The level is the safety stock, in standard deviations."""
        return list(product(_spans(history), (np.arange(-2, 13) / 4).tolist()))

    def wanted(self, rows: Selection, requests: Requests) -> Floats:
        series, periods = self.series(rows), self._periods_at_risk(requests)
        safety = self._levels * np.sqrt(periods * self._variance[:, series])
        return np.asarray(periods * self._mean[:, series] + safety)

    def describe(self) -> str:
        span, safety = self.settings[0]
        return (
            f"its safety stock is {safety:g} standard deviations, and it follows the mean of about "
            f"{span} periods"
        )


def _spans(history: History) -> tuple[int, ...]:
    return (7, 14, 28, 91) if history.period_days == 1 else (4, 8, 13, 26)
