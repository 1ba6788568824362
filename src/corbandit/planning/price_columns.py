"""What a plan says of each shelf price, beyond the forecast at that price."""

from typing import Any

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.shelf.curves import DemandCurves
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.model.requests import Requests
from corbandit.planning.remarks import BY_HAND, Remarks, first_rows
from corbandit.policies.repricing.markdowns import limited_stock, sunk_costs
from corbandit.policies.repricing.price_points import on_ending
from corbandit.tables.days import day_text

_NOISE = 1e-6


def price_columns(
    belief: ShelfForecaster,
    curves: DemandCurves,
    requests: Requests,
    prices: Floats,
    remarks: Remarks,
) -> dict[str, Any]:
    """Each change is from the latest price that has a result.

    Where stock is limited, it is that of an average period until the deadline.
    """
    both, stock = np.column_stack([curves.latest, prices]), limited_stock(belief, requests, curves)
    share = stock.left / np.nan_to_num(stock.periods, posinf=1)
    units = np.minimum(curves.units_at(both), share[:, None]) + 0 * both
    costs = requests.terms["cost"] - np.isfinite(stock.left) * sunk_costs(requests)
    profits = (both - costs[:, None]) * units
    elasticity, low, high = curves.elasticity_interval(prices)
    _remark_on_prices(remarks, curves, requests, prices)
    _remark_on_rules(remarks, curves.latest, requests, prices)
    remarks.warn(
        belief.is_flat & curves.have_moved & (low < -1) & (high > -1),
        "slope in doubt: sales barely followed the price, perhaps because cuts followed weak sales",
    )
    is_counted = ~np.isnan(requests.item_column("on_hand", np.nan))
    remarks.warn(
        is_counted & np.isinf(stock.left) & (requests.terms["clearance"] > 0),
        "no last date to clear its stock by",
    )
    remarks.warn(stock.left == 0, "none left to sell")
    remarks.add(
        (stock.left > 0) & (stock.left < np.inf) & first_rows(requests.situations),
        lambda row: (
            f"at this price, about {units[row, 1] * stock.periods[row]:,.0f} of the "
            f"{stock.left[row]:,g} left would sell in time"
        ),
    )
    is_trial = curves.have_moved & (np.diff(profits)[:, 0] < 0) & (curves.latest >= costs)
    remarks.add(is_trial & _are_free(requests) & requests.allow(curves.latest), "a trial move")
    return {
        "old_price": curves.latest,
        "elasticity": elasticity.round(3),
        "elasticity_low": low.round(3),
        "elasticity_high": high.round(3),
        "units_change": np.diff(units)[:, 0].round(2),
        "profit_change": np.diff(profits)[:, 0].round(2),
    }


def _remark_on_prices(
    remarks: Remarks, curves: DemandCurves, requests: Requests, prices: Floats
) -> None:
    is_free = _are_free(requests)
    remarks.add(~is_free, BY_HAND)
    is_unknown, moves = curves.lowest == curves.highest, prices != curves.latest
    remarks.add(is_unknown & moves & is_free, "slope unknown: a trial move")
    remarks.add(is_unknown & ~(moves & is_free), "slope unknown")
    remarks.warn(curves.have_moved & curves.extrapolate(prices), "beyond the prices charged so far")
    has_slipped = np.isfinite(curves.slipped) & first_rows(requests.situations)
    remarks.need_look |= has_slipped & (curves.slipped == curves.until)
    remarks.add(
        has_slipped,
        lambda row: f"left out its price on {day_text(curves.slipped[row])}, which looks mistyped",
    )


def _remark_on_rules(remarks: Remarks, old: Floats, requests: Requests, prices: Floats) -> None:
    """Where one of the shop's rules had to give way to another."""
    highest = np.array(
        [of.highest if of.offered is None else of.offered[-1] for of in requests.menus]
    )
    costs, is_first = requests.terms["cost"], first_rows(requests.situations)
    is_hopeless = costs > highest[requests.menu_of]
    remarks.warn(is_hopeless & is_first, "its cost is above its highest price")
    remarks.warn((prices < costs) & ~is_hopeless, "below its cost")

    terms, is_free = requests.terms, _are_free(requests)
    is_large = np.abs(prices / old - 1) * 100 > terms["max_change"] + _NOISE
    remarks.warn(
        is_first & is_free & (terms["max_change"] > 0) & is_large,
        "more than the largest change, to reach its cost or its allowed prices",
    )
    is_off = np.abs(on_ending(prices[:, None], terms["ending"])[:, 0] - prices) > _NOISE
    remarks.add(
        is_first & is_free & (terms["ending"] > 0) & is_off,
        "off the ending, which the other rules leave no room for",
    )


def _are_free(requests: Requests) -> Flags:
    return np.ones(len(requests), np.bool_) if requests.fixed is None else np.isnan(requests.fixed)
