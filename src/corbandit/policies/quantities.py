"""`auto`'s rule for stock that lasts one period: the newsvendor's quantile of the forecast.

The best quantity sells out often enough to keep the belief informed, so there is no random draw.
Caution hides demand, though, so the forecast may raise the share to test for more.
"""

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.forecasts import Forecast, Forecaster
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations


def newsvendor_quantities(
    belief: Forecaster, requests: Requests, draws: int, rng: np.random.Generator
) -> Allocations:
    """A group that has no results yet stays on its baseline."""
    forecast = belief.forecast(requests.situations)
    shares = forecast.testing_shares(_critical_shares(requests))
    wanted = np.where(shares < 1, forecast.quantile(shares), np.inf)
    if not np.isnan(requests.baselines).all():
        is_new = ~belief.has_seen(requests.situations.groups) & ~np.isnan(requests.baselines)
        wanted = np.where(is_new, requests.baselines, wanted)
    below, above = _neighbours(requests, wanted, forecast)
    if (below < above).any():
        # The units between them pay if, on the whole, they are likely enough to sell.
        between = below[:, None] + (above - below)[:, None] * np.linspace(0.1, 0.9, 5)
        pays = (forecast.cdf(between).mean(axis=1) < shares) | (
            (below == 0) & forecast.is_blind & (shares > 0)
        )
        below = np.where(pays, above, below)
    return Allocations.of_draws(below[:, None])


def _critical_shares(requests: Requests) -> Floats:
    """The chance of meeting demand at which one more unit just pays."""
    terms = requests.terms
    margin, stake = terms["price"] - terms["cost"], terms["price"] - terms["salvage"]
    shares = np.where(margin > 0, margin / np.maximum(stake, np.maximum(margin, 1e-300)), 0.0)
    return np.where(terms["service_level"] > 0, terms["service_level"], shares)


def _neighbours(requests: Requests, wanted: Floats, forecast: Forecast) -> Floats:
    """The allowed quantities on either side of each wanted one."""
    found = np.empty((2, len(requests)))
    for menu, rows in requests.by_menu():
        if menu.offered is None:
            if np.isinf(wanted[rows]).any():  # a spare unit costs nothing, but some limit is needed
                wanted = np.where(
                    np.isinf(wanted), forecast.quantile(np.full(len(wanted), 0.999)), wanted
                )
            ends = np.floor(wanted[rows]), np.ceil(wanted[rows])
            found[:, rows] = np.minimum(np.maximum(ends, menu.lowest), menu.highest)
        else:
            above = np.searchsorted(menu.offered, wanted[rows])
            below = np.searchsorted(menu.offered, wanted[rows], side="right") - 1
            found[:, rows] = menu.offered.take([below, above], mode="clip")
    return found
