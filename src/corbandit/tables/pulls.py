"""The one reader of results: any table, in any layout, into `Pulls`.

A row may be a pull, a count of equal pulls, a period's totals or a till's line. Whether a number
is a day's demand, or only its sales, is settled here.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corbandit.arrays import Flags
from corbandit.errors import DataError, OptionError, located
from corbandit.model.features import Features
from corbandit.model.items import NO_ITEMS, Items
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.model import Model
from corbandit.phrasing import argument
from corbandit.tables import layouts, results, sales
from corbandit.tables.absences import slow_sellers, with_absent_days
from corbandit.tables.columns import Column
from corbandit.tables.days import summed, without_overlaps
from corbandit.tables.field_names import Fields
from corbandit.tables.marks import with_blanks_as_none
from corbandit.tables.reading import read_tables
from corbandit.tables.results import ResultFields
from corbandit.tables.rewards import with_rewards_read
from corbandit.tables.situations import read_situations, spelt_as
from corbandit.tables.table import Table
from corbandit.tables.table_rows import TableRows
from corbandit.tables.voids import voided


@dataclass(frozen=True)
class _Needs:
    find: Collection[str]
    states: bool
    by_id: bool
    by_day: bool
    ask: bool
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
    keep_lines: bool = False,
    **options: Any,
) -> TableRows:
    """Read a path, a list of them, a frame, a dict of columns or (arm, reward) pairs.

    `options` are the user's own keywords, as in `Fields`. The rest say what the caller needs:

    - `find`: the fields to read even if they weren't named, such as "time", "group" or "terms".
      With "product", columns that are called like a shop or a product give the group.
    - `states`: it can use the hidden values themselves, and prefers them.
    - `by_id`: each row is a decision's result, and needs no arm.
    - `by_day`: dates that were named sum a till's lines. With `ask`, the user must say what absent
      days mean. Without it, any dates sum, and a product sold nothing if its shop has other lines.
    - `complete`: a row without a result is an error, unless it is marked as pending.
    - `items` have the terms under which rewards were paid, and `known_groups` the spellings to use.
    """
    fields = Fields(model, features, options, is_history=states)
    has_prices = isinstance(fields.line, ShelfLine) and not by_id
    if has_prices:  # two products' prices never make a curve
        find = {*find, "product", "terms"}
    needs = _Needs({*find, *["id"] * by_id}, states, by_id, by_day, ask, complete, items)
    is_survey = states and fields.line is not None and fields.line.kind == "pricing"
    rows = _joined(
        [_lines(of, fields, needs) for of in _tables(source, fields, is_survey)], known_groups
    )
    if has_prices:
        rows = sales.priced(rows)
    if rows.is_daily and len(rows):
        # Each step replaces the last one's rows, of which a chain has tens of millions.
        rows = without_overlaps(sales.dated_lines(rows))
        rows = replace(rows, summed_from=rows if keep_lines else None)
        rows, lines = with_blanks_as_none(summed(rows, fields)), len(rows)
        # Whoever writes down each day's stock would also have written down a 0.
        is_complete = len(rows) == lines and not np.isnan(rows.pulls.arms).all()
        usual = "mixed" if has_prices or not ask else "closed" if is_complete else None
        among = slow_sellers(rows.pulls) if has_prices and not fields.absent else None
        with located(rows.source):
            rows = with_absent_days(rows, fields.absent or usual, among)
        rows = rows.only(~np.isnan(rows.pulls.outcomes))
    else:
        rows = _usable(rows, fields, needs)
    if fields.counts_units:
        rows = sales.with_sell_outs(rows, fields)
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
    date_order: str | None = None,
    **options: Any,
) -> TableRows:
    """Read a table of choices to make. It has no results, and an arm only where one is fixed."""
    fields, parts = Fields(model, features, options), []
    for table in _tables(source, fields):
        rows = read_situations(table, fields, find, date_order)
        planned = fields.line.option if fields.line and "arm" in find else "arm"
        header = fields.named.get("arm") or planned
        column = table.find(header) if "arm" in find else None
        if column := column or fields.column(table, "arm", "arm" in find):
            rows = rows.with_pulls(arms=results.read_arms(column, fields))
        parts.append(rows)
    return _finished(_joined(parts, known_groups), most_rows)


def _tables(source: Any, fields: Fields, is_survey: bool = False) -> Iterator[Table]:
    pair = [fields.named.get(field) or field for field in ("arm", "reward")]
    return read_tables(source, fields.expected, is_survey, pair, fields.dialect)


def _joined(parts: list[TableRows], known_groups: Collection[str]) -> TableRows:
    if len({part.is_daily for part in parts}) > 1:
        raise DataError(f"{parts[0].source}: only some of the files have dates; give all the same")
    rows = TableRows.joined(parts)
    return rows.with_situations(groups=spelt_as(rows.situations.groups, known_groups))


def _finished(rows: TableRows, most: int | None) -> TableRows:
    if most is not None and len(rows) > most:
        raise DataError(f"{rows.source}: more rows than the limit of {most:,}; split it")
    return replace(rows, notes=list(dict.fromkeys(rows.notes)))


def _lines(given: Table, fields: Fields, needs: _Needs) -> TableRows:
    """One table's rows as they stand. `is_daily` says that they are still to be summed."""
    table = layouts.by_date_and_product(given, fields)
    find = {*needs.find, *(() if table is given else ("time", "product"))}
    dates = fields.column(table, "time", "time" in find) if needs.by_day else None
    found = results.find_results(table, fields, needs.by_id, needs.states, "arm" in find)
    is_asked = "time" in fields.named or fields.absent or not needs.ask
    is_till = is_asked or table is not given or found is None or fields.product_columns(table, find)
    if needs.by_id:
        fields.required(table, "id")
    if found is None and fields.is_stock and dates and not fields.column(table, "arm"):
        found = ResultFields(outcome=layouts.unit_lines(table, fields))
    if found is None:
        lacking = ("state", "outcome") if fields.is_stock else ("outcome", "reward")
        raise results.missing_results(table, fields, needs.states, *lacking)
    units = (found.state or found.outcome) if fields.counts_units else None
    is_daily = bool(units and dates and is_till and not (found.count or needs.by_id))
    if fields.absent and not dates:
        raise OptionError(f"{argument('absent')} needs the dates; give {fields.naming('time')}")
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
    if units and not (is_daily or needs.by_id or "time" in fields.named):
        rows.notes.extend(sales.unsummed_notes(table, fields, rows))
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
    if is_daily:
        beside = {name: beside[name] for name in beside.keys() & {"split"}}
    elif found.reward:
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
    rows.note_skipped(~has_result, "" if is_excused.all() else sales.FILL_IN)


def _usable(rows: TableRows, fields: Fields, needs: _Needs) -> TableRows:
    is_usable = _has_result(rows)
    if not (needs.by_id or rows.state_column or fields.is_stock):
        rows.note_skipped(is_usable & np.isnan(rows.pulls.arms), "", fields.word("arm"))
        is_usable &= ~np.isnan(rows.pulls.arms)
    if len(rows) and not is_usable.any() and not needs.complete:
        raise DataError(f"{rows.source}: no row has a result; fill them in")
    rows = replace(rows, rows_skipped=len(np.unique(rows.lines[~is_usable])))
    is_usable &= rows.pulls.counts > 0
    return rows.only(is_usable)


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
