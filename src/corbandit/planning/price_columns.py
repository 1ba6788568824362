"""What a plan says of each shelf price, beyond the forecast at that price."""

from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.shelf.curves import DemandCurves
from corbandit.model.requests import Requests
from corbandit.planning.remarks import BY_HAND, Remarks, first_rows


def price_columns(
    curves: DemandCurves, requests: Requests, prices: Floats, remarks: Remarks
) -> dict[str, Any]:
    """Each change is from the latest price that has a result."""
    both = np.column_stack([curves.latest, prices])
    units = curves.units_at(both) + 0 * both
    profits = (both - requests.terms["cost"][:, None]) * units
    elasticity, low, high = curves.elasticity_interval(prices)
    _remark_on_prices(remarks, curves, requests, prices)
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
    is_free = np.isnan(requests.fixed) if requests.fixed is not None else np.ones(len(prices), bool)
    remarks.add(~is_free, BY_HAND)
    is_unknown, moves = curves.lowest == curves.highest, prices != curves.latest
    remarks.add(is_unknown & moves & is_free, "slope unknown: a trial move")
    remarks.add(is_unknown & ~(moves & is_free), "slope unknown")
    remarks.warn(curves.have_moved & curves.extrapolate(prices), "beyond the prices charged so far")

    highest = np.array(
        [of.highest if of.offered is None else of.offered[-1] for of in requests.menus]
    )
    costs, is_first = requests.terms["cost"], first_rows(requests.situations)
    is_hopeless = costs > highest[requests.menu_of]
    remarks.warn(is_hopeless & is_first, "its cost is above its highest price")
    remarks.warn((prices < costs) & ~is_hopeless, "below its cost")
