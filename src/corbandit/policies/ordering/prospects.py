"""What would become of each unit of an order, and so what it is worth."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.forecasts import Forecast
from corbandit.model.position import Terms

_ALMOST_SURE = 0.999  # what is stocked for where a spare unit costs nothing
_WITHIN_A_STEP = (np.arange(12) + 0.5) / 12
_SOMETHING, _TINY = 1e-6, 1e-300
_NOISE = 1e-9
_LEAST_HOLDING = 0.005  # of the margin, where none is stated, or there would be no end to stocking


class Prospects(ABC):
    """For some rows' orders. Each argument and answer has an entry for each row."""

    stock: Floats  # what will typically be on the shelf already when the order comes
    runs_out: Flags  # whether demand is likely to go unmet before then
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
        self._shares = forecast.testing_shares(_critical_shares(terms))
        self.least = self.most = forecast.quantile(self._shares) - stock
        self.trial = _SOMETHING * (forecast.is_blind & (self._shares > 0) & (stock == 0))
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
        return np.asarray(_stakes(self._terms) * (self._shares - unsold.mean(axis=1)))


class ShelfRun(NamedTuple):
    """What a boundless order would meet, on draws of demand, which are each last axis."""

    needs: Floats  # how much of it is sold by the end of each period from its arrival
    lifetime: Floats  # the same by the end of its life, and a period after that
    following: Floats  # the demand in the next delivery's first period
    covered: Floats  # the mean demand until then
    stock: Floats
    runs_out: Flags


class WholeLife(Prospects):
    """Goods that keep. A unit is followed, on draws of demand, until it is sold or expires.

    A unit belongs in this order if that beats both never buying it and getting it with any later
    delivery. Having it sooner wins the sales until then. It costs the holding until then, and those
    periods' share of the chance that it expires.
    """

    def __init__(self, run: ShelfRun, arrival: Forecast, covers: Ints, terms: Terms) -> None:
        self._needs, self._lifetime, self._covers = run.needs, run.lifetime, covers
        self._run, self._terms = run, terms
        self.stock, self.runs_out = run.stock, run.runs_out
        self._until_next = run.needs[np.arange(len(covers)), covers - 1]
        self.least = np.zeros(len(covers))
        self.most = np.minimum(self._until_next, run.lifetime[:, 0]).max(axis=1)
        self._short_again = (run.following > run.following.mean(axis=1)[:, None]).mean(axis=1)

        usual = _critical_shares(terms)
        raised = arrival.testing_shares(usual)
        self.trial = np.where(raised > usual, arrival.quantile(raised) - run.stock, 0)

    @property
    def demand(self) -> Floats:
        return self._run.covered

    def risk(self, quantities: Floats) -> Floats:
        return np.asarray((self._until_next > quantities[:, None] + _NOISE).mean(axis=1))

    def worth(self, low: Floats, high: Floats) -> Floats:
        level = self._terms["service_level"]
        if not level.any():
            return self._earnings(low, high)
        served = _stakes(self._terms) * (self.risk(low) - (1 - level))
        return served if level.all() else np.where(level > 0, served, self._earnings(low, high))

    def _earnings(self, low: Floats, high: Floats) -> Floats:
        terms = {name: column[:, None] for name, column in self._terms.items()}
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
        lead = self._terms["lead_time"]
        blindness = (lead / (lead + self._covers))[:, None]
        recurring = np.maximum(self._short_again[:, None] - sold, 0) / np.maximum(1 - sold, _NOISE)
        return np.asarray(sold * (1 - blindness * recurring))

    def _share_of_life(self, waits: Ints, high: Floats) -> Floats:
        """How much of the waste a wait spares: all of it, unless a fresher unit lingers too."""
        left, still_left = (self._lifetime < high[:, None, None] - _NOISE).mean(axis=2).T
        lingers = np.minimum(still_left / np.maximum(left, _NOISE), 1 - _NOISE)[:, None]
        return np.asarray(
            (1 - lingers**waits) / (1 - lingers ** self._terms["shelf_life"][:, None])
        )


def _share_sold(needs: Floats, low: Floats, high: Floats) -> Floats:
    taken = np.clip(needs, low[:, None, None], high[:, None, None]).mean(axis=2)
    return np.asarray((taken - low[:, None]) / np.maximum(high - low, _NOISE)[:, None])


def _critical_shares(terms: Terms) -> Floats:
    """The chance of meeting a period's demand at which one more unit just pays."""
    margin, life = terms["price"] - terms["cost"], terms["shelf_life"]
    spare = (terms["cost"] - terms["salvage"]) / life + terms["holding"] * (life > 1)
    shares = np.maximum(margin, 0) / np.maximum(margin + spare, _TINY)
    shares = np.where(margin > 0, np.where(spare > 0, shares, _ALMOST_SURE), 0)
    return np.where(terms["service_level"] > 0, terms["service_level"], shares)


def _stakes(terms: Terms) -> Floats:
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
