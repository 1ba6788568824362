"""What would become of each unit of an order, and so what it is worth."""

from abc import ABC, abstractmethod

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.forecasts import Forecast
from corbandit.model.position import Terms

_ALMOST_SURE = 0.999  # what is stocked for where a spare unit costs nothing
_WITHIN_A_STEP = (np.arange(12) + 0.5) / 12
_TINY = 1e-300
_SURELY_OFF = 0.98  # a forecast always keeps a little doubt that a closed day will stay so

SOMETHING = 1e-6  # an order that rounds up to one step


class Prospects(ABC):
    """For some rows' orders. Each argument and answer has an entry for each row."""

    stock: Floats  # what will typically be on the shelf already when the order comes
    runs_out: Flags  # whether demand is likely to go unmet before then
    is_wasted: Flags  # whether it would come and go while the shop is probably closed
    least: Floats  # the best order, if any amount would do, lies between this
    most: Floats  # and this
    trial: Floats  # an order that would test for demand that sell-outs have hidden, or 0

    @property
    @abstractmethod
    def demand(self) -> Floats:
        """The mean, from this delivery until the next."""

    @abstractmethod
    def risk(self, quantities: Floats) -> Floats:
        """The chance that some of that demand goes unmet."""

    @abstractmethod
    def worth(self, low: Floats, high: Floats) -> Floats:
        """What each unit gains, on average, as an order is raised from `low` to `high`."""


class OnePeriod(Prospects):
    """Goods that are sold in the period that they come, or not at all: the newsvendor's case."""

    def __init__(self, forecast: Forecast, stock: Floats, terms: Terms) -> None:
        self._forecast, self.stock, self._terms = forecast, stock, terms
        shares = np.minimum(
            critical_shares(terms), np.where(forecast.day_off > _SURELY_OFF, 0.5, 1)
        )
        self._shares, self.is_wasted = forecast.testing_shares(shares), forecast.day_off > 0.5
        self.least = self.most = forecast.quantile(self._shares) - stock
        self.trial = SOMETHING * (forecast.is_blind & (self._shares > 0) & (stock == 0))
        self.runs_out = np.zeros(len(stock), np.bool_)

    @property
    def demand(self) -> Floats:
        return self._forecast.mean

    def risk(self, quantities: Floats) -> Floats:
        return 1 - self._forecast.cdf(self.stock + quantities)

    def worth(self, low: Floats, high: Floats) -> Floats:
        within = (high - low)[:, None] * _WITHIN_A_STEP
        is_promised = self._terms["service_level"][:, None] > 0
        unsold = self._forecast.cdf((self.stock + low)[:, None] + within * ~is_promised)
        return np.asarray(stakes_of(self._terms) * (self._shares - unsold.mean(axis=1)))


def critical_shares(terms: Terms) -> Floats:
    """The chance of meeting a period's demand at which one more unit just pays."""
    margin, life = terms["price"] - terms["cost"], terms["shelf_life"]
    spare = (terms["cost"] - terms["salvage"]) / life + terms["holding"] * (life > 1)
    shares = np.maximum(margin, 0) / np.maximum(margin + spare, _TINY)
    shares = np.where(margin > 0, np.where(spare > 0, shares, _ALMOST_SURE), 0)
    return np.where(terms["service_level"] > 0, terms["service_level"], shares)


def stakes_of(terms: Terms) -> Floats:
    """What a unit brings if it is sold, beyond what it brings if not."""
    stakes = terms["price"] - np.minimum(terms["salvage"], terms["cost"])
    return np.where(stakes > 0, stakes, 1.0)


class Mixed(Prospects):
    """Prospects of several kinds, each for some of the rows."""

    def __init__(self, parts: list[tuple[Ints, Prospects]]) -> None:
        self._parts, self._order = parts, np.argsort(np.concatenate([rows for rows, _ in parts]))
        for name in Prospects.__annotations__:
            setattr(self, name, self._joined([getattr(part, name) for _, part in parts]))

    @property
    def demand(self) -> Floats:
        return self._joined([part.demand for _, part in self._parts])

    def risk(self, quantities: Floats) -> Floats:
        return self._joined([part.risk(quantities[rows]) for rows, part in self._parts])

    def worth(self, low: Floats, high: Floats) -> Floats:
        return self._joined([part.worth(low[rows], high[rows]) for rows, part in self._parts])

    def _joined(self, columns: list[Floats]) -> Floats:
        return np.concatenate(columns)[self._order]
