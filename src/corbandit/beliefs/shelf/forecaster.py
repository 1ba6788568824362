"""The belief for shelf pricing, where a result is the units sold at one price."""

import numpy as np
from scipy.special import ndtr

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Outlook, Setup
from corbandit.beliefs.demand.forecaster import DemandForecaster
from corbandit.beliefs.shelf.curves import DemandCurves
from corbandit.beliefs.shelf.regression import PricedRegression, at_prices
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations

_MOST_ARMS = 25  # of an outlook on an open range
_BEYOND = 1.1  # times the prices charged, to which that range runs


class ShelfForecaster(DemandForecaster):
    """Its forecasts are at each item's latest price, or at those that `at_prices` gives."""

    def curves(self, situations: Situations) -> DemandCurves:
        regression = self.regression
        assert isinstance(regression, PricedRegression)
        series, past = regression.weights.find(situations.groups), regression.prices
        at_first = at_prices(situations, past.first[series])
        rates = regression.log_rates(at_first)
        forms = np.stack([rates.forms, *regression.price_forms(series, situations)], axis=1)
        forecast = regression.forecast(at_first, rates)
        low, high = forecast.quantile(np.tile(ndtr([-1.0, 1.0]), (len(series), 1))).T
        return DemandCurves(
            past.first[series],
            past.latest[series],
            past.since[series],
            past.until[series],
            past.lowest[series],
            past.highest[series],
            forecast.mean,
            np.log((high + 1.5) / (low + 0.5)) / 2,
            *regression.weights.joint(series, forms),
        )

    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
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

    def _start(self, setup: Setup) -> PricedRegression:
        return PricedRegression(setup)


def _range_about(known: Floats, lowest: float, highest: float) -> Floats:
    known = known[~np.isnan(known)]
    if not len(known):
        known = np.array([price for price in (lowest, highest) if 0 < price < np.inf] or [1.0])
    ends = np.clip([known.min() / _BEYOND, known.max() * _BEYOND], lowest, highest)
    grid = np.union1d(np.geomspace(ends[0], ends[1], _MOST_ARMS).round(2), known)
    return np.unique(np.clip(grid[grid > 0], *ends))
