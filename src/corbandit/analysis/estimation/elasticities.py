"""How a shelf's sales answer to its price, for estimates and reports."""

import math
from dataclasses import dataclass

import numpy as np

from corbandit.beliefs.shelf.curves import DemandCurves


@dataclass(frozen=True)
class Elasticity:
    """The per cent by which units change when the latest shelf price rises by one per cent."""

    mean: float
    low: float
    high: float
    lowest_price: float  # that has been charged. If it is also the highest,
    highest_price: float  # the figures come from other items, or are only a guess


def elasticities(curves: DemandCurves) -> list[Elasticity | None]:
    columns = *curves.elasticity_interval(curves.latest), curves.lowest, curves.highest
    rows = np.column_stack(columns).tolist()
    return [None if math.isnan(row[-1]) else Elasticity(*row) for row in rows]
