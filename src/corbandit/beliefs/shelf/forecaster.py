"""The belief for shelf pricing, where a result is the units sold at one price."""

import numpy as np
from scipy.special import ndtr

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.belief import Outlook, Setup
from corbandit.beliefs.demand.forecaster import DemandForecaster
from corbandit.beliefs.shelf.curves import DemandCurves
from corbandit.beliefs.shelf.regression import PricedRegression, at_prices
from corbandit.errors import DataError
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations

_MOST_ARMS = 25  # of an outlook on an open range
_BEYOND = 1.1  # times the prices charged, to which that range runs


class ShelfForecaster(DemandForecaster):
    """Its forecasts are at each item's latest price, or at those that `at_prices` gives."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._has_usual_cost = setup.model.line is not None and "cost" in setup.model.line.terms

    @property
    def is_flat(self) -> bool:
        """Whether sales have barely followed the prices that the policy didn't draw."""
        return self._priced.is_flat

    def has_cost(self, requests: Requests) -> Flags:
        """A cost of nothing holds only where the model or the item says so."""
        is_stated = self._has_usual_cost | ~np.isnan(requests.item_column("cost", np.nan))
        return np.asarray(is_stated | (requests.terms["cost"] > 0))

    def check_costs(self, requests: Requests) -> None:
        for row in np.flatnonzero(~self.has_cost(requests))[:1].tolist():
            raise DataError(
                f"{requests.item_name(row)} has no cost; give it one among the items or in the "
                "history, or give the model a cost, which may be 0"
            )

    def curves(self, situations: Situations) -> DemandCurves:
        regression = self._priced
        series, past = regression.weights.find(situations.groups), regression.prices
        own = regression.priced_like(series, situations)
        at_first = at_prices(situations, past.first[own])
        rates = regression.log_rates(at_first)
        forms = np.stack([rates.forms, *regression.price_forms(series, situations)], axis=1)
        forecast = regression.forecast(at_first, rates)
        low, high = forecast.quantile(np.tile(ndtr([-1.0, 1.0]), (len(series), 1))).T
        return DemandCurves(
            past.first[own],
            past.latest[own],
            past.usual[own],
            past.since[own],
            past.until[own],
            past.lowest[own],
            past.highest[own],
            past.slipped[own],
            forecast.mean,
            np.log((high + 1.5) / (low + 0.5)) / 2,
            *regression.weights.joint(series, forms),
        )

    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
        self.check_costs(requests[self.has_seen(requests.situations.groups)])
        curves, found = self.curves(requests.situations), []
        for row in range(len(requests)):
            curve, menu = curves[row : row + 1], requests.menus[requests.menu_of[row]]
            arms = menu.listed
            if arms is None:
                known = [*curve.lowest, *curve.highest, requests.baselines[row]]
                arms = _range_about(np.array(known), menu.lowest, menu.highest)
            units = curve.draws(arms[None], draws, rng)[0]
            means = units * (arms - requests.terms["cost"][row])
            found.append(Outlook(arms, means, np.zeros(1), np.ones((draws, 1))))
        return found

    @property
    def _priced(self) -> PricedRegression:
        regression = self.regression
        assert isinstance(regression, PricedRegression)
        return regression

    def _start(self, setup: Setup) -> PricedRegression:
        return PricedRegression(setup)


def _range_about(known: Floats, lowest: float, highest: float) -> Floats:
    known = known[~np.isnan(known)]
    if not len(known):
        known = np.array([price for price in (lowest, highest) if 0 < price < np.inf] or [1.0])
    ends = np.clip([known.min() / _BEYOND, known.max() * _BEYOND], lowest, highest)
    grid = np.union1d(np.geomspace(ends[0], ends[1], _MOST_ARMS).round(2), known)
    return np.unique(np.clip(grid[grid > 0], lowest, highest))
