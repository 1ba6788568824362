"""What each series has charged, and which of its prices were probably mistyped."""

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.regression.hierarchy import with_room
from corbandit.model.pulls import Pulls

_USUAL_PACE = 0.05  # at which the usual price and sales follow the results
_FAR = np.log(1.6)  # from all of a series' prices
_ABSURD = np.log(3.0)  # from its usual price, so that no promotion comes back to it
_LEAST_ANSWER = 1.0  # the elasticity that sales must show, for a far price to be believed at once


class PriceRecords:
    """Arrays by series. One with no results has NaN."""

    def __init__(self) -> None:
        self.first, self.margin, self.lowest, self.highest = np.full((4, 1), np.nan)
        self.usual, self.until = np.full((2, 1), np.nan)  # and the day of its latest result
        self.latest, self.since = np.full((2, 1), np.nan)  # and the day that it changed to that
        self.slip, self.slipped = np.full((2, 1), np.nan)  # a price in doubt, and its day
        self._cost, self._log_units = np.full((2, 1), np.nan)  # the latest, and the usual
        self._undrawn = np.zeros((1, 2))  # the sum of such prices' moves, and their number
        self._periods = np.zeros(1)
        self._index = np.zeros(1)  # the mean move of all usual prices, since the series began

    def note(self, series: Ints, day: float, pulls: Pulls, costs: Floats) -> Flags:
        """Returns which rows' prices are believed."""
        for name, column in vars(self).items():
            setattr(self, name, with_room(column, series.max() + 1))
        is_slip = self._are_slips(series, pulls, costs)
        self.slip[series[is_slip]], self.slipped[series[is_slip]] = pulls.arms[is_slip], day
        self.until[series] = day
        if not is_slip.all():
            self._believe(series[~is_slip], day, pulls[~is_slip], costs[~is_slip])
        return ~is_slip

    def moves(self, series: Ints, prices: Floats) -> Floats:
        return np.asarray(np.nan_to_num(np.log(prices / self.first[series])))

    def inflation(self, series: Ints) -> Floats:
        return self._index[series]

    def undrawn_moves(self, series: Ints) -> Floats:
        """Their mean. If prices followed demand, that one went with a usual demand."""
        sums, counts = self._undrawn[series].T
        return np.asarray(sums / np.maximum(counts, 1))

    def _are_slips(self, series: Ints, pulls: Pulls, costs: Floats) -> Flags:
        """Believed, one far price with usual sales would show that any price sells.

        It is real if the shelf ran empty, the cost moved too, or it sells again.
        """
        prices, move = pulls.arms, np.log(pulls.arms / self.usual[series])
        is_far = np.log(np.fmax(prices / self.highest[series], self.lowest[series] / prices)) > _FAR
        answer = np.log1p(pulls.outcomes) - self._log_units[series]
        is_odd = is_far & (answer * move > -_LEAST_ANSWER * move**2)
        cost_move = np.log((costs + 1e-9) / (self._cost[series] + 1e-9))
        is_back = (np.abs(np.log(prices / self.slip[series])) < _FAR) & (pulls.outcomes > 0)
        is_real = pulls.sold_out | (cost_move * move > move**2 / 2)
        self.first[series[is_odd & is_back & (self._periods[series] == 1)]] = np.nan  # it was that
        return np.asarray(is_odd & ~is_back & ~is_real)

    def _believe(self, series: Ints, day: float, pulls: Pulls, costs: Floats) -> None:
        prices, log_units, new = pulls.arms, np.log1p(pulls.outcomes), np.isnan(self.first[series])
        for column in (self.first, self.usual, self.lowest, self.highest):
            column[series[new]] = prices[new]
        self.margin[series[new]] = 1 - costs[new] / prices[new]
        self._log_units[series[new]] = log_units[new]

        steps = np.log(prices / self.usual[series]) * _USUAL_PACE
        self.usual[series] *= np.exp(steps)
        self._log_units[series] += (log_units - self._log_units[series]) * _USUAL_PACE
        self._periods[series] += 1
        is_settled = self._periods[series] > 1 / _USUAL_PACE  # its first price may have been odd
        self._index[~np.isnan(self.first)] += (steps * is_settled).mean()

        self.since[series[~new & (prices != self.latest[series])]] = day
        self.latest[series], self._cost[series] = prices, costs
        self.slip[series[np.abs(np.log(self.slip[series] / self.usual[series])) > _ABSURD]] = np.nan
        np.fmin.at(self.lowest, series, prices)
        np.fmax.at(self.highest, series, prices)
        moves = np.c_[self.moves(series, prices), np.ones(len(series))]
        np.add.at(self._undrawn, series, moves * ~pulls.chosen[:, None])
