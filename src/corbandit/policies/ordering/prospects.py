"""What would become of each unit of an order, and so what it is worth."""

from abc import ABC, abstractmethod

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.forecasts import Forecast
from corbandit.model.position import Terms

_ALMOST_SURE = 0.9999
_POINTS_IN_A_PACK = 16
_NOISE = 1e-9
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
    of each period from its arrival, after older stock. `lifetime` is the same by the end of its
    life and a period later. `next_demand` is rows x draws, for the delivery after this one.

    A unit belongs in this order if that beats both never buying it and getting it with any later
    delivery. Having it sooner wins the sales until then. It costs the holding until then, and those
    periods' share of the chance that it expires.
    """

    def __init__(
        self,
        needs: Floats,
        lifetime: Floats,
        next_demand: Floats,
        stock: Floats,
        covers: Ints,
        terms: Terms,
    ) -> None:
        self._needs, self._lifetime, self._covers = needs, lifetime, covers
        self.stock, self.terms = stock, terms
        self._until_next = needs[np.arange(len(needs)), covers - 1]
        self.most = np.maximum(np.minimum(self._until_next, lifetime[:, 0]).max(axis=1), 0)
        self._short_again = (next_demand > next_demand.mean(axis=1, keepdims=True)).mean(axis=1)

    def risk(self, quantities: Floats) -> Floats:
        return np.asarray((self._until_next > quantities[:, None] + _NOISE).mean(axis=1))

    def _earnings(self, low: Floats, high: Floats) -> Floats:
        terms = {name: column[:, None] for name, column in self.terms.items()}
        margin, life = terms["price"] - terms["cost"], terms["shelf_life"]
        holding = np.where(terms["holding"], terms["holding"], _LEAST_HOLDING * np.abs(margin))
        ever_sold = _share_sold(self._lifetime[:, :1], low, high)
        sold = np.minimum(_share_sold(self._needs, low, high), ever_sold)
        waits = np.arange(1, sold.shape[1] + 1)  # until the delivery that it might come with
        held = holding * np.cumsum((1 - sold) * (waits < life), axis=1)
        waste = (terms["cost"] - terms["salvage"]) * (1 - ever_sold)

        never = margin * ever_sold - held[:, -1:] - waste
        later = margin * self._saved(sold) - held - waste * self._share_of_life(waits, high)
        later[(waits < self._covers[:, None]) | (waits >= life)] = np.inf
        return np.asarray(np.minimum(never[:, 0], later.min(axis=1)))

    def _saved(self, sold: Floats) -> Floats:
        """The sales that are won for good, and not just taken from the next delivery.

        That one is ordered before a shortage is seen, so shortages come in runs. Moving a unit from
        one delivery to the one before it only moves such a run's lost sale.
        """
        lead = self.terms["lead_time"]
        blindness = (lead / (lead + self._covers))[:, None]
        recurring = np.maximum(self._short_again[:, None] - sold, 0) / np.maximum(1 - sold, _NOISE)
        return np.asarray(sold * (1 - blindness * recurring))

    def _share_of_life(self, waits: Ints, high: Floats) -> Floats:
        """How much of the waste a wait would spare: all of it, unless a fresher unit lingers too."""
        left, still_left = (self._lifetime < high[:, None, None] - _NOISE).mean(axis=2).T
        lingers = np.minimum(still_left / np.maximum(left, _NOISE), 1 - _NOISE)[:, None]
        return np.asarray((1 - lingers**waits) / (1 - lingers ** self.terms["shelf_life"][:, None]))


def _share_sold(needs: Floats, low: Floats, high: Floats) -> Floats:
    taken = np.clip(needs, low[:, None, None], high[:, None, None]).mean(axis=2)
    return np.asarray((taken - low[:, None]) / np.maximum(high - low, _NOISE)[:, None])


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
