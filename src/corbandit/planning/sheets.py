"""From decisions to a plan that can be read. A plan from a file and a live one both come here."""

from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Floats
from corbandit.beliefs.forecasts import Forecaster
from corbandit.errors import ModelError, OptionError
from corbandit.model.line import Line, StockLine
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.planning.agenda import Agenda
from corbandit.planning.order_columns import order_columns
from corbandit.planning.recent_sales import RecentSales
from corbandit.planning.remarks import LATELY, Remarks, remark_on_closures, remark_on_history
from corbandit.planning.results import Plan
from corbandit.policies.ordering.horizons import period_length
from corbandit.tables.table_rows import TableRows

DRAWS = 2_000

_COLUMNS_BY_KIND = {StockLine.kind: order_columns}
_POINTS = {"low": 0.1, "median": 0.5, "high": 0.9}
_PERIODS = {1: "day", 7: "week"}


def planned_line(model: Model) -> Line:
    if not isinstance(model, Model) or not model.line or model.line.kind not in _COLUMNS_BY_KIND:
        raise ModelError(
            f"a plan needs a model that was built for {' or '.join(_COLUMNS_BY_KIND)}, such as "
            "cb.problems.stocking(price=3, cost=1)"
        )
    return model.line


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
    length, forecast = period_length(belief), belief.forecast(at)
    period, remarks = _PERIODS.get(int(length), "month"), Remarks(len(at))
    rows = recent.rows_of(at.groups)
    remark_on_closures(remarks, at, (forecast.closed > 0.5) & ~recent.have_stopped(length)[rows])
    own = _COLUMNS_BY_KIND[line.kind](belief, requests, arms, DRAWS, seed, remarks, notes)
    remark_on_history(remarks, at, recent, period, length)

    points = forecast.quantile(np.tile(list(_POINTS.values()), (len(at), 1)))
    columns: dict[str, Any] = {
        line.option: _plain(arms),
        "forecast": forecast.mean.round(3),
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
        pd.DataFrame(belief.reasons(at)),
        agenda.stopped,
        tuple(notes),
        line.option,
        history.group_columns,
        time,
        period,
        requests,
        recent,
        np.isin(at.groups.codes, at.groups.codes[remarks.need_look]),
    )


def _plain(amounts: Floats) -> Any:
    """Whole numbers, if all are."""
    return amounts.astype(np.int64) if (amounts == amounts.round()).all() else amounts.round(6)
