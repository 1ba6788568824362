"""From a user's table to a `History`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.errors import DataError, OptionError, located
from corbandit.evaluate.backtests.history import History
from corbandit.evaluate.backtests.truth import Truth
from corbandit.model.features import checked_group
from corbandit.model.items import Items
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.model.situations import MISSING, Categories, Situations
from corbandit.phrasing import argument
from corbandit.tables.items import read_items
from corbandit.tables.pulls import read_pulls
from corbandit.tables.table_rows import TableRows

MAX_ROWS = 50_000_000
_SHORTEST_MONTH, _MEAN_MONTH = 28, 365.25 / 12


def read_history(
    setup: Setup,
    source: Any,
    items: Any,
    warm_up: int,
    baseline: Any,
    capacity: float | None,
    options: dict[str, Any],
) -> tuple[History, list[str]]:
    """The history, and notes on what was assumed. `options` are the reader's."""
    model, notes = setup.model, list[str]()
    hidden = {str(options.get(field)).casefold() for field in ("state", "outcome", "sold_out")}
    for name in setup.features.kinds:
        if name.casefold() in hidden:
            raise OptionError(
                f"column {name!r} is what a policy must guess, so it can't also be a feature"
            )
    read = partial(read_pulls, model, source, features=setup.features, states=True, ask=False)
    find = ("arm", "product") if counts_units(model) else ("arm",)  # as a plan does
    try:
        table = read(find=(*find, "time"), **options)
    except DataError as error:  # a column that is only called like a time may be no such thing
        if options.get("time") is not None:
            raise
        table = read(find=find, **options)
        notes.append(f"the rows were played as they stand, and not by their dates ({error})")
    group, names = list(table.group_columns) or None, table.situations.groups.names
    listed = read_items(items, model, group=group, known_groups=names, notes=notes)
    if table.is_daily and not options.get("absent") and _has_lead_times(model, listed, table):
        options = options | {"absent": "zero"}  # orders are placed on closed days too
        table = read(find=(*find, "time"), **options)
    history = _history_of(table, replace(setup, items=listed), warm_up, baseline, capacity)
    return history, [*table.notes, *notes]


def counts_units(model: Model) -> bool:
    """Whether a row is a period's sales, and not one customer."""
    return model.line is not None and model.line.kind in ("stocking", "shelf_pricing")


def _has_lead_times(model: Model, items: Items, table: TableRows) -> bool:
    stated = [model.line.terms if model.line else {}, *(item.terms for item in items.values())]
    return "lead_time" in table.pulls.terms or any(terms.get("lead_time") for terms in stated)


def _history_of(
    table: TableRows, setup: Setup, warm_up: int, baseline: Any, capacity: float | None
) -> History:
    """Put a table's rows in order, and leave each group's first `warm_up` periods unplayed."""
    model = setup.model
    is_stocking = model.line is not None and model.line.kind == "stocking"
    table = _one_row_a_pull(_while_listed(table, setup.items))
    periods, length = _calendar_periods(table) if counts_units(model) else (_moments(table), 1.0)
    if (np.diff(periods) < 0).any():
        order = np.argsort(periods, kind="stable")
        table, periods = table[order], periods[order]
    requests = replace(_requests(table, setup, baseline), capacity=capacity)

    codes = table.situations.groups.codes
    played = scored = _rows_before(codes) >= warm_up if warm_up else np.ones(len(table), np.bool_)
    if is_stocking and requests.terms["lead_time"].any():
        opens = np.full(len(table.situations.groups.names) + 1, periods[-1] + 1)
        np.minimum.at(opens, codes[played], periods[played])
        scored = played & (periods >= opens[codes] + requests.terms["lead_time"])
    if not scored.any():
        raise DataError(
            f"{table.source}: each group's first {warm_up} days aren't scored, nor any before its "
            f"first order comes, and there are no others; give a longer history, or a lower "
            f"{argument('warm_up')}"
        )
    parts = table.texts.get("split", Categories(np.broadcast_to(MISSING, len(table))))
    truth = _truth(table, model, scored)
    columns = truth, table.lines, table.instants, parts, periods
    history = History(setup, requests, *columns, length, played, scored)
    if history.keeps and len(table) > len(pd.unique(periods * (codes.max() + 2) + codes)):
        raise DataError(
            f"{table.source}: a group has several rows in one period, and its stock carries from "
            f"one period to the next; name the dates with {argument('time')}, and all that tells "
            f"the items apart with {argument('group')}"
        )
    return history


def _while_listed(table: TableRows, items: Items) -> TableRows:
    if not items or (is_listed := items.are_listed(table.situations)).all():
        return table
    table.notes.append(f"left out {np.sum(~is_listed):,} rows outside their items' dates")
    return table[is_listed]


def _one_row_a_pull(table: TableRows) -> TableRows:
    counts = table.pulls.counts
    table.refuse(counts % 1 > 0, "the count isn't a whole number; correct it")
    if not 0 < (total := counts.sum()) <= MAX_ROWS:
        raise DataError(
            f"{table.source}: there are {total:,.0f} rows to play, and a backtest takes from 1 to "
            f"{MAX_ROWS:,}"
        )
    is_undated = np.isnan(table.situations.days)
    table.refuse(is_undated & ~is_undated.all(), "the time is missing; fill it in")
    if (counts == 1).all():
        return table
    return table[np.arange(len(table)).repeat(counts.astype(np.int64))]


def _moments(table: TableRows) -> Ints:
    """Customers come one at a time, unless they share a time or a line."""
    days = table.situations.days
    if not np.isnan(days[0]):
        return np.unique(days, return_inverse=True)[1]
    return np.cumsum(np.r_[0, np.diff(table.lines) != 0])


def _calendar_periods(table: TableRows) -> tuple[Ints, float]:
    """Each row's period, and a period's length in days."""
    days, codes = np.floor(table.situations.days), table.situations.groups.codes
    if np.isnan(days[0]):
        return _unnamed_days(codes), 1.0
    distinct = np.sort(pd.unique(days))
    gap = float(np.diff(distinct).min()) if len(distinct) > 1 else 1.0
    length = _MEAN_MONTH if gap >= _SHORTEST_MONTH else 7.0 if gap >= 7 else 1.0
    steps = np.r_[0, np.round(np.diff(distinct) / length).cumsum()].astype(np.int64)
    return steps[distinct.searchsorted(days)], length


def _unnamed_days(groups: Ints) -> Ints:
    """Listed product by product, each one's rows are the same days.

    Listed day by day, a new day begins whenever a group comes round again.
    """
    if 2 * np.count_nonzero(np.diff(groups)) < len(groups):
        return _rows_before(groups)
    periods, day, stocked = [], 0, set[int]()
    for group in groups.tolist():
        if group in stocked:
            day, stocked = day + 1, set()
        stocked.add(group)
        periods.append(day)
    return np.array(periods)


def _rows_before(groups: Ints) -> Ints:
    return np.asarray(pd.Series(groups).groupby(groups, sort=False).cumcount(), dtype=np.int64)


def _requests(table: TableRows, setup: Setup, baseline: Any) -> Requests:
    """Terms and lists are looked up once for each group. A column of terms comes before them."""
    situations, names = table.situations, table.situations.groups.names
    codes = situations.groups.codes
    each = Situations(Categories(np.r_[: len(names), MISSING], names), np.zeros(len(names) + 1))
    baselines = _baselines(setup.model, baseline, names)
    by_group = Requests.of(setup.model, each, items=setup.items, baselines=baselines)
    is_used = np.bincount(codes + 1, minlength=len(each))[np.r_[1 : len(each), 0]] > 0
    for menu, rows in by_group.by_menu():
        usual = by_group.baselines[rows[is_used[rows]]]
        if menu.listed is not None and len(off := np.setdiff1d(usual[usual == usual], menu.listed)):
            raise OptionError(f"the baseline, {off[0]:g}, isn't on the list; add it, or correct it")

    def by_row(values: Any) -> Any:
        used = np.unique(values[is_used])
        return values[codes] if len(used) > 1 else np.broadcast_to(used[0], len(codes))

    terms = {name: by_row(values) for name, values in by_group.terms.items()}
    for name, own in table.pulls.terms.items():
        terms[name] = np.where(np.isnan(own), terms[name], own)
    menus, usual = by_row(by_group.menu_of), by_row(by_group.baselines)
    return replace(by_group, situations=situations, terms=terms, menu_of=menus, baselines=usual)


def _baselines(model: Model, given: Any, names: tuple[str, ...]) -> Floats | float:
    if given is None:
        return np.nan
    with located("baseline"):
        if not hasattr(given, "items"):
            return model.arm_value(given)
        by_group: Mapping[str | None, float] = {
            checked_group(group): model.arm_value(arm) for group, arm in given.items()
        }
        for stranger in sorted(map(str, by_group.keys() - set(names)))[:1]:
            raise OptionError(f"the history has no group {stranger!r}; correct its name")
    return np.array([by_group.get(name, np.nan) for name in (*names, None)])


def _truth(table: TableRows, model: Model, scored: Any) -> Truth:
    """The table's states or, on a line, the bounds that its arms and outcomes put on them."""
    pulls, line = table.pulls, model.line
    is_blank = np.isnan(pulls.arms) & scored
    actual = None if is_blank.any() else pulls.arms
    if actual is None and not is_blank[scored].all():
        place = table.place(int(is_blank.argmax()))
        table.notes.append(f"what was really done isn't scored, since it is missing in {place}")
    if counts_units(model):
        return Truth.of_sales(pulls.outcomes, pulls.sold_out, actual)
    if table.states is not None:
        return Truth(table.states, table.states, actual)
    if line is None:
        raise OptionError(
            f"{table.source}: name the column of states with {argument('state')}; outcomes can "
            "stand in for them only with prices, bids or quantities"
        )
    return Truth.of_offers(line, pulls.arms, pulls.outcomes == 1)
