"""A change that only an untried offer would show, such as buyers coming to pay more.

Each knot of each series has the odds that its offer has become more successful unnoticed. They grow
with time, and only results at that knot bring them down (Shiryaev, 1963). So doubt gathers where
nothing is tried, and one lucky try calls for the next.
"""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.regression.hierarchy import with_room

LIFTS = np.array([1.0, 2.5])  # in the log-odds of success

_HAZARD = 0.005  # the chance in a period, shared among the knots and the lifts
_LIKELY, _LINGERING = 1.0, 0.3  # odds: at which a change is believed, and what is then left


class UnnoticedLifts:
    def __init__(self, knots: int) -> None:
        self._odds = np.zeros((1, knots, len(LIFTS)))
        self._hazard = _HAZARD / self._odds.size

    def odds(self, series: Ints, periods: Floats) -> Floats:
        """Rows x knots x lifts, so far ahead."""
        known = self._odds[np.where(series < len(self._odds), series, 0)]
        return np.minimum(known + self._hazard * periods[:, None, None], _LIKELY)

    def wait(self, size: int, periods: float) -> None:
        self._odds = with_room(self._odds, size)
        self._odds[1:size] = np.minimum(self._odds[1:size] + self._hazard * periods, _LIKELY)

    def judge(self, series: Ints, knots: Ints, log_ratios: Floats) -> Ints:
        """Weigh some cells' results. Returns the series whose curves have probably changed."""
        self._odds = with_room(self._odds, int(series.max()) + 1)
        logs = np.zeros(self._odds.shape)
        np.add.at(logs, (series, knots), log_ratios)
        self._odds *= np.exp(np.minimum(logs, 50))
        is_likely = self._odds > _LIKELY
        self._odds[is_likely] = _LINGERING
        return np.flatnonzero(is_likely.any(axis=(1, 2)))
