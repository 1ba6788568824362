"""The prices that a shop's rules allow an item next."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.model.requests import Requests

_POINTS = 41  # that are weighed on an open range
_CENT = 0.01
_LEAST_WHOLE = 50  # a whole price of this much, as in yen, stays whole
_NOISE = 1e-9


class ShownPrices(NamedTuple):
    """What customers see now, for each row. NaN where that isn't known."""

    prices: Floats
    since: Floats  # the day of the latest change


def allowed_prices(
    requests: Requests, shown: ShownPrices, near: Floats, in_one_step: bool = True
) -> Floats:
    """Rows x candidates, ascending, and as close as they can be to the range `near` (2 x rows).

    The rules give way in this order: `near`; the wait and the largest change; the ending; the cost.
    An item's list and limits never do. The next price up or down always counts as near.
    """
    terms, days = requests.terms, np.floor(requests.situations.days)
    menus = [(menu.lowest, menu.highest) for menu in requests.menus]
    limits = np.array(menus).T[:, requests.menu_of]
    floor = np.where(terms["clearance"], _CENT, np.maximum(terms["cost"], _CENT))
    change = np.where(terms["max_change"], terms["max_change"] / 100, np.inf)
    change[days - shown.since < terms["min_days"]] = 0
    steps = shown.prices * np.array([1 - change, 1 + change])
    steps = steps if in_one_step else np.full(steps.shape, np.nan)
    ranges = [limits, np.array([floor, np.full(len(floor), np.inf)]), steps, near]

    prices, is_off_ending = _candidates(requests, ranges, shown.prices)
    is_allowed, now = np.isfinite(prices), shown.prices[:, None]
    down = np.where((prices < now) & ~is_off_ending, prices, 0).max(axis=1)
    up = np.where((prices > now) & ~is_off_ending, prices, np.inf).min(axis=1)
    ranges[-1] = np.array([np.minimum(near[0], down), np.maximum(near[1], up)])
    breaches = [
        np.fmax(np.fmax(low[:, None] - prices, prices - high[:, None]), 0) for low, high in ranges
    ]
    for breach in (*breaches[:2], is_off_ending, *breaches[2:]):
        outside = np.where(is_allowed, breach, np.inf)
        is_allowed &= outside <= outside.min(axis=1, keepdims=True) + _NOISE
    highest = np.where(is_allowed, prices, 0).max(axis=1, keepdims=True)
    return np.sort(np.where(is_allowed, prices, highest), axis=1)


def on_ending(prices: Floats, endings: Floats, rounding: np.ufunc = np.rint) -> Floats:
    """Rows x prices, each rounded to its row's ending or, with none, to a cent."""
    ending = endings[:, None]
    unit = np.where(ending, 10.0 ** np.ceil(np.log10(np.where(ending, ending, 1)) - _NOISE), _CENT)
    return np.asarray((rounding(((prices - ending) / unit).round(6)) * unit + ending).round(9))


def _candidates(requests: Requests, ranges: list[Floats], current: Floats) -> tuple[Floats, Flags]:
    """An item's list, or else a grid on its ending, with the price that it has now.

    The grid's two ends come first, off the ending, for where no price on it is allowed.
    """
    low, high = ranges[0]
    for narrower in ranges[1:]:
        low, high = np.clip(np.where(np.isnan(narrower), [low, high], narrower), low, high)
    grid = np.linspace(low, high, _POINTS, axis=1)
    parts = (grid[:, :1], np.floor), (grid, np.rint), (grid[:, -1:], np.ceil)
    endings = requests.terms["ending"]
    rounded = np.hstack([on_ending(part, endings, how) for part, how in parts])
    is_whole = (endings == 0) & (current >= _LEAST_WHOLE) & (current % 1 == 0)
    rounded[is_whole] = np.hstack([how(part[is_whole]) for part, how in parts])
    ends = [
        on_ending(end[:, None], 0 * endings, how) for end, how in ((low, np.ceil), (high, np.floor))
    ]
    prices = np.column_stack([*ends, np.where(rounded > 0, rounded, np.nan), current])
    width = max(
        (len(menu.offered) for menu in requests.menus if menu.offered is not None), default=0
    )
    prices = np.pad(prices, [(0, 0), (0, max(width - prices.shape[1], 0))], constant_values=np.nan)
    is_off_ending = np.tile(np.arange(prices.shape[1]) < len(ends), (len(prices), 1))
    for menu, rows in requests.by_menu():
        if menu.offered is not None:
            prices[rows], is_off_ending[rows] = np.resize(menu.offered, prices.shape[1]), False
    return prices, is_off_ending
