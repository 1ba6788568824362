"""`corbandit.plan`: read a history, learn from it, and decide the coming periods."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from corbandit.beliefs.belief import Setup
from corbandit.beliefs.forecasts import Forecaster
from corbandit.errors import DataError
from corbandit.model.items import Items
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.options import NonNegative, Seed, checked
from corbandit.phrasing import argument
from corbandit.planning.agenda import draw_up
from corbandit.planning.earlier_plans import with_earlier_plans
from corbandit.planning.own_prices import teach_knowing_own_prices
from corbandit.planning.recent_sales import RecentSales
from corbandit.planning.results import Plan
from corbandit.planning.sheets import DRAWS, laid_out, plan_rng, planned_line
from corbandit.policies.auto import start_auto
from corbandit.policies.deciding import Rules, decide
from corbandit.policies.ordering.horizons import period_length
from corbandit.tables.items import read_items
from corbandit.tables.pulls import read_pulls

_Periods = Annotated[int, Field(ge=1, le=366)]


def plan(
    model: Model,
    history: Any,
    *,
    time: str | None = None,
    group: str | Sequence[str] | None = None,
    features: Mapping[str, str] | None = None,
    holidays: str | None = None,
    items: Any = None,
    future: Any = None,
    plans: Any = None,
    periods: int = 1,
    capacity: float | None = None,
    seed: int = 0,
    **reading: Any,
) -> Plan:
    """Plan every item's coming periods from its history. Nothing is stored.

    `history` is a file, a list of files or a frame, with a row for each sale or for each period.
    `time` and `group` name its columns of dates and of items, and `outcome` the units sold. Say
    when it sold out with `sold_out` (a column of yes and no) or `arm` (the stock), or give the
    earlier `plans` (files, frames, or a folder). Give `state` in place of `outcome` for a true
    demand. Other keywords say how the file is written, as for any table.

    `features` gives the kind, "number" or "category", of each column that demand depends on. The
    weekday and the time of year need no declaring, and `holidays` is a country such as "DE-BY".

    `items` has a row for each item, with its own terms, limits and stock. `future` lists the rows
    to plan and their features; a `quantity` that is filled in there stands. By default they are
    all items that still sell, in the next `periods`. `capacity` is what one period's orders may use
    between them.

    For shelf prices, `arm` names the column of prices, and `price` stands where `quantity` does.
    """
    line, seed = planned_line(model, capacity), checked("seed", seed, Seed)
    periods, capacity = checked_limits(periods, capacity)
    reading |= {"time": time, "group": group}
    find = ("time", "product", "arm")
    rows = read_pulls(model, history, features=features, find=find, ask=False, **reading)
    if not len(rows):
        raise DataError(f"{rows.source}: there are no sales to learn from; give a longer history")
    if rows.time_column is None:
        raise DataError(
            f"{rows.source}: no column of dates was found; name it with "
            f"{argument('time', 'COLUMN')}"
        )
    stated = read_items(
        items,
        model,
        rows.group_columns,
        rows.situations.groups.names,
        rows.notes,
        date_order=rows.date_order,
        **_dialect(reading),
    )
    if stated and not rows.group_columns:
        raise DataError(
            f"{rows.source}: no column says which item each row is; name it with "
            f"{argument('group', 'COLUMN')}, or leave out the items"
        )
    if plans is not None:
        rows = with_earlier_plans(rows, plans, model, stated)

    learner = start_auto(Setup(model, rows.features, holidays, items=stated))
    recent = RecentSales.of(rows.pulls)
    if isinstance(line, ShelfLine):
        teach_knowing_own_prices(learner, _telling(rows.pulls, recent, stated), seed)
    else:
        learner.teach(_telling(rows.pulls, recent, stated))
    belief = learner.belief
    assert isinstance(belief, Forecaster)

    days, length = belief.coming_days(periods), period_length(belief)
    agenda = draw_up(model, rows, recent, stated, days, length, future, reading)
    requests = agenda.requests(model, stated, capacity)
    rng = plan_rng(seed, requests)
    allocations, nothing = learner.allocate(requests, DRAWS, rng), np.full(len(requests), np.nan)
    decisions = decide(allocations, requests, Rules(), nothing, rng.random((len(requests), 2)))
    return laid_out(line, belief, rows, recent, agenda, requests, decisions.arms, seed)


def checked_limits(periods: object, capacity: object) -> tuple[int, float | None]:
    return checked("periods", periods, _Periods), checked("capacity", capacity, NonNegative | None)


def _telling(pulls: Pulls, recent: RecentSales, items: Items) -> Pulls:
    """The rows within each item's dates. One that is yet to come back has its earlier sales."""
    at = pulls.situations
    last_sales = recent.last_sales[recent.rows_of(at.groups)]
    comes_back = (items.column("first", at.groups) > last_sales) & (at.days <= last_sales)
    return pulls[items.are_listed(at) | comes_back]


def _dialect(reading: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in reading.items() if name != "group"}
