"""The one reader of results: any table, in any layout, into `Pulls`.

A row may be a pull, a count of equal pulls, a period's totals or a till's line. Whether a number
is a day's demand, or only its sales, is settled here.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corbandit.arrays import Flags
from corbandit.errors import CorbanditError, DataError, located
from corbandit.model.features import Features
from corbandit.model.items import NO_ITEMS, Items
from corbandit.model.model import Model
from corbandit.model.situations import Categories, Situations
from corbandit.phrasing import argument
from corbandit.tables import layouts, results
from corbandit.tables.absences import absent_days, with_absent_days
from corbandit.tables.columns import Column
from corbandit.tables.dates import read_times
from corbandit.tables.days import day_keys, refuse_day, summed
from corbandit.tables.field_names import Fields
from corbandit.tables.reading import read_tables
from corbandit.tables.results import ResultFields
from corbandit.tables.rewards import with_rewards_read
from corbandit.tables.situations import read_situations, spelt_as
from corbandit.tables.table import Table
from corbandit.tables.table_rows import TableRows
from corbandit.tables.voids import voided

_DATE_HEADERS = ("*date*", "day", "*time*", "datum", "created*")


@dataclass(frozen=True)
class _Needs:
    find: Collection[str]
    states: bool
    by_id: bool
    by_day: bool
    complete: bool
    items: Items


def read_pulls(
    model: Model,
    source: Any,
    *,
    features: Features | Mapping[str, str] | None = None,
    find: Collection[str] = (),
    states: bool = False,
    by_id: bool = False,
    by_day: bool = True,
    ask: bool = True,
    complete: bool = False,
    items: Items = NO_ITEMS,
    known_groups: Collection[str] = (),
    most_rows: int | None = None,
    **options: Any,
) -> TableRows:
    """Read a path, a list of them, a frame, a dict of columns or (arm, reward) pairs.

    `options` are the user's own keywords, as in `Fields`. The rest say what the caller needs:

    - `find`: the fields to read even if they weren't named, such as "time", "group" or "terms".
      With "product", columns that are called like a shop or a product give the group.
    - `states`: it can use the hidden values themselves, and prefers them.
    - `by_id`: each row is a decision's result, and needs no arm.
    - `by_day`: dates sum a till's lines. `ask`: the user must say what absent days mean.
    - `complete`: a row without a result is an error, unless it is marked as pending.
    - `items` have the terms under which rewards were paid, and `known_groups` the spellings to use.
    """
    fields = Fields(model, features, options, is_history=states)
    needs = _Needs({*find, *["id"] * by_id}, states, by_id, by_day, complete, items)
    is_survey = states and fields.line is not None and fields.line.kind == "pricing"
    parts = [_lines(table, fields, needs) for table in _tables(source, fields, is_survey)]
    if len({part.is_daily for part in parts}) > 1:
        raise DataError(f"{parts[0].source}: only some of the files have dates; give all the same")
    rows = _spelt(TableRows.joined(parts), known_groups)
    del parts  # a chain's lines are large
    rows = _days(rows, fields, ask) if rows.is_daily else _usable(rows, fields, needs)
    if fields.counts_units:
        rows = _with_sell_outs(rows, fields)
    elif rows.states is not None and not states:
        raise DataError(
            f"{rows.source}: column {rows.state_column!r} has the hidden states, which no pull "
            f"shows; name the arms and results with {fields.naming('arm')} and "
            f"{fields.naming('outcome')}, or use the table as a history or in a backtest"
        )
    elif fields.is_offer and not by_id:
        rows = _noting_one_side(rows, fields)
    return _finished(rows, most_rows)


def read_future(
    model: Model,
    source: Any,
    *,
    features: Features | Mapping[str, str] | None = None,
    find: Collection[str] = ("key", "customer", "group", "time", "terms", "arm"),
    known_groups: Collection[str] = (),
    most_rows: int | None = None,
    **options: Any,
) -> TableRows:
    """Read a table of choices to make. It has no results, and an arm only where one is fixed."""
    fields, parts = Fields(model, features, options), []
    for table in _tables(source, fields):
        rows = read_situations(table, fields, find)
        planned = fields.line.option if fields.line and "arm" in find else "arm"
        header = fields.named.get("arm") or planned
        column = table.find(header) if "arm" in find else None
        if column := column or fields.column(table, "arm", "arm" in find):
            rows = rows.with_pulls(arms=results.read_arms(column, fields))
        parts.append(rows)
    return _finished(_spelt(TableRows.joined(parts), known_groups), most_rows)


def _tables(source: Any, fields: Fields, is_survey: bool = False) -> Iterator[Table]:
    pair = [fields.named.get(field) or field for field in ("arm", "reward")]
    return read_tables(source, fields.expected, is_survey, pair, fields.dialect)


def _spelt(rows: TableRows, known: Collection[str]) -> TableRows:
    return rows.with_situations(groups=spelt_as(rows.situations.groups, known))


def _finished(rows: TableRows, most: int | None) -> TableRows:
    if most is not None and len(rows) > most:
        raise DataError(f"{rows.source}: more rows than the limit of {most:,}; split it")
    return replace(rows, notes=list(dict.fromkeys(rows.notes)))


def _lines(given: Table, fields: Fields, needs: _Needs) -> TableRows:
    """One table's rows as they stand. `is_daily` says that they are still to be summed."""
    table = layouts.by_date_and_product(given, fields)
    find = {*needs.find, "time"} if table is not given else set(needs.find)
    has_dates = (
        needs.by_day and fields.column(table, "time", "time" in find)
    ) or table is not given
    found = results.find_results(table, fields, needs.by_id, needs.states, "arm" in find)
    if needs.by_id:
        fields.required(table, "id")
    if found is None and fields.is_stock and has_dates:
        found = ResultFields(fields.column(table, "arm"), layouts.unit_lines(table, fields))
    if found is None:
        lacking = ("state", "outcome") if fields.is_stock else ("outcome", "reward")
        raise results.missing_results(table, fields, needs.states, *lacking)
    units = (found.state or found.outcome) if fields.counts_units else None
    is_daily = bool(units and has_dates and not (found.count or needs.by_id))
    if is_daily and (found.state or not found.arm):
        find.discard("terms")  # a till's "price" may be a line's total

    if units and units.name in table.merged:
        raise DataError(
            f"{table.source}: column {units.name!r} has a cell that is merged over several rows; "
            "give each row its own quantity"
        )
    is_void = voided(table, fields, units.numbers({}) if units and not needs.by_id else None)
    if is_void.any():
        table = table.only(~is_void)
        found = ResultFields(*(column and column.only(~is_void) for column in found))
    rows = _with_results(read_situations(table, fields, find), table, found, fields, is_daily)
    if is_daily and table.doubtful_totals and not rows.group_columns:
        raise DataError(
            f"{table.source}: {table.unit} {table.doubtful_totals[0]} is called a total, and isn't "
            f"the sum of the others; remove such lines, or give {fields.naming('group')}"
        )
    if units and not is_daily and rows.time_column is None:
        rows.notes.extend(_unsummed_notes(table, fields, rows))
    if not is_daily:
        _check_subjects(table, found, rows, fields, needs)
        rows = with_rewards_read(rows, fields, needs.items)
    return _with_totals(rows, found.visitors, fields) if found.visitors else rows


def _with_results(
    rows: TableRows, table: Table, found: ResultFields, fields: Fields, is_daily: bool
) -> TableRows:
    model, line, beside = fields.model, fields.line, dict(rows.beside)
    arms = results.read_arms(found.arm, fields) if found.arm else rows.pulls.arms
    outcomes, counts = rows.pulls.outcomes, rows.pulls.counts
    if found.reward and not is_daily:
        beside["reward"] = found.reward.numbers()
    if fields.counts_units and (units := found.state or found.outcome):
        outcomes = units.numbers({})
        outcomes = outcomes if is_daily else results.checked_units(units, fields, outcomes)
    elif found.state:
        beside["state"] = values = results.read_states(found.state, fields)
        outcomes = np.where(np.isnan(arms + values), np.nan, values >= arms) if line else outcomes
    elif found.outcome and line:
        outcomes = results.read_successes(found.outcome, line, fields, bool(found.visitors))
        outcomes = 1 - outcomes if line.kind == "bidding" and not found.visitors else outcomes
    elif found.outcome and any(entry.has_labels for entry in model.table):
        beside["label"] = labels = results.read_labels(found.outcome, model)

        def position(arm: float, code: int) -> int:
            return model.table[int(arm)].outcome_index(outcome=labels.names[code])

        known = (labels.codes >= 0) & ~np.isnan(arms)
        outcomes = results.for_each_kind(rows.place, known, position, arms, labels.codes)
    elif found.outcome:  # with no labels, an outcome is its reward
        shown, paid = found.outcome.numbers(), beside.get("reward", outcomes)
        reason = "contradicts the reward; correct one of them"
        found.outcome.refuse(~np.isclose(shown, paid) & ~np.isnan(shown + paid), reason)
        beside["reward"] = np.where(np.isnan(paid), shown, paid)
    if (flags := results.read_sold_out(table, fields)) is not None:
        beside["sold_out"] = flags
        outcomes = np.where(np.isnan(outcomes) & (flags == 1), 0, outcomes)
    if many := found.count or found.visitors:
        counts = many.numbers({})
        many.note("says how many pulls each row stands for")
    return replace(
        rows.with_pulls(arms=arms, outcomes=outcomes, counts=counts),
        beside=beside,
        is_daily=is_daily,
        is_counted=bool(many),
        state_column=found.state.name if found.state else None,
    )


def _has_result(rows: TableRows) -> Flags:
    found = ~np.isnan(rows.pulls.outcomes)
    for column in (rows.states, rows.rewards):
        found |= column is not None and ~np.isnan(column)
    return found | (rows.beside["label"].codes >= 0 if "label" in rows.beside else False)


def _check_subjects(
    table: Table, found: ResultFields, rows: TableRows, fields: Fields, needs: _Needs
) -> None:
    """A result needs its id or its arm, and its count. A history may lack the arm."""
    has_result, pulls = _has_result(rows), rows.pulls
    if needs.by_id:
        is_blank = rows.texts["id"].codes < 0
        reason = "names no id; fill it in, or remove the row"
        fields.required(table, "id").refuse(has_result & is_blank, reason)
    elif found.arm and not (needs.states or found.state or (fields.is_stock and found.outcome)):
        reason = "names no arm; fill it in, or remove the row"
        found.arm.refuse(has_result & np.isnan(pulls.arms), reason)
    if many := found.count or found.visitors:
        reason = "isn't a number of pulls; correct it, or rename the column"
        many.refuse((pulls.counts < 0) | (has_result & np.isnan(pulls.counts)), reason)
    is_excused = has_result
    if status := table.find("status"):  # an export of pulls marks those with no result yet
        is_excused = has_result | np.asarray(status.verbatim() == "pending")
    if needs.complete:
        reason = "there is no result; give either a reward or an outcome, or remove the row"
        rows.refuse(~is_excused, reason)
    _note_skipped(rows, ~has_result, "" if is_excused.all() else _FILL_IN)


_FILL_IN = "; if a blank means no sale, fill it in"


def _note_skipped(rows: TableRows, skipped: Flags, advice: str, lacking: str = "result") -> None:
    if count := int(skipped.sum()):
        others = f" and {count - 1:,} more" if count > 1 else ""
        first = f"{rows.unit} {rows.lines[skipped.argmax()]}"
        rows.notes.append(f"left out {first}{others}, with no {lacking}{advice}")


def _usable(rows: TableRows, fields: Fields, needs: _Needs) -> TableRows:
    is_usable = _has_result(rows)
    if not (needs.by_id or rows.state_column or fields.is_stock):
        _note_skipped(rows, is_usable & np.isnan(rows.pulls.arms), "", fields.word("arm"))
        is_usable &= ~np.isnan(rows.pulls.arms)
    if len(rows) and not is_usable.any() and not needs.complete:
        raise DataError(f"{rows.source}: no row has a result; fill them in")
    rows = replace(rows, rows_skipped=len(np.unique(rows.lines[~is_usable])))
    is_usable &= rows.pulls.counts > 0
    return rows if is_usable.all() else rows[is_usable]


def _with_totals(rows: TableRows, visitors: Column, fields: Fields) -> TableRows:
    """A period's totals become a row of offers that were taken, and a row of the others."""
    taken, offered = rows.pulls.outcomes, rows.pulls.counts
    visitors.refuse(taken > offered, "is fewer than the outcome; correct one of them")
    is_bid = fields.line is not None and fields.line.kind == "bidding"
    outcomes = np.add.outer(0 * taken, [not is_bid, is_bid])
    counts = np.column_stack([taken, offered - taken])
    both = replace(rows, beside={of: x for of, x in rows.beside.items() if of != "reward"})
    both = both[np.arange(len(rows)).repeat(2)]
    return both.with_pulls(outcomes=outcomes.ravel(), counts=counts.ravel())


def _days(lines: TableRows, fields: Fields, ask: bool) -> TableRows:
    """A till has lines for tips, say, which have no product or no quantity."""
    at, is_blank = lines.situations, np.isnan(lines.pulls.outcomes)
    if not len(lines):
        return lines
    if is_blank.all():
        raise DataError(f"{lines.source}: no row has a result; fill them in")
    lines.refuse(np.isnan(at.days) & ~is_blank, "the date is missing; fill it in")
    is_nameless = (at.groups.codes < 0) & bool(at.groups.names)
    if (is_nameless & ~is_blank).mean() > 0.25:
        lines.refuse(is_nameless & ~is_blank, "the group is missing; fill it in on every line")
    _note_skipped(lines, is_blank, _FILL_IN)
    _note_skipped(lines, is_nameless & ~is_blank, "", "group")
    lines = replace(lines, rows_skipped=int((is_blank | is_nameless).sum()))
    is_stray = is_nameless | np.isnan(at.days)
    lines = lines[~is_stray] if is_stray.any() else lines
    days = summed(lines, fields)
    has_stock = not np.isnan(days.pulls.arms).all()
    meaning = fields.absent or (None if ask else "mixed")
    if not fields.is_stock or (meaning is None and has_stock and len(days) == len(lines)):
        meaning = fields.absent or "closed"  # whoever wrote down each day would have written a 0
    del lines
    with located(days.source):
        days = with_absent_days(days, meaning)
    is_unknown = np.isnan(days.pulls.outcomes)
    return days[~is_unknown] if is_unknown.any() else days


def _with_sell_outs(rows: TableRows, fields: Fields) -> TableRows:
    """Sales that reach the stock only bound the demand, unless a column says otherwise."""
    units, beside = rows.pulls.outcomes, dict(rows.beside)
    stock = rows.pulls.arms if fields.is_stock else np.nan
    # A "demand" that reaches the stock and never passes it is sales by another name.
    is_demand = rows.state_column is not None and (
        "demand" in rows.state_column.casefold()
        or (units > stock).any()
        or not (units == stock).any()
    )
    if not is_demand:
        reason = "is more than the stock; correct one of them"
        if rows.is_daily:
            refuse_day(rows, units > stock, reason)
        rows.refuse(units > stock, f"what was sold {reason}")
    sold_out = (units == stock) & (not is_demand)
    if (flags := beside.pop("sold_out", None)) is not None:
        sold_out = np.where(np.isnan(flags), sold_out, flags == 1)
    if is_demand:
        beside["state"] = np.where(sold_out, np.nan, units) if sold_out.any() else units
    return replace(rows.with_pulls(sold_out=sold_out), beside=beside)


def _noting_one_side(rows: TableRows, fields: Fields) -> TableRows:
    """A list of orders leaves out those who didn't buy."""
    is_bid = fields.line is not None and fields.line.kind == "bidding"
    if rows.states is not None or not len(rows) or (rows.pulls.outcomes == is_bid).any():
        return rows
    lacking, option = ("a lost auction", "bid") if is_bid else ("a non-sale", "price")
    rows.notes.append(
        f"no row is {lacking}, so no {option} can be inferred from this table alone; add the "
        "offers that failed, or a column of visitors"
    )
    return replace(rows, is_one_sided=True)


def _unsummed_notes(table: Table, fields: Fields, rows: TableRows) -> Iterator[str]:
    """What the dates say against taking each row as a day."""
    headers = (name for pattern in _DATE_HEADERS for name in table.matching(pattern))
    if (header := next(headers, None)) is None or not len(rows) or rows.is_counted:
        return
    column, naming = table.column_at(table.columns.index(header)), fields.naming("time", header)
    try:
        days, are_dates = np.floor(read_times(column, fields.date_format).days), True
    except CorbanditError:
        texts = column.verbatim()  # they can still be seen to repeat
        if not re.search(r"\d+[/.-]\w+[/.-]\d+", str(texts[0])):
            return
        days, are_dates = texts.codes.astype(np.float64), False
    at = Situations(rows.situations.groups, days)[~np.isnan(days)]
    if len(np.unique(day_keys(at.groups, at.days))) < len(at):
        yield (
            f"dates repeat in column {header!r}, and each row was taken as a whole day; to sum "
            f"a till's lines by day, give {naming}, and {fields.naming('group')} for its products"
        )
    elif are_dates and np.isnan(rows.pulls.arms).all():
        dates = np.unique(at.days)
        every = Situations(Categories.of([None] * len(dates)), dates)
        if absent := len(absent_days(every, "zero", ())):
            yield (
                f"{absent:,} days are absent from column {header!r}, and were left out; if they "
                f"sold nothing, give {naming} and {argument('absent', 'zero')}"
            )
