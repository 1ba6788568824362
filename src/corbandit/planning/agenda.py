"""Which items to plan, for which periods, and what is known of those."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.errors import DataError, OptionError, listing, unknown
from corbandit.model.items import NO_ITEMS, Items
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import MISSING, Categories, Situations
from corbandit.phrasing import argument
from corbandit.planning.recent_sales import RecentSales
from corbandit.policies.ordering.horizons import days_later
from corbandit.tables.chains import partial_headers, spread
from corbandit.tables.days import day_keys, day_text
from corbandit.tables.grids import Dialect
from corbandit.tables.marks import are_blank, filled
from corbandit.tables.pulls import read_future
from corbandit.tables.reading import read_table
from corbandit.tables.situations import referring_to, spelt_as, weekdays
from corbandit.tables.table_rows import TableRows

MAX_ROWS = 2_000_000


@dataclass(frozen=True, eq=False)
class Agenda:
    """The rows to plan."""

    situations: Situations
    terms: Mapping[str, Floats]  # NaN where a row has none of its own
    fixed: Floats  # the user's own quantities or prices, and NaN elsewhere
    stopped: tuple[str, ...]  # the items that were set aside
    notes: list[str]

    def requests(self, model: Model, items: Items, capacity: float | None) -> Requests:
        requests = Requests.of(model, self.situations, items=items, terms=self.terms)
        return replace(requests, capacity=capacity, fixed=self.fixed)


def draw_up(
    model: Model,
    history: TableRows,
    recent: RecentSales,
    items: Items,
    days: Floats,
    period_length: float,
    future: Any,
    reading: Mapping[str, Any],
) -> Agenda:
    """The rows of `future`, for all items if it names none, and on the `days` if it has none."""
    notes: list[str] = []
    if future is None:
        rows = Pulls.of(Situations(Categories.of([None]), np.full(1, np.nan)), np.nan, np.nan)
    else:
        rows = _read(model, future, history, [*filter(None, recent.names), *items], reading, notes)
    if np.isnan(rows.situations.days).all():
        _check_steps(recent.days, period_length)
        rows = _on_each(rows, days)
    else:
        _check_periods(rows.situations, period_length)
    active, stopped = _active(recent, items, period_length)
    if rows.situations.groups.names:
        named, stopped = set(rows.situations.groups.tolist()), []
        if left_out := [name for name in active if name and name not in named]:
            notes.append(
                f"{argument('future')} has no row for these, so they weren't planned: "
                f"{listing(left_out, 5)}"
            )
    else:
        rows = _for_each(rows, active)
        rows = rows[_are_in_season(model, rows, items, period_length)]
    if stopped:
        notes.append(
            f"set aside, since they have stopped selling: {listing(stopped)}; to plan one, give "
            "it an on_hand or a new first date among the items"
        )
    if not (len(rows) or recent.names or items):
        raise DataError("there is nothing to plan yet; first give some sales, or some items")
    if not len(rows):
        raise DataError(
            "there is nothing to plan, since every item has stopped selling or is outside its "
            f"first and last dates; list what to plan with {argument('future')}"
        )
    at = _with_features(rows.situations, history)
    _check_flags(at, history.situations)
    _check_days(at, recent, notes)
    _check_likes(at.groups, recent, items)
    if strangers := items.strangers(at.groups.tolist()):
        notes.append(f"not among the items, so given the usual terms: {listing(strangers)}")
    _check_costs(at.groups, history.pulls, items, notes)
    return Agenda(at, _terms(rows, history.pulls, items), rows.arms, tuple(stopped), notes)


def _read(
    model: Model,
    future: Any,
    history: TableRows,
    known: list[str],
    reading: Mapping[str, Any],
    notes: list[str],
) -> Pulls:
    """Under the history's names for its columns, as far as it has them."""
    dialect: Any = {name: reading.get(name) for name in Dialect._fields if name != "sheet"}
    time, kinds = history.time_column or "date", history.features.kinds
    table = read_table(future, [time, *history.group_columns, *kinds], **dialect)
    named: dict[str, Any] = {"time": time if table.find(time) else None}
    partial = partial_headers(table, history.group_columns, known)
    if any(map(table.find, history.group_columns)):
        named["group"] = partial or history.group_columns
    rows = read_future(
        model,
        future,
        features={name: kind for name, kind in kinds.items() if table.find(name)},
        find=("group", "product", "time", "terms", "arm") if known else ("time", "terms", "arm"),
        known_groups=known,
        most_rows=MAX_ROWS,
        date_order=history.date_order,
        date_format=reading.get("date_format"),
        **dialect,
        **named,
    )
    if not len(rows):
        raise DataError(f"{rows.source}: there are no rows to plan; add some, or leave it out")
    if partial:
        sources, groups = spread(rows.situations.groups, partial, history.group_columns, known)
        _check_size(len(sources))
        rows = rows[sources].with_situations(groups=groups)
    at = replace(rows.situations, groups=referring_to(rows.situations.groups, known))
    if rows.time_column:
        rows.refuse(np.isnan(at.days), "the date is missing; fill it in")
    if rows.group_columns:
        rows.refuse(at.groups.codes == MISSING, "the item is missing; fill it in")
    _, firsts = np.unique(day_keys(at.groups, np.nan_to_num(at.days)), return_index=True)
    rows.refuse(~np.isin(np.arange(len(rows)), firsts), "this item and day came before; keep one")
    notes += [f"in {rows.source}, {note}" for note in rows.notes]
    return rows.with_situations(groups=at.groups, days=np.floor(at.days)).pulls


def _active(
    recent: RecentSales, items: Items, period_length: float
) -> tuple[list[str | None], list[str]]:
    """An item whose stock was counted, or that was listed anew, is wanted whatever it has sold."""
    groups = Categories.of([*recent.names, *sorted(items.keys() - set(recent.names))])
    rows = recent.rows_of(groups)
    is_wanted = ~np.isnan(items.column("on_hand", groups)) | (groups.codes == MISSING)
    is_wanted |= items.column("first", groups) > recent.last_sales[rows]
    has_stopped = recent.have_stopped(period_length)[rows] & ~is_wanted
    is_named = ~(items.column("last", groups) <= recent.days.max(initial=-np.inf))
    stopped = groups[has_stopped & is_named].tolist()
    return groups[~has_stopped].tolist(), sorted(filter(None, stopped))


def _are_in_season(model: Model, rows: Pulls, items: Items, period_length: float) -> Flags:
    """An item's first delivery has to be ordered before its first day."""
    at = rows.situations
    waits = Requests.of(model, at, items=items, terms=rows.terms).terms.get("lead_time")
    arrivals = at.days if waits is None else days_later(at.days, waits, period_length)
    return items.are_listed(at) | items.are_listed(Situations(at.groups, arrivals))


def _terms(rows: Pulls, history: Pulls, items: Items) -> dict[str, Floats]:
    """Where neither a row nor its item has a term that the history has, the latest one holds."""
    terms = dict(rows.terms)
    for name, latest in history.latest_terms(rows.situations.groups, items).items():
        own = terms.get(name, latest)
        terms[name] = np.where(np.isnan(own), latest, own)
    return terms


def _on_each(rows: Pulls, days: Floats) -> Pulls:
    _check_size(len(rows) * len(days))
    repeated = rows[np.arange(len(rows)).repeat(len(days))]
    return replace(repeated, situations=replace(repeated.situations, days=np.tile(days, len(rows))))


def _for_each(rows: Pulls, names: list[str | None]) -> Pulls:
    _check_size(len(rows) * len(names))
    groups = Categories.of(names)[np.arange(len(names)).repeat(len(rows))]
    repeated = rows[np.tile(np.arange(len(rows)), len(names))]
    return replace(repeated, situations=replace(repeated.situations, groups=groups))


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise OptionError(
            f"the plan would have {rows:,} rows, and the limit is {MAX_ROWS:,}; plan fewer periods"
        )


def _with_features(at: Situations, history: TableRows) -> Situations:
    """A planned day needs every feature. Its categories are spelt as the history's are."""
    context = dict(at.context)
    for name in history.features.kinds:
        if name in history.marks and name in context:
            context[name] = filled(context[name])
        absent = weekdays(at.days) if name == history.features.weekday else np.full(len(at), np.nan)
        column = context.setdefault(name, absent)
        if isinstance(column, Categories):
            seen = history.situations.context.get(name)
            context[name] = spelt_as(column, seen.names if isinstance(seen, Categories) else ())
        for row in np.flatnonzero(are_blank(column))[:1].tolist():
            [group] = at.groups[row : row + 1].tolist()
            raise DataError(
                f"the feature {name!r} is missing{f' for {group!r}' if group else ''} on "
                f"{day_text(at.days[row])}; give {argument('future')} a table of the days to plan "
                f"with a column {name!r}, filled in on every row, or leave the feature out"
            )
    return replace(at, context=context)


def _check_flags(at: Situations, history: Situations) -> None:
    """A promo of 20, where the history has only 0 and 1, would compound its effect twenty times."""
    for name, column in at.context.items():
        seen = history.context.get(name)
        if not (isinstance(column, np.ndarray) and isinstance(seen, np.ndarray) and len(seen)):
            continue
        low, high = np.fmin.reduce(seen), np.fmax.reduce(seen)
        if not low < high or ((seen > low) & (seen < high)).any():
            continue
        for row in np.flatnonzero(np.maximum(low - column, column - high) > high - low)[
            :1
        ].tolist():
            [group] = at.groups[row : row + 1].tolist()
            raise DataError(
                f"the feature {name!r} is {column[row]:g}{f' for {group!r}' if group else ''} on "
                f"{day_text(at.days[row])}, but the history has only {low:g} and {high:g}, so it "
                f"can't tell what that would sell; write one of those in {argument('future')}"
            )


def _check_steps(days: Floats, period_length: float) -> None:
    """A quarter's sales would otherwise be planned for one month."""
    if len(days) > 3 and (step := np.diff(days).min()) > 1.5 * period_length > 1.5:
        raise DataError(
            f"the history's dates are {step:g} days or more apart, and a period is a day, a week "
            f"or a month; give sales by one of those, or the dates to plan in {argument('future')}"
        )


def _check_periods(at: Situations, period_length: float) -> None:
    """Each row is given a whole period's demand."""
    order = np.lexsort((at.days, at.groups.codes))
    days, is_same = at.days[order], np.diff(at.groups.codes[order]) == 0
    for row in np.flatnonzero(is_same & (np.diff(days) < 0.75 * period_length))[:1].tolist():
        raise DataError(
            f"{argument('future')} has both {day_text(days[row])} and {day_text(days[row + 1])}, "
            f"but the history goes by {'weeks' if period_length < 8 else 'months'}; give one "
            "date for each, or a daily history"
        )


def _check_likes(groups: Categories, recent: RecentSales, items: Items) -> None:
    known = {*filter(None, recent.names)}
    for name in sorted({*filter(None, groups.tolist())} - known):
        like = items[name].like if name in items else None
        if like and like not in known and like not in items:
            raise DataError(f"the items: {name!r}: like: {unknown('item', like, sorted(known))}")


def _check_costs(groups: Categories, history: Pulls, items: Items, notes: list[str]) -> None:
    latest = history.latest_terms(groups, NO_ITEMS).get("cost", np.nan)
    if dearer := dict.fromkeys(groups[latest > 1.01 * items.column("cost", groups)].tolist()):
        notes.append(
            "these were planned on the items' cost, though the history's latest is higher: "
            f"{listing(map(str, dearer), 5)}"
        )


def _check_days(at: Situations, recent: RecentSales, notes: list[str]) -> None:
    if len(recent.days) and at.days.min() <= recent.days[-1]:
        notes.append(
            f"the history already runs to {day_text(recent.days[-1])}, so the plan for "
            f"{day_text(at.days.min())} draws on sales that came later"
        )
