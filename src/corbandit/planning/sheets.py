"""From decisions to a plan that can be read. A plan from a file and a live one both come here."""

from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.forecasts import Forecast, Forecaster
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.beliefs.shelf.regression import at_prices
from corbandit.errors import ModelError, OptionError
from corbandit.model.lines.line import Line
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.phrasing import argument
from corbandit.planning.agenda import Agenda
from corbandit.planning.order_columns import order_columns
from corbandit.planning.price_columns import price_columns
from corbandit.planning.recent_sales import RecentSales
from corbandit.planning.remarks import (
    LATELY,
    Remarks,
    remark_on_closures,
    remark_on_features,
    remark_on_history,
)
from corbandit.planning.results import Plan
from corbandit.policies.ordering.horizons import period_length
from corbandit.tables.table_rows import TableRows

DRAWS = 2_000

_POINTS = {"low": 0.1, "median": 0.5, "high": 0.9}
_PERIODS = {1: "day", 7: "week"}


def planned_line(model: Model, capacity: float | None) -> Line:
    line = model.line if isinstance(model, Model) else None
    if not isinstance(line, StockLine | ShelfLine):
        raise ModelError(
            "a plan needs a model that was built for stocking or shelf_pricing, such as "
            "cb.problems.stocking(price=3, cost=1)"
        )
    if capacity is not None and isinstance(line, ShelfLine):
        raise OptionError(f"{argument('capacity')} limits quantities, not prices; leave it out")
    return line


def plan_rng(seed: int, requests: Requests) -> np.random.Generator:
    """Each day's plan has luck of its own, or the same prices would be tried week after week."""
    return np.random.default_rng([seed, abs(int(requests.situations.days.min()))])


def laid_out(
    line: Line,
    belief: Forecaster,
    history: TableRows,
    recent: RecentSales,
    agenda: Agenda,
    requests: Requests,
    arms: Floats,
    seed: int,
) -> Plan:
    at, notes = requests.situations, [*history.notes, *agenda.notes]
    length, forecast, reasons = period_length(belief), belief.forecast(at), belief.reasons(at)
    period, remarks = _PERIODS.get(int(length), "month"), Remarks(len(at))
    rows, curves = recent.rows_of(at.groups), None
    remark_on_closures(remarks, at, (forecast.closed > 0.5) & ~recent.have_stopped(length)[rows])
    if isinstance(belief, ShelfForecaster):
        curves, unchanged = belief.curves(at), forecast.mean
        forecast = belief.forecast(at_prices(at, arms, drawn=np.isnan(agenda.fixed)))
        reasons["price"] = np.divide(
            forecast.mean, unchanged, np.ones(len(at)), where=unchanged > 0
        )
        own = price_columns(belief, curves, requests, arms, remarks)
    else:
        own = order_columns(belief, requests, arms, DRAWS, plan_rng(seed, requests), remarks, notes)
    remark_on_history(remarks, at, recent, period, length)
    remark_on_features(remarks, at, history.situations)

    points = forecast.quantile(np.tile(list(_POINTS.values()), (len(at), 1)))
    is_new = (recent.periods_known[rows] == 0) & ~belief.has_seen(at.groups)
    kept = _share_without_tail(forecast, is_new)
    reasons["usual level"] = reasons["usual level"] * kept
    columns: dict[str, Any] = {
        line.option: arms if curves else _plain(arms),
        "forecast": (forecast.mean * kept).round(3),
        **{name: _plain(column) for name, column in zip(_POINTS, points.T, strict=True)},
        **own,
        "recent": recent.mean(LATELY)[rows].round(2),
        **({"week_ago": recent.on(rows, at.days - 7)} if period == "day" else {}),
        "note": remarks.texts,
    }
    time = history.time_column or "date"
    keys = history.group_cells(at.groups.tolist())
    keys[time] = at.days.astype("datetime64[D]").astype("datetime64[ns]")
    for name in keys.keys() & columns.keys():
        raise OptionError(f"a plan has its own column {name!r}; rename the history's")
    return Plan(
        pd.DataFrame(keys | columns),
        pd.DataFrame(reasons),
        agenda.stopped,
        tuple(notes),
        line.option,
        history.group_columns,
        time,
        period,
        requests,
        recent,
        np.isin(at.groups.codes, at.groups.codes[remarks.need_look]),
        curves,
    )


def _share_without_tail(forecast: Forecast, is_new: Flags) -> Floats:
    """The share of a new item's mean that is left when demand counts only up to its high point.

    The slight chance that it is a giant would otherwise make up nearly all of the mean.
    """
    kept = np.ones(len(is_new))
    if is_new.any():
        shares = np.minimum((np.arange(100) + 0.5) / 100, _POINTS["high"])
        capped = forecast.quantile(np.tile(shares, (len(is_new), 1))).mean(axis=1)
        np.divide(capped, forecast.mean, kept, where=is_new & (capped > 0))
    return np.minimum(kept, 1)


def _plain(amounts: Floats) -> Any:
    """Whole numbers, if all are."""
    return amounts.astype(np.int64) if (amounts == amounts.round()).all() else amounts.round(6)
