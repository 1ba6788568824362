"""`auto`'s rule for shelf prices: the best price on the curve, moved a little to learn its slope.

Half of the items move up and half down, so that a good or a bad week isn't taken for the slope. An
item moves only for as long as what that teaches would repay what it costs.
"""

from dataclasses import replace

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.shelf.curves import DemandCurves
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.errors import DataError
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.ordering.horizons import period_length
from corbandit.policies.repricing.markdowns import limited_stock, sunk_costs
from corbandit.policies.repricing.price_points import ShownPrices, allowed_prices

_BEYOND = 1.2  # a price goes at most so many times beyond those that the item has had
_TRIAL = 0.11  # the largest move, in the log of the price
_HORIZON = 100.0  # days in which a move must repay its cost
_FARTHEST = 366  # periods after the latest result


def shelf_prices(
    belief: ShelfForecaster,
    requests: Requests,
    draws: int,
    rng: np.random.Generator,
    final: Floats | None = None,
) -> Allocations:
    """A group's rows are successive prices, each of which steps on from the one before.

    Once exploring has ended, `final` has the price that each row heads for, or NaN for the best.
    """
    belief.check_costs(requests)
    at, curves = requests.situations, belief.curves(requests.situations)
    shown, requests = _shown_prices(requests, curves), _with_standing_prices(belief, requests)
    stock = limited_stock(belief, requests, curves)
    horizon = np.minimum(_HORIZON / period_length(belief), stock.periods) * (stock.left > 0)
    days, codes = np.floor(np.nan_to_num(at.days)), at.groups.codes
    prices, reach = np.zeros(len(requests)), np.zeros((len(requests), 2))
    for day in np.unique(days):
        rows = np.flatnonzero(days == day)
        now = ShownPrices(shown.prices[rows], shown.since[rows])
        aims = stock.value[rows], horizon[rows], None if final is None else final[rows]
        prices[rows], reach[rows] = _one_period(curves[rows], requests[rows], now, *aims, rng)
        latest, since = np.full((2, len(at.groups.names) + 1), np.nan)
        latest[codes[rows]] = prices[rows]
        since[codes[rows]] = np.where(prices[rows] != now.prices, day, now.since)
        later = ~np.isnan(latest[codes])
        shown.prices[later], shown.since[later] = latest[codes[later]], since[codes[later]]
    return Allocations(prices[:, None], np.ones((len(prices), 1)), reach)


def _one_period(
    curves: DemandCurves,
    requests: Requests,
    shown: ShownPrices,
    stock_value: Floats,
    horizon: Floats,
    final: Floats | None,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The prices, and the lowest and highest that the shop's rules would allow."""
    tried = np.fmin(curves.lowest, shown.prices), np.fmax(curves.highest, shown.prices)
    lately = np.fmax(curves.usual, shown.prices)  # one odd price long ago is no licence
    near = np.array([tried[0] / _BEYOND, np.minimum(tried[1], lately * _BEYOND) * _BEYOND])
    aims = allowed_prices(requests, shown, near, in_one_step=False)
    profits = (aims - (requests.terms["cost"] + stock_value)[:, None]) * curves.units_at(aims)
    best = aims[np.arange(len(aims)), profits.argmax(axis=1)]
    signs, luck = _lots(requests, rng)
    wanted = best * np.exp(signs * _trial_sizes(curves, best, horizon))
    stays = np.isnan(curves.first) | (horizon == 0)  # it has never sold, or has none left
    wanted = np.where(stays, shown.prices, wanted if final is None else best)
    if final is not None:
        wanted = np.where(np.isnan(final), wanted, final)
        near = np.array([wanted, wanted])
    points = allowed_prices(requests, shown, near)
    prices = _rounded(wanted, points, luck if final is None else 0.5)
    if requests.fixed is not None:
        prices = np.where(np.isnan(requests.fixed), prices, requests.fixed)
    farthest = np.array([np.fmin(prices, requests.baselines), np.fmax(prices, requests.baselines)])
    return prices, allowed_prices(requests, shown, farthest)[:, [0, -1]]


def _rounded(wanted: Floats, points: Floats, luck: Floats | float) -> Floats:
    """Up or down at random, so that a move that is less than a rung is still made now and then."""
    below = np.where(points <= wanted[:, None], points, points[:, :1]).max(axis=1)
    above = np.where(points >= wanted[:, None], points, points[:, -1:]).min(axis=1)
    return np.asarray(np.where(wanted - below > luck * (above - below), above, below))


def _trial_sizes(curves: DemandCurves, best: Floats, horizon: Floats) -> Floats:
    """A move's cost and what it teaches both grow with its square, so it pays or it doesn't.

    The best price is cost * s / (s - 1) for a steepness s, which turns doubt about s into loss.
    """
    elasticity, deviation = curves.elasticity(best)
    steepness = np.maximum(-elasticity, 1.5)
    repaid = (
        np.maximum(horizon, 1) * (deviation**2 / curves.noise / steepness / (steepness - 1)) ** 2
    )
    return np.asarray(_TRIAL * np.sqrt(np.clip(1 - 1 / repaid, ~curves.have_moved / 10, 1)))


def _lots(requests: Requests, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Up for half of the groups and down for the rest, and a uniform number for each.

    They go by the groups' names, so the rows' order changes nothing, and a missing group little.
    """
    from pandas.util import hash_array  # simulations start without pandas

    names = np.array([name or "" for name in requests.situations.groups.tolist()], object)
    keys, places = np.unique(hash_array(names), return_inverse=True)
    order, luck = (hash_array(keys ^ salt) for salt in rng.integers(2**64, size=2, dtype=np.uint64))
    is_up = order.argsort().argsort() < (len(keys) + rng.integers(2)) // 2
    return np.where(is_up, 1.0, -1.0)[places], luck[places] / 2.0**64


def _with_standing_prices(belief: ShelfForecaster, requests: Requests) -> Requests:
    """A week's or a month's price stands for all of its days."""
    if requests.shown is None or period_length(belief) == 1:
        return requests
    decided, day = requests.shown.T[:2]
    starts = belief.coming_days(_FARTHEST)
    is_same = starts.searchsorted(day, "right") == starts.searchsorted(
        requests.situations.days, "right"
    )
    stands = (
        is_same
        & (day >= starts[0])
        & (day < starts[-1])
        & (decided >= requests.terms["cost"] - sunk_costs(requests))
        & requests.allow(decided)
    )
    fixed = np.full(len(requests), np.nan) if requests.fixed is None else requests.fixed
    return replace(requests, fixed=np.where(stands & np.isnan(fixed), decided, fixed))


def _shown_prices(requests: Requests, curves: DemandCurves) -> ShownPrices:
    """Those of the latest results, unless a price has been decided for a later day."""
    if requests.shown is None:
        return ShownPrices(_current_prices(requests, curves.latest), curves.since.copy())
    decided, day, first, was_change = requests.shown.T
    is_later = ~np.isnan(decided) & ~(day <= curves.until)
    has_moved = (is_later & (decided != curves.latest)) | (was_change > 0)
    prices = _current_prices(requests, np.where(is_later, decided, curves.latest))
    return ShownPrices(prices, np.fmax(np.where(has_moved, first, np.nan), curves.since))


def _current_prices(requests: Requests, latest: Floats) -> Floats:
    """An item that has never sold starts at its baseline, or in the middle of its prices."""
    prices = np.where(np.isnan(latest), requests.baselines, latest)
    for menu, rows in requests.by_menu():
        ends = [menu.lowest, menu.highest] if menu.offered is None else menu.offered[[0, -1]]
        middle = np.sqrt(ends[0] * ends[1]) if ends[0] else np.inf
        prices[rows] = np.where(np.isnan(prices[rows]), middle, prices[rows])
    for row in np.flatnonzero(np.isinf(prices))[:1].tolist():
        raise DataError(
            f"{requests.item_name(row)} has no price to start from; give it a baseline, a list of "
            "prices, or a lowest and a highest"
        )
    return prices
