"""An item's demand curve over its data, in percentages of a chart from its top left."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.shelf.curves import DemandCurves

_POINTS, _DRAWS = 30, 200
_MARGIN = 1.05  # times the prices shown
_HEADROOM = 1.5  # times the curve's top, above which a period's sales are drawn at the edge


class CurveChart(NamedTuple):
    line: str  # SVG points
    band: str
    sales: list[tuple[float, float]]
    old: float | None  # where the prices are
    new: float
    top: float  # units
    ends: tuple[float, float]  # prices


def curve_chart(curve: DemandCurves, price: float, prices: Floats, sales: Floats) -> CurveChart:
    """The curve has one row, and is for the planned period. The band holds it 8 times in 10."""
    is_known = ~np.isnan(prices + sales)
    prices, sales = prices[is_known], sales[is_known]
    shown = np.r_[prices, price, curve.latest]
    ends = round(np.nanmin(shown) / _MARGIN, 2), round(np.nanmax(shown) * _MARGIN + 0.005, 2)
    grid = np.linspace(max(ends[0], np.nanmin(shown) / 2), ends[1], _POINTS)
    means = curve.units_at(grid[None])[0]
    draws = curve.draws(grid[None], _DRAWS, np.random.default_rng(0))[0]
    low, high = np.quantile(draws, [0.1, 0.9], axis=0)
    top = round_above(max(means.max(), min(sales.max(initial=0), _HEADROOM * means.max())))

    def placed(across: Floats, units: Floats) -> list[tuple[float, float]]:
        xs = 100 * (across - ends[0]) / (ends[1] - ends[0])
        ys = 100 - 100 * np.minimum(units / top, 1)
        return list(zip(xs.round(1).tolist(), ys.round(1).tolist(), strict=True))

    def points(pairs: list[tuple[float, float]]) -> str:
        return " ".join(f"{x},{y}" for x, y in pairs)

    (old, _), (new, _) = placed(np.r_[curve.latest, price], np.zeros(2))
    band = points(placed(grid, low) + placed(grid, high)[::-1])
    line, dots = points(placed(grid, means)), placed(prices, sales)
    return CurveChart(line, band, dots, old if old == old else None, new, top, ends)


def round_above(value: float) -> float:
    unit = 10 ** np.floor(np.log10(value or 1))
    return float(
        next(unit * size for size in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if unit * size >= value)
    )
