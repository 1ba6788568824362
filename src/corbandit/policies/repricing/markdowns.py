"""A limited stock with a deadline, on a shelf: a unit's shadow price makes it last just so long."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.shelf.curves import DemandCurves
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.policies.ordering.horizons import period_length
from corbandit.policies.shadow_prices import shadow_price

_WIDER, _POINTS = 2.0, 101  # an open range is searched so many times beyond the prices charged
_MOST_PERIODS = 91  # that are forecast; any later ones are taken to be like them


class LimitedStock(NamedTuple):
    """Of each row's item, from its earliest row on. With no limit, they are inf, inf and 0."""

    left: Floats
    periods: Floats
    value: Floats  # what one more unit would be worth, beyond its cost


def limited_stock(
    belief: ShelfForecaster, requests: Requests, curves: DemandCurves
) -> LimitedStock:
    at, stock, length = requests.situations, requests.stock, period_length(belief)
    known = np.column_stack([requests.item_column(name, np.nan) for name in ("on_hand", "last")])
    stock = known if stock is None else np.where(np.isnan(stock), known, stock)
    days = np.where(np.isnan(at.days), belief.coming_days(1)[0], np.floor(at.days))
    found = np.tile([np.inf, np.inf, 0], (len(requests), 1))
    is_limited = np.isfinite(stock).all(axis=1) & ~np.isnan(curves.latest) & (days <= stock[:, 1])
    for group in np.unique(at.groups.codes[is_limited]):
        rows = np.flatnonzero(is_limited & (at.groups.codes == group))
        row = int(rows[days[rows].argmin()])
        left, last = stock[row]
        coming = np.arange(days[row], last + 1, length)
        ahead = coming[:_MOST_PERIODS]
        forecast = belief.forecast(Situations(at.groups[np.full(len(ahead), row)], ahead))
        demand = float(forecast.mean.mean()) * len(coming)
        value = _value(requests[row : row + 1], curves[row : row + 1], demand, left)
        found[rows] = left, len(coming), value
    return LimitedStock(*found.T)


def _value(request: Requests, curve: DemandCurves, demand: float, left: float) -> float:
    """`demand` is all that would sell by the deadline at the latest price."""
    menu = request.menus[request.menu_of[0]]
    prices = menu.offered
    if prices is None:
        ends = np.clip([curve.lowest[0] / _WIDER, curve.highest[0] * _WIDER], *menu[2:])
        prices = np.geomspace(ends[0], ends[1], _POINTS)
    at_latest, *rates = curve.units_at(np.append(curve.latest, prices)[None])[0]
    sunk = float(sunk_costs(request)[0])
    units, margins = demand * np.array(rates) / at_latest, prices - request.terms["cost"][0] + sunk

    def use_at(value: float) -> float:
        return float(units[((margins - value) * units).argmax()])

    return min(shadow_price(use_at, left, prices[-1]), prices[-1]) - sunk


def sunk_costs(requests: Requests) -> Floats:
    """What a clearance leaves is worth nothing. Other stock that is left keeps its cost."""
    return np.asarray(requests.terms["cost"] * requests.terms["clearance"])
