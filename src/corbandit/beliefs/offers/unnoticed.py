"""Doubt about offers that aren't being tried, such as whether buyers have come to pay more.

Each knot of each series has the odds that its offer succeeds more often than the regression says.
They grow with time, and only results at that knot bring them down (Shiryaev, 1963). So doubt
gathers where nothing is tried, and one lucky try calls for the next.
"""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.regression.hierarchy import with_room

LIFTS = np.array([1.0, 2.0, 4.0, 8.0])  # in the log-odds of success

_FIRST = 0.02  # the odds before any result
_HAZARD = 0.005  # what a period adds, shared among the knots
_MOST_UNTRIED = 0.1  # the odds that time alone can bring
_BELIEVED = 3.0


class UnnoticedLifts:
    def __init__(self, knots: int) -> None:
        self._odds = np.full((1, knots, len(LIFTS)), _FIRST)  # by series, as the period opened
        self._logs = np.zeros(self._odds.shape)  # of the period's likelihood ratios

    def odds(self, series: Ints, periods: Floats | None = None) -> Floats:
        """Rows x knots x lifts, now or so far ahead."""
        odds = self._odds[series] * np.exp(self._logs[series])
        return odds if periods is None else _aged(odds, periods[:, None, None])

    def wait(self, periods: float) -> None:
        self._odds[1:] = _aged(self._odds[1:], periods)

    def weigh(self, size: int, series: Ints, knots: Ints, log_ratios: Floats) -> None:
        """Take in all of the period's cells so far, for a hierarchy of so many series."""
        self._odds = with_room(self._odds, size)
        logs = np.zeros(self._odds.shape)
        np.add.at(logs, (series, knots), log_ratios)
        self._logs = np.minimum(logs, 50)

    def close(self) -> Ints:
        """End the period. Returns the series whose curves have probably changed."""
        self._odds *= np.exp(self._logs)
        self._logs[:] = 0
        is_believed = self._odds > _BELIEVED
        self._odds[is_believed] = _MOST_UNTRIED
        return np.flatnonzero(is_believed.any(axis=(1, 2)))


def _aged(odds: Floats, periods: Floats | float) -> Floats:
    grown = odds + _HAZARD / odds.shape[1] * periods
    return np.asarray(np.maximum(odds, np.minimum(grown, _MOST_UNTRIED)))
