"""What would become of each unit of an order, and so what it is worth."""

from abc import ABC, abstractmethod

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.forecasts import Forecast
from corbandit.model.position import Terms

_ALMOST_SURE = 0.9999
_POINTS_IN_A_PACK = 16
_LEAST_HOLDING = 0.005  # of the margin, where none is stated, or there would be no end to stocking


class Prospects(ABC):
    """For some rows' orders. Each argument and answer has an entry for each row."""

    terms: Terms
    stock: Floats  # what will typically be on the shelf already when the order comes
    most: Floats  # an order that meets all demand, almost surely

    @abstractmethod
    def risk(self, quantities: Floats) -> Floats:
        """The chance that some demand goes unmet, from this delivery until the next."""

    @abstractmethod
    def _earnings(self, low: Floats, high: Floats) -> Floats: ...

    def worth(self, low: Floats, high: Floats) -> Floats:
        """What each unit gains, on average, as an order is raised from `low` to `high`."""
        level = self.terms["service_level"]
        if not level.any():
            return self._earnings(low, high)
        served = (self.risk(low) - (1 - level)) * np.where(
            self.terms["price"], self.terms["price"], 1
        )
        return served if level.all() else np.where(level > 0, served, self._earnings(low, high))


class OnePeriod(Prospects):
    """Goods that are sold in the period that they come, or not at all: the newsvendor's case."""

    def __init__(self, forecast: Forecast, stock: Floats, terms: Terms) -> None:
        self._forecast, self.stock, self.terms = forecast, stock, terms
        surest = np.maximum(terms["service_level"], _ALMOST_SURE)
        self.most = np.maximum(forecast.quantile(surest) - stock, 0)

    def risk(self, quantities: Floats) -> Floats:
        return 1 - self._forecast.cdf(self.stock + quantities)

    def _earnings(self, low: Floats, high: Floats) -> Floats:
        points = int(np.clip(np.ceil((high - low).max()), 1, _POINTS_IN_A_PACK))
        within = (high - low)[:, None] * (np.arange(points) + 0.5) / points
        sold = 1 - self._forecast.cdf((self.stock + low)[:, None] + within).mean(axis=1)
        price, cost, salvage = (self.terms[name] for name in ("price", "cost", "salvage"))
        return np.asarray((price - salvage) * sold - (cost - salvage))


class WholeLife(Prospects):
    """Goods that keep. A unit is followed, on draws of demand, until it is sold or expires.

    `needs` is rows x periods x draws: how much of a boundless order would have been sold by the end
    of each period from its arrival, after older stock. Its last period stands for the end of a life
    that outlasts the others.

    A unit belongs in this order if that beats both never buying it and getting it with any later
    delivery. Having it sooner wins the sales until then. It costs the holding until then, and the
    chance that it expires where a fresher one would have been sold.
    """

    def __init__(self, needs: Floats, stock: Floats, covers: Ints, terms: Terms) -> None:
        self._needs, self.stock, self._covers, self.terms = needs, stock, covers, terms
        rows, self._last = np.arange(len(needs)), needs.shape[1] - 1
        self._ends = np.minimum(terms["shelf_life"] - 1, self._last).astype(np.int64)
        self._until_next = needs[rows, covers - 1]
        self.most = np.maximum(needs[rows, np.minimum(covers - 1, self._ends)].max(axis=1), 0)

    def risk(self, quantities: Floats) -> Floats:
        return np.asarray((self._until_next > quantities[:, None] + 1e-9).mean(axis=1))

    def _earnings(self, low: Floats, high: Floats) -> Floats:
        taken = np.clip(self._needs, low[:, None, None], high[:, None, None]).mean(axis=2)
        sold_by = (taken - low[:, None]) / np.maximum(high - low, 1e-9)[:, None]

        terms = {name: column[:, None] for name, column in self.terms.items()}
        margin = terms["price"] - terms["cost"]
        holding = np.where(terms["holding"], terms["holding"], _LEAST_HOLDING * np.abs(margin))
        waste = np.where(np.isinf(terms["shelf_life"]), 0, terms["cost"] - terms["salvage"])
        periods, ends = np.arange(self._last + 1), self._ends[:, None]

        # Column k compares with a delivery k + 1 periods later, and the last with none.
        sold = np.take_along_axis(sold_by, np.minimum(periods, ends), axis=1)
        held = np.cumsum((1 - sold_by) * (periods < ends), axis=1)
        fresher = np.take_along_axis(sold_by, np.minimum(ends + periods + 1, self._last), axis=1)
        fresher[:, -1] = 1
        gains = margin * sold - holding * held - waste * (fresher - sold[:, -1:])
        return np.asarray(np.where(periods + 1 >= self._covers[:, None], gains, np.inf).min(axis=1))


class Mixed(Prospects):
    """Prospects of several kinds, each for some of the rows."""

    def __init__(self, parts: list[tuple[Ints, Prospects]], terms: Terms) -> None:
        self._parts, self.terms = parts, terms
        self._order = np.argsort(np.concatenate([rows for rows, _ in parts]))
        self.stock = self._joined([part.stock for _, part in parts])
        self.most = self._joined([part.most for _, part in parts])

    def risk(self, quantities: Floats) -> Floats:
        return self._joined([part.risk(quantities[rows]) for rows, part in self._parts])

    def _earnings(self, low: Floats, high: Floats) -> Floats:
        return self._joined([part._earnings(low[rows], high[rows]) for rows, part in self._parts])

    def _joined(self, columns: list[Floats]) -> Floats:
        return np.concatenate(columns)[self._order]
